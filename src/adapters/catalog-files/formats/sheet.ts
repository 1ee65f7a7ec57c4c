// A merchant's own sheet or JSON, and a Google Merchant feed, whose attributes are among its headings.

import { readDuration } from "../../../config/values.js";
import { PRODUCT_LIMITS } from "../../../core/catalog/catalog.js";
import { quoted } from "../../../lib/errors.js";
import { CellFault } from "../../../protocol/written-amounts.js";
import { splitList } from "../reader/cells.js";
import type { Draft } from "../reader/draft.js";
import {
  type Format,
  GIFT_CARD,
  HIDDEN,
  ifNo,
  ifYes,
  LIMIT_HEADINGS,
  type Meaning,
  NOTHING,
  oneOf,
  SALE_OFF,
  SOLD_OUT,
  tags,
  UNPUBLISHED,
} from "../reader/format.js";

const IN_STOCK = `in stock, available, preorder, backorder, on backorder, low stock,
  limited availability, build to order, available for order`;
const OUT_OF_STOCK = "out of stock, sold out, unavailable, discontinued";

const availability = oneOf({ [`yes, ${IN_STOCK}`]: NOTHING, [`no, ${OUT_OF_STOCK}`]: SOLD_OUT });

/**
 * A sheet needs `sku`, `title` and `price`. CSV may use commas, semicolons, tabs or `|`. JSON is a
 * list of flat objects with these keys: bare, under `"products"`, or one to a line. Prices in
 * another currency go under such headings as `price_eur`, `sale_price_eur` and
 * `compare_at_price_eur`.
 */
export const SHEET = {
  id: "sheet",
  name: "a sheet",
  fields: {
    sku: `sku, variant sku, product sku, item sku, sku code; item number, item no, item code,
      product code, article number, artikelnummer, art nr, référence, referencia; id, product id,
      item id, offer id, code`,
    parent: "item_group_id; parent sku",
    title: `title, product title, product name, item name; name, bezeichnung, titel, nom, nombre;
      product, item`,
    price: `price, regular price, list price, retail price, selling price, sales price, unit price,
      preis, verkaufspreis, prix, precio, prezzo, prijs`,
    compare_at:
      "compare at price, compare at; strikethrough price; was price; original price; old price",
    sale_price: "sale price, special price, promo price, discounted price, angebotspreis",
    sale_from: "sale from, sale start, sale starts, sale start date",
    sale_until: "sale until, sale to, sale end, sale ends, sale end date",
    ...LIMIT_HEADINGS,
    currency: "currency, currency code, price currency, währung, devise, moneda",
    stock: `stock, stock quantity, stock level, inventory, inventory quantity, on hand, bestand,
      lagerbestand; quantity, qty; stock qty, stock count, current stock, inventory qty,
      inventory count, quantity in stock, qty in stock, units in stock, quantity on hand`,
    id: "platform id",
    url: "url, product url; link",
    gtin: "gtin; ean; upc; barcode; isbn",
    mpn: "mpn, manufacturer part number",
    brand: "brand, marke, marque, marca; manufacturer",
    description: "description, beschreibung, descripción; summary",
  },
  columns: {
    "status, product status, visibility": oneOf({
      "active, published, visible, yes, publish, public, live, enabled, online, listed": NOTHING,
      [`for sale, catalog, search, both, ${IN_STOCK}`]: NOTHING,
      "draft, no, inactive, disabled, unpublished, private, pending, staging, offline": UNPUBLISHED,
      "archived, deleted, trash, retired": { leftOut: "archived" },
      hidden: HIDDEN,
      [`sold, ${OUT_OF_STOCK}`]: SOLD_OUT,
    }),
    "published, is published, enabled, is enabled, online, for sale, sellable": ifNo(UNPUBLISHED),
    "visible, is visible": ifNo(HIDDEN),
    "hidden, is hidden": ifYes(HIDDEN),
    "archived, is archived, discontinued, deleted, disabled": ifYes({ leftOut: "archived" }),
    "gift card, is gift card": ifYes(GIFT_CARD),
    /** `yes` or `no`, or words such as `in stock` and `sold out`. A count is read as the stock. */
    "available, availability, in stock, is in stock, stock status, active, is active": available,
    "sold out, out of stock": ifYes(SOLD_OUT),
    "on sale, is on sale": oneOf({ "yes, x": NOTHING, "no, empty": SALE_OFF }),
    /** The sale's start and end, with a `/` between them. */
    sale_price_effective_date: saleDates,
    /** Tags, which the policy's rules match, with `,`, `;` or `|` between them. */
    "tags, tag": tags(/[,;|]/),
    /** Further tags. Each level of `Home > Kitchen` becomes one. */
    "product_type, category, categories, custom_label_#": tags(/,/, (path) => splitList(path, />/)),
    /** The time to delivery with its unit, such as `5d`, up to 730 days. */
    "lead time": ([text = ""], draft) => leadTime(text, draft),
    /** The same as a number of days. */
    "lead time days, lead days": ([days], draft) => days && leadTime(`${days} days`, draft),
  },
} as const satisfies Format;

export const JSON_SHEET: Format = { ...SHEET, id: "json", name: "a JSON file" };

/**
 * A feed in TSV, RSS or Atom, with one item to a variant. Its attributes are among a sheet's
 * headings: `cost_of_goods_sold` is the cost, `auto_pricing_min_price` the floor, and
 * `product_type` and the custom labels become tags.
 */
export const GOOGLE_FEED: Format = {
  ...SHEET,
  id: "google",
  name: "a Google Merchant feed",
  signatures: [["id", "link, image_link", "availability"]],
  // Fees to the buyer, and the day on which Google drops the listing.
  harmless: /^(g:)?(pickup.cost|subscription.cost|expiration.date)/i,
};

/** In an inventory report, the column "Available" holds the number of units. */
function available(...[cells, draft]: Parameters<Meaning>): unknown {
  const isCount = (text: string): boolean => /^(?![01]([.,]0)?$)-?\d/.test(text);
  draft.stock ||= cells.find(isCount) ?? "";
  return availability(
    cells.filter((text) => !isCount(text)),
    draft,
  );
}

function saleDates([range = ""]: readonly string[], draft: Draft): CellFault | undefined {
  if (range === "") return undefined;
  const [from = "", until, third] = range.split("/").map((end) => end.trim());
  if (until === undefined || third !== undefined) {
    return new CellFault(`has ${quoted(range)}, not a start and an end around one "/"`);
  }
  [draft.sale_from, draft.sale_until] = [from, until];
  return undefined;
}

function leadTime(text: string, draft: Draft): CellFault | undefined {
  if (text === "") return undefined;
  draft.leadTime = readDuration(text);
  if (draft.leadTime !== undefined && draft.leadTime <= PRODUCT_LIMITS.leadTime) return undefined;
  return new CellFault(`has ${quoted(text)}, not at most 730 days with a unit, such as 5d`);
}
