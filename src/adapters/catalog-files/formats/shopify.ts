import { LIMIT_FIELDS } from "../../../core/catalog/catalog-store.js";
import {
  type Format,
  GIFT_CARD,
  IMAGE,
  ifNo,
  ifYes,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  optionValues,
  SOLD_OUT,
  tags,
  UNLIMITED,
  UNPUBLISHED,
} from "../reader/format.js";

/**
 * Shopify's product export, under its old and its new headings, and its `products.json`, where a
 * variant's keys come with "Variant" before them. Only a handle's first row describes the product.
 * A public `products.json` has no costs, and comes in pages: join them first. A market's prices are
 * read only if `catalog.markets` names it.
 */
export const SHOPIFY: Format = {
  id: "shopify",
  name: "a Shopify export",
  signatures: [["Handle, URL handle", "Option1 value, Variant Price, URL handle"]],
  variants: "by-handle",
  keyedBy: "handle",
  fields: {
    handle: "Handle, URL handle",
    title: "Title",
    description: "Body (HTML), Description",
    brand: "Vendor",
    sku: "Variant SKU, SKU",
    price: "Variant Price, Price",
    compare_at: "Variant Compare At Price, Compare-at price",
    stock: "Variant Inventory Qty, Inventory quantity, Variant inventory_quantity",
    gtin: "Variant Barcode, Barcode",
    mpn: "Google Shopping / MPN, Google Shopping / Manufacturer part number (MPN)",
    ...LIMIT_HEADINGS,
    cost: `${LIMIT_HEADINGS.cost}; Variant Cost`,
  },
  columns: {
    Status: oneOf({
      "active, unlisted": NOTHING,
      "draft, archived": { leftOut: "draft or archived" },
    }),
    "Published, Published on online store": ifNo(UNPUBLISHED),
    /** A product with no such date is left out as not published. */
    published_at: ([date], draft) => draft.title && !date && Object.assign(draft, UNPUBLISHED),
    "Gift card": ifYes(GIFT_CARD),
    product_type: oneOf({ "gift card, gift cards": GIFT_CARD, "*": NOTHING }),
    "Variant available": ifNo(SOLD_OUT),
    "Option# value, Variant option#": optionValues,
    Tags: tags(/,/),
    "Variant Inventory Tracker, Inventory tracker, Variant inventory_management": oneOf({
      empty: UNLIMITED,
      "*": NOTHING,
    }),
    "Variant Inventory Policy, Continue selling when out of stock": oneOf({
      "deny, no": NOTHING,
      "continue, yes": UNLIMITED,
    }),
  },
  // "Price / Costa Rica" is no cost. A market is known by its "Included" or "Compare At Price".
  harmless: (heading, header) =>
    header.some((other) => {
      const [, market] = /^(?:included|compare.at price)( \/ .+)/i.exec(other) ?? [];
      return market !== undefined && heading.endsWith(market);
    }),
  adjust(draft) {
    const hasVariant = draft.price !== "" || draft.sku !== "" || draft.options.length > 0;
    if (draft.handle === "") draft.fault ??= "has no handle";
    if (draft.title !== "") draft.role = hasVariant ? "first" : "parent";
    else if (hasVariant || draft.fault) draft.role = "variant";
    else if (LIMIT_FIELDS.some((field) => /[1-9]/.test(draft[field]))) {
      // As a second row for the product, this holds back all the variants that it may be meant for.
      draft.role = "parent";
      draft.fault = "has a cost or floor, but no variant. Move it to a variant's row";
    } else Object.assign(draft, IMAGE);
  },
};
