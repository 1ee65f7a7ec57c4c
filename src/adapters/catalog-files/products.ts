// Checks the drafts that a format's reader made, and turns them into products.

import type { CatalogSettings } from "../../config/schema.js";
import { PRODUCT_LIMITS, type Product } from "../../core/catalog/catalog.js";
import { CellFault, isScientific } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import { LIMITS } from "../../protocol/constants.js";
import type { Minor } from "../../protocol/money.js";
import { AMOUNT_FIELDS, Amounts } from "./amounts.js";
import { isNone, oneLine, unescapeCell } from "./cells.js";
import type { ColumnOptions, Columns } from "./columns.js";
import { Dates } from "./dates.js";
import type { FileReport } from "./report.js";
import { type FileTable, forEachPausing } from "./table.js";

const GTIN = /^\d{8,14}$/;

export interface ReadOptions extends Omit<CatalogSettings, "file" | "costs"> {
  readonly currency: string;
}

/** A product with its amounts and dates still as text, since reading those takes the whole file. */
export interface Draft {
  readonly place: number;
  sku: string;
  /** What the file calls the product of which this is a variant. */
  parent?: string;
  title: string;
  price: string;
  /** If above `price`, this is the regular price, and `price` that of a running sale. */
  compare_at?: string;
  sale_price?: string;
  sale_from?: string;
  sale_until?: string;
  cost: string;
  floor: string;
  /** Empty where stock does not limit sales. */
  stock: string;
  /** Currency codes or signs from columns of their own. */
  currencies?: readonly string[];
  available?: boolean;
  tags: readonly string[];
  leadTime?: number;
  platformId?: string;
  url?: string;
  gtin: string;
  mpn?: string;
  brand: string;
  description: string;
}

export interface Drafts {
  readonly drafts: Draft[];
  readonly columns: Pick<Columns<string>, "signs" | "lastAmount">;
}

/** Reads one export format, such as Shopify's. */
export type FormatReader = (
  table: FileTable,
  options: ColumnOptions,
  report: FileReport,
) => Promise<Drafts>;

export async function toProducts(
  table: FileTable,
  { drafts, columns }: Drafts,
  options: ReadOptions,
  report: FileReport,
): Promise<Product[]> {
  const amounts = new Amounts(options.currency, options.decimal, report);
  const dates = new Dates(options, report);
  amounts.checkFileCurrency(table, columns.signs);
  await forEachPausing(drafts, (draft) => {
    for (const field of AMOUNT_FIELDS) amounts.observe(field, draft[field] ?? "", draft.place);
    dates.observe(draft.sale_from ?? "");
    dates.observe(draft.sale_until ?? "");
  });

  const checkSku = skuChecker(report);
  const products: Product[] = [];
  await forEachPausing(drafts, (draft) => {
    checkSku(draft.sku, draft.place);
    const product = productOf(draft, amounts, dates);
    if (product) products.push(product);
  });
  report.throwFaults();
  if (products.length === 0) {
    throw report.error(["holds no products that are for sale", ...report.notes()].join("\n"));
  }
  return products;
}

/** Checks each SKU, and that no two rows share one. */
export function skuChecker(report: FileReport): (sku: string, place: number) => void {
  const places = new Map<string, number>();
  return (sku, place) => {
    const earlier = places.get(sku);
    places.set(sku, earlier ?? place);
    const cause = earlier ? `is a duplicate: ${report.unit} ${earlier} has it too` : skuFault(sku);
    if (sku === "") report.fault(place, "has no SKU");
    else if (cause) report.fault(place, `the SKU ${quoted(sku)} ${cause}`);
  };
}

function skuFault(sku: string): string | undefined {
  if (sku.length > LIMITS.skuLength) return `is longer than ${LIMITS.skuLength} characters`;
  if (/[\p{Cc}\p{Cs}\ufffd]|^\{…\}$/u.test(sku)) return "is not one line of text";
  if (!isScientific(sku)) return undefined;
  return "has lost digits to scientific notation. Keep SKUs as text, not as numbers";
}

function productOf(draft: Draft, amounts: Amounts, dates: Dates): Product | undefined {
  const { place } = draft;
  const { report } = amounts;
  const title = oneLine(draft.title, PRODUCT_LIMITS.title);
  if (title === "") report.fault(place, "has no title");
  if (isNone(draft.price)) report.fault(place, "has no price");
  if (draft.currencies) amounts.checkRowCurrency(draft.currencies, place);
  const price = amounts.read("price", draft.price, place);
  const cost = amounts.read("cost", draft.cost, place, price);
  const floor = amounts.read("floor", draft.floor, place, price);
  if (price === 0) report.note("left out as having no price", place);
  if (!price) return undefined;
  const regular = Math.max(price, amounts.read("compare_at", draft.compare_at ?? "", place) ?? 0);

  return {
    sku: draft.sku,
    title,
    price: regular,
    sale: regular > price ? { price } : saleOf(draft, price, amounts, dates),
    cost: cost || undefined,
    floor: floor || undefined,
    stock: stockOf(draft, amounts),
    available: draft.available === false ? false : undefined,
    tags: tagsOf(draft, report),
    leadTime: draft.leadTime,
    platformId: identifierOf("platform id", draft.platformId, place, report),
    url: urlOf(draft, report),
    gtin: gtinOf(draft, report),
    mpn: identifierOf("MPN", draft.mpn, place, report),
    brand: oneLine(draft.brand, PRODUCT_LIMITS.name) || undefined,
    description: draft.description || undefined,
  };
}

function saleOf(draft: Draft, regular: Minor, amounts: Amounts, dates: Dates): Product["sale"] {
  const { place } = draft;
  const { report } = amounts;
  const price = amounts.read("sale_price", draft.sale_price ?? "", place, regular);
  if (price === undefined) return undefined;
  if (price === 0 || price >= regular) {
    report.note("a sale price was ignored, as it is zero or not below the price", place);
    return undefined;
  }
  const [from, until] = (["from", "until"] as const).map((edge) => {
    const text = draft[`sale_${edge}`] ?? "";
    const instant = isNone(text) ? undefined : dates.instant(edge, text);
    if (!(instant instanceof CellFault)) return instant;
    report.fault(place, `the sale date ${quoted(text)} ${instant.cause}`);
    return undefined;
  });
  if (from !== undefined && until !== undefined && until <= from) {
    report.fault(place, "the sale ends before it starts");
  }
  return { price, from, until };
}

function stockOf({ stock, place }: Draft, amounts: Amounts): number | undefined {
  if (isNone(stock) || /^(unlimited|∞|in stock)$/i.test(stock)) return undefined;
  const units = /^(out of stock|sold out)$/i.test(stock) ? 0 : amounts.quantity(stock);
  if (!(units instanceof CellFault)) return units;
  amounts.report.fault(place, `the stock ${quoted(stock)} ${units.cause}`);
  return undefined;
}

/** Tags over the limits are refused, not cut, because an exclusion may depend on any of them. */
function tagsOf({ tags, place }: Draft, report: FileReport): readonly string[] | undefined {
  const { tags: most, name: longest } = PRODUCT_LIMITS;
  if (tags.length > most || tags.some((tag) => tag.length > longest)) {
    report.fault(place, `may have at most ${most} tags, of at most ${longest} characters`);
    return undefined;
  }
  if (tags.length === 0) return undefined;
  return tags.every((tag, index) => tags.indexOf(tag) === index) ? tags : [...new Set(tags)];
}

function identifierOf(
  name: string,
  text: string | undefined,
  place: number,
  report: FileReport,
): string | undefined {
  if (!text || isNone(text)) return undefined;
  if (!isScientific(text)) return oneLine(unescapeCell(text), PRODUCT_LIMITS.name);
  report.note(`the ${name} was ignored, as it has lost digits to scientific notation`, place);
  return undefined;
}

function gtinOf({ gtin, place }: Draft, report: FileReport): string | undefined {
  if (GTIN.test(gtin)) return gtin;
  const digits = identifierOf("barcode", gtin, place, report)?.replace(/\.0$|[ ,.-]/g, "");
  if (digits === undefined || GTIN.test(digits)) return digits;
  report.note("the barcode was ignored, as it is not a GTIN of 8 to 14 digits", place);
  return undefined;
}

function urlOf({ url, place }: Draft, report: FileReport): string | undefined {
  if (!url) return undefined;
  const address = url.replaceAll(" ", "%20");
  if (address.length <= PRODUCT_LIMITS.url && /^https?:\/\/[^\s\p{C}]+$/iu.test(address)) {
    return address;
  }
  report.note("the link was ignored, as it is not an http or https address", place);
  return undefined;
}
