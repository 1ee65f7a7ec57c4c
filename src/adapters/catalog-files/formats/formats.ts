// The formats, and which of them a file is in.

import { headingKey, keysOf } from "../reader/columns.js";
import type { Format } from "../reader/format.js";
import type { FileReport } from "../reader/report.js";
import type { FileTable } from "../reader/table.js";
import { BIGCOMMERCE } from "./bigcommerce.js";
import { ETSY } from "./etsy.js";
import { MAGENTO } from "./magento.js";
import { PRESTASHOP } from "./prestashop.js";
import { GOOGLE_FEED, JSON_SHEET, SHEET } from "./sheet.js";
import { SHOPIFY } from "./shopify.js";
import { SQUARE } from "./square.js";
import { SQUARESPACE } from "./squarespace.js";
import { WIX } from "./wix.js";
import { WOOCOMMERCE } from "./woocommerce.js";

/** The first whose signature fits is the file's format. */
export const FORMATS: readonly Format[] = [
  WIX,
  SHOPIFY,
  SQUARESPACE,
  SQUARE,
  BIGCOMMERCE,
  MAGENTO,
  PRESTASHOP,
  ETSY,
  WOOCOMMERCE,
  GOOGLE_FEED,
];

const USE_A_SHEET = "Make a sheet with the columns sku, title and price";

/** Files that could be taken for a catalog: what each is and what to use, and its signature. */
const UNREADABLE: Readonly<Record<string, readonly string[]>> = {
  "Shopify's export of inventory, which has no prices. Export the products": [
    "Handle",
    "Option1 Value",
    "HS Code",
    "COO",
  ],
  "Shopify's export of orders. Export the products": ["Lineitem name", "Lineitem price"],
  "Etsy's export of sold orders. Download the listings that are for sale": [
    "Sale Date",
    "Order ID",
  ],
  "PrestaShop's file of combinations, which has neither names nor whole prices. Export the products":
    ["Impact on price", "Value (Value:Position)"],
  "Magento's export of advanced prices. Export the products": ["sku", "tier_price_qty"],
  [`a Magento 1 export, which cannot be read. ${USE_A_SHEET}`]: ["sku", "_attribute_set"],
  [`an Amazon listings report or template, which cannot be read. ${USE_A_SHEET}`]: [
    "seller-sku, item_sku",
    "asin1, feed_product_type, external_product_id",
  ],
  [`an eBay listings report, which cannot be read. ${USE_A_SHEET}`]: [
    "Custom label (SKU), CustomLabel",
    "Start price, Current price",
  ],
};

/** The key of every heading that tells a header from the rows around it. */
export const KNOWN_HEADINGS: ReadonlySet<string> = new Set(
  FORMATS.flatMap(({ signatures = [], fields, columns = {} }) => [
    ...signatures.flat(),
    ...Object.values(fields),
    ...Object.keys(columns),
  ])
    .concat(Object.values(UNREADABLE).flat())
    .flatMap(keysOf),
);

/** The keys of the headings of prices, costs and floors. */
export const AMOUNT_HEADINGS: ReadonlySet<string> = new Set(
  FORMATS.flatMap(({ fields: { price, cost, floor }, prices }) => [
    price,
    cost,
    floor,
    ...Object.values(prices ?? {}),
  ]).flatMap((names) => keysOf(names ?? "")),
);

/** Throws a SetupError of one line for an export that is known and cannot be read. */
export function formatOf({ syntax, header, firstRow = [] }: FileTable, report: FileReport): Format {
  if (syntax === "xml") return GOOGLE_FEED;
  const keys = new Set(header.map(headingKey));
  const fits = (signature: readonly string[]): boolean =>
    signature.every((names) => keysOf(names).some((key) => keys.has(key)));
  const [unreadable] = Object.entries(UNREADABLE).find(([, signature]) => fits(signature)) ?? [];
  if (unreadable) throw report.error(`is ${unreadable}.`);
  const format = FORMATS.find(({ signatures }) => signatures?.some(fits));
  if (format) return format;
  if (isTranslatedWooCommerce(header, firstRow)) {
    throw report.error(
      "is a WooCommerce export in a language that cannot be read. Set the language of your " +
        "WordPress profile to English, and export it again.",
    );
  }
  return syntax === "json" ? JSON_SHEET : SHEET;
}

/** WooCommerce translates its headings and not its values. As a sheet, its drafts would be sold. */
function isTranslatedWooCommerce(header: readonly string[], row: readonly string[]): boolean {
  const hasType = row.some((cell) =>
    /^(simple|variable|variation|grouped|external)(,|$)/.test(cell),
  );
  const visibility = row.findIndex((cell) => /^(visible|catalog|search|hidden)$/.test(cell));
  const heading = header[visibility];
  return hasType && heading !== undefined && !KNOWN_HEADINGS.has(headingKey(heading));
}
