import { decodeHTMLStrict } from "entities/decode";
import { oneLine } from "../../../core/catalog/product-text.js";
import { quoted } from "../../../lib/errors.js";
import { CellFault } from "../../../protocol/written-amounts.js";
import { splitList, unescapeCell } from "../reader/cells.js";
import type { Draft } from "../reader/draft.js";
import {
  type Format,
  HIDDEN,
  ifNo,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  SALE_OFF,
  SOLD_OUT,
  tags,
  UNLIMITED,
  UNPUBLISHED,
} from "../reader/format.js";

const TYPE = "Type, Typ, Tipo, tax:product_type";
const PRICE = "Regular price, Regulärer Preis, Tarif régulier, Precio normal";
const PUBLISHED = "Published, Veröffentlicht, Publié, Publicado";
const PARENT = "Parent, Übergeordnetes Produkt, Superior";
/** "Clothing > Hats, Sale" is three terms. A comma inside a name is written `\,`. */
const TERMS = /(?<!\\),| > /;

/**
 * WooCommerce's product export in English, German, French or Spanish, which translates its headings
 * and not its values, and its products under the names that its API and WordPress give the columns.
 */
export const WOOCOMMERCE: Format = {
  id: "woocommerce",
  name: "a WooCommerce export",
  signatures: [
    [TYPE, PRICE, `ID, ${PUBLISHED}, ${PARENT}, parent_id`],
    [PRICE, "catalog_visibility, manage_stock, date_on_sale_from, post_status, purchasable"],
  ],
  variants: "by-parent",
  inherits: ["cost", "stock"],
  keyedBy: "id",
  sellsAtZero: true,
  fields: {
    id: "ID",
    sku: "SKU, Artikelnummer, UGS",
    parent: `${PARENT}; parent_sku`,
    title: "Name, Nom, Nombre; post_title; Title",
    price: PRICE,
    sale_price: "Sale price, Angebotspreis, Tarif promo, Precio rebajado",
    sale_from: `Date sale price starts, Datum an dem Angebotspreis beginnt, Date de début de promo,
      Día en que empieza el precio rebajado; date_on_sale_from; sale_price_dates_from`,
    sale_until: `Date sale price ends, Datum an dem Angebotspreis endet, Date de fin de promo,
      Día en que termina el precio rebajado; date_on_sale_to; sale_price_dates_to`,
    stock: "Stock, Lager, Bestand, Inventario; stock_quantity",
    gtin: `GTIN UPC EAN or ISBN, GTIN UPC EAN oder ISBN, GTIN UPC EAN ou ISBN, GTIN UPC EAN o ISBN;
      global_unique_id`,
    brand: "Brands, Marken, Marques, Marcas",
    url: "permalink",
    description: "Description, Beschreibung, Descripción; post_content",
    ...LIMIT_HEADINGS,
  },
  columns: {
    /** The id of a variation's product, whose cost and stock it takes if it has none. */
    "parent_id, post_parent": ([id = ""], draft) => {
      if (idOf(id)) Object.assign(draft, { role: "variant", parent: `id:${idOf(id)}` });
    },
    [TYPE]: type,
    [`${PUBLISHED}, status, post_status`]: oneOf({
      "yes, publish, published": NOTHING,
      "*": UNPUBLISHED,
    }),
    [`Visibility in catalog, Visibility in catalogue, Sichtbarkeit im Katalog, catalog_visibility,
      Visibilité dans le catalogue, Visibilidad en el catálogo`]: oneOf({
      "visible, catalog, search": NOTHING,
      hidden: HIDDEN,
    }),
    /** A product that is kept from both search and catalog is left out. */
    "tax:product_visibility": ([terms = ""], draft) =>
      /from-search/.test(terms) && /from-catalog/.test(terms) && Object.assign(draft, HIDDEN),
    purchasable: ifNo({ leftOut: "not for sale" }),
    "In stock?, Vorrätig?, En stock ?, ¿En inventario?, ¿Existencias?, stock_status": oneOf({
      "yes, instock, backorder, onbackorder": NOTHING,
      "no, outofstock": SOLD_OUT,
    }),
    /** `no` means that the row's stock is not read. */
    manage_stock: oneOf({ "yes, parent": NOTHING, no: { stock: "" } }),
    [`Backorders allowed?, Lieferrückstande erlaubt?, Autoriser les commandes en rupture ?,
      Autoriser les commandes de produits en rupture ?, ¿Permitir reservas de productos agotados?,
      backorders`]: oneOf({ "yes, notify": UNLIMITED, no: NOTHING }),
    /** When the sale begins, in UTC. */
    date_on_sale_from_gmt: ([date], draft) => inUtc("sale_from", date, draft),
    /** When it ends, in UTC. */
    date_on_sale_to_gmt: ([date], draft) => inUtc("sale_until", date, draft),
    /** `no` switches a sale off, unless it has a start, and so may be still to come. */
    on_sale: (cells, draft) => draft.sale_from || ifNoSale(cells, draft),
    /** What the shop charged at the time of the export, which a plugin may have marked down. */
    price: ([current], draft) => {
      if (current && !draft.sale_price) [draft.compare_at, draft.price] = [draft.price, current];
      else if (current) draft.price ||= current;
    },
    /** Shown to agents in place of the description. */
    "Short description, Kurzbeschreibung, Description courte, Descripción corta, post_excerpt": (
      [summary],
      draft,
    ) => {
      draft.description = summary || draft.description;
    },
    "Tags, Schlagwörter, Étiquettes, Etiquetas, Categories, Kategorien, Catégories, Categorías":
      tags(TERMS, term),
    "tax:product_tag, tax:product_cat": tags(/\||>/, term),
  },
  harmless: /^note d.{1,4}achat$/i,
  plugins: /^(m[eé]ta\p{L}*|attribute\w*)\s*:/iu,
  optionalTail:
    /attribut|atribut|^m[eé]ta\p{L}*\s*:|download\D*\d|descarga\D*\d|téléchargement\D*\d/iu,
  adjust(draft) {
    draft.id = idOf(draft.id);
    draft.parent = unescapeCell(draft.parent);
    draft.title = decodeHTMLStrict(unescapeCell(draft.title));
    draft.description = draft.description.replaceAll("\\n", " ");
    draft.brand = term(splitList(draft.brand, TERMS).at(-1) ?? "");
    if (draft.role !== "parent" && draft.price === "") draft.leftOut ??= "having no price";
  },
  caveat(drafts, has) {
    if (!has("sale_price")) return "has no sale price column, so no sale is known";
    const isUndated = !has("sale_until") && drafts.some(({ sale_price }) => sale_price !== "");
    return isUndated && "has no sale dates, so every sale is running";
  },
};

const ifNoSale = ifNo(SALE_OFF);

/** Only simple products and variations are sold. A cell may be "simple, downloadable, virtual". */
function type([text = ""]: readonly string[], draft: Draft): CellFault | undefined {
  const types = splitList(text.toLowerCase(), /,/);
  if (types.includes("variation") || (text === "" && draft.parent !== "")) draft.role = "variant";
  else if (types.includes("variable")) draft.role = "parent";
  else if (types.includes("simple")) draft.role = "product";
  else if (/^[\w-]+$/.test(types.join(""))) {
    draft.leftOut = "neither a simple product nor a variation";
  } else if (text === "") draft.fault = "has no type";
  else return new CellFault(`has ${quoted(text)}, which is not one of WooCommerce's types`);
  return undefined;
}

/** A program may have saved 12 as 12.0. */
function idOf(text: string): string {
  return /^([1-9]\d*)(?:[.,]0)?$/.exec(text)?.[1] ?? "";
}

function inUtc(field: "sale_from" | "sale_until", date: string | undefined, draft: Draft): void {
  if (date) draft[field] = date.replace(/(?<=:\d\d)$/, "Z");
}

function term(name: string): string {
  return oneLine(decodeHTMLStrict(name.replaceAll("\\,", ",")), Infinity);
}
