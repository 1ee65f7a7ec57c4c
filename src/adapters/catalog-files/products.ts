import type { CatalogSettings } from "../../config/schema.js";
import { PRODUCT_LIMITS, type Product } from "../../core/catalog/catalog.js";
import { CellFault, isScientific } from "../../core/catalog/written-amounts.js";
import { quoted } from "../../lib/errors.js";
import type { Minor } from "../../protocol/money.js";
import { AMOUNT_FIELDS, Amounts } from "./amounts.js";
import { oneLine, unshielded } from "./cells.js";
import { amountAt, checkCurrency, checkCurrencyCells, isNone, skuChecker } from "./checks.js";
import { Dates } from "./dates.js";
import type { Draft, Drafts } from "./draft.js";
import type { Report } from "./report.js";
import { eachInTurn, type Table } from "./table.js";

const GTIN = /^\d{8,14}$/;

export interface ReadOptions extends Omit<CatalogSettings, "file" | "costs"> {
  readonly currency: string;
}

export async function toProducts(
  table: Table,
  { drafts, columns }: Drafts,
  options: ReadOptions,
  report: Report,
): Promise<Product[]> {
  const amounts = new Amounts(options.currency, options.decimal, report);
  const dates = new Dates(options, report);
  checkCurrency(table, columns, amounts);
  await eachInTurn(drafts, (draft) => {
    for (const field of AMOUNT_FIELDS) amounts.observe(field, draft[field] ?? "", draft.place);
    dates.observe(draft.sale_from ?? "");
    dates.observe(draft.sale_until ?? "");
  });

  const checkSku = skuChecker(report);
  const products: Product[] = [];
  await eachInTurn(drafts, (draft) => {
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

function productOf(draft: Draft, amounts: Amounts, dates: Dates): Product | undefined {
  const { place } = draft;
  const { report } = amounts;
  const title = oneLine(draft.title, PRODUCT_LIMITS.title);
  if (title === "") report.fault(place, "has no title");
  if (isNone(draft.price)) report.fault(place, "has no price");
  if (draft.currencies) checkCurrencyCells(draft.currencies, place, amounts);
  const price = amountAt(amounts, "price", draft.price, place);
  const cost = amountAt(amounts, "cost", draft.cost, place, price);
  const floor = amountAt(amounts, "floor", draft.floor, place, price);
  if (price === 0) report.note("left out as having no price", place);
  if (!price) return undefined;

  return {
    sku: draft.sku,
    title,
    price,
    sale: saleOf(draft, price, amounts, dates),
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
  const price = amountAt(amounts, "sale_price", draft.sale_price ?? "", place, regular);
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

/** Never cut short, because an exclusion may hang on any tag. */
function tagsOf({ tags, place }: Draft, report: Report): readonly string[] | undefined {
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
  report: Report,
): string | undefined {
  if (!text || isNone(text)) return undefined;
  if (!isScientific(text)) return oneLine(unshielded(text), PRODUCT_LIMITS.name);
  report.note(`the ${name} was ignored, as it has lost digits to scientific notation`, place);
  return undefined;
}

function gtinOf({ gtin, place }: Draft, report: Report): string | undefined {
  if (GTIN.test(gtin)) return gtin;
  const digits = identifierOf("barcode", gtin, place, report)?.replace(/\.0$|[ ,.-]/g, "");
  if (digits === undefined || GTIN.test(digits)) return digits;
  report.note("the barcode was ignored, as it is not a GTIN of 8 to 14 digits", place);
  return undefined;
}

function urlOf({ url, place }: Draft, report: Report): string | undefined {
  if (!url) return undefined;
  const address = url.replaceAll(" ", "%20");
  if (address.length <= PRODUCT_LIMITS.url && /^https?:\/\/[^\s\p{C}]+$/iu.test(address)) {
    return address;
  }
  report.note("the link was ignored, as it is not an http or https address", place);
  return undefined;
}
