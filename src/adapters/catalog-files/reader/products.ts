// Reads the amounts and dates of the drafts, and turns them into products.

import type { CatalogSettings } from "../../../config/schema.js";
import {
  OLDEST_STOCK,
  PRODUCT_LIMITS,
  type Product,
  variantTitle,
} from "../../../core/catalog/catalog.js";
import { oneLine } from "../../../core/catalog/product-text.js";
import { quoted } from "../../../lib/errors.js";
import type { Instant } from "../../../lib/time.js";
import type { Minor } from "../../../protocol/money.js";
import { CellFault, isScientific, readNumeral } from "../../../protocol/written-amounts.js";
import { Amounts, blame } from "./amounts.js";
import { isNone, isUnset, unescapeCell, yesOrNo } from "./cells.js";
import type { ColumnOptions, OtherColumn } from "./columns.js";
import { Dates } from "./dates.js";
import { Draft } from "./draft.js";
import type { Format } from "./format.js";
import type { FileReport } from "./report.js";
import type { Drafts } from "./rows.js";
import { forEachPausing } from "./table.js";
import { skuFault } from "./variants.js";

const GTIN = /^\d{8,14}$/;

export interface ReadOptions
  extends Omit<CatalogSettings, "file" | "costs">,
    Pick<ColumnOptions, "pricesIncludeTax" | "otherCurrencies"> {
  readonly currency: string;
  /** Set where a catalog is in force, so that the guard on changes judges how much is left out. */
  readonly isReplacement?: boolean;
}

export interface Listing {
  readonly draft: Draft;
  readonly product: Product;
}

/** The drafts that make no product go to the report. */
export async function toListings(
  { drafts, units, columns }: Drafts,
  format: Format,
  options: ReadOptions,
  report: FileReport,
): Promise<Listing[]> {
  const { roundsPrices, signatures } = format;
  const amounts = new Amounts({ ...options, roundsPrices, isExport: !!signatures }, report);
  const dates = new Dates(options, report);
  await amounts.observe(drafts, units);
  await forEachPausing(drafts, (draft) => {
    dates.observe(draft.sale_from);
    dates.observe(draft.sale_until);
    dates.observe(draft.stocked_at);
    dates.observe(draft.other_date);
  });

  const listings: Listing[] = [];
  await forEachPausing(drafts, (draft) => {
    const product = draft.fault ? undefined : productOf(draft, format, amounts, dates);
    if (draft.fault) report.reject(draft.place, draft.fault);
    else if (product) listings.push({ draft, product });
    else report.leaveOut(draft.place, "having no price");
  });
  for (const currency of new Set(columns.others.map((column) => column.currency))) {
    const own = new Amounts({ ...amounts.options, currency, isOther: true }, report);
    await addPrices(listings, columns.others, format, own, dates);
  }
  report.throwFaults();
  return listings;
}

/**
 * Gives each listing its prices in one other currency, which are read as a file of their own would
 * be. A fault in them costs the product only that currency.
 */
async function addPrices(
  listings: Listing[],
  columns: readonly OtherColumn[],
  format: Format,
  amounts: Amounts,
  dates: Dates,
): Promise<void> {
  const { currency, report } = amounts;
  const drafts: Draft[] = [];
  await forEachPausing(listings, ({ draft }) => drafts.push(draftIn(currency, draft, columns)));
  await amounts.observe(drafts, []);
  await forEachPausing(listings.entries(), ([index, listing]) => {
    const draft = drafts[index];
    if (!draft?.available) return;
    const own = pricesOf(draft, amounts.read("price", draft) ?? 0, format, amounts, dates);
    if (draft.fault) report.note(`is not offered in ${currency}: ${draft.fault}`, draft.place);
    else if (own) {
      const prices = { ...listing.product.prices, [currency]: own };
      listings[index] = { ...listing, product: { ...listing.product, prices } };
    }
  });
}

/** A sale has the same dates in every currency. */
function draftIn(currency: string, row: Draft, columns: readonly OtherColumn[]): Draft {
  const { place, sale_from, sale_until, isSaleOff, otherPrices } = row;
  const draft = Object.assign(new Draft(place), { sale_from, sale_until, isSaleOff });
  for (const [index, column] of columns.entries()) {
    const text = otherPrices[index] ?? "";
    if (column.currency !== currency) continue;
    if (column.field === "included") draft.available = yesOrNo(text) !== false;
    else draft[column.field] = text;
  }
  return draft;
}

/** Undefined if it has a fault, or costs nothing. */
function productOf(
  draft: Draft,
  format: Format,
  amounts: Amounts,
  dates: Dates,
): Product | undefined {
  const { place } = draft;
  const { report } = amounts;
  const title = oneLine(
    draft.title && variantTitle(draft.title, draft.options),
    PRODUCT_LIMITS.title,
  );
  if (title === "") draft.fault = "has no title";
  if (isNone(draft.price)) draft.fault ??= "has no price";
  amounts.checkCurrency(draft);
  const price = (amounts.read("price", draft) ?? 0) + (amounts.read("surcharge", draft) ?? 0);
  if (price >= PRODUCT_LIMITS.amount) draft.fault ??= "the price is too large";
  const cost = amounts.read("cost", draft, price);
  const floor = amounts.read("floor", draft, price);
  const map = amounts.read("map", draft, price);
  const prices = pricesOf(draft, price, format, amounts, dates);
  if (!prices) return undefined;
  return {
    sku: draft.sku,
    shopSku: draft.shopSku && !skuFault(draft.shopSku) ? draft.shopSku : undefined,
    family: draft.family ? oneLine(draft.family, PRODUCT_LIMITS.name) : undefined,
    title,
    price: prices.price,
    sale: prices.sale,
    cost: cost || undefined,
    floor: floor || undefined,
    map: map || undefined,
    stock: stockOf(draft, amounts),
    stockedAt: stockedAtOf(draft, dates),
    available: draft.available ? undefined : false,
    tags: tagsOf(draft),
    leadTime: draft.leadTime,
    platformId: identifierOf("platform id", draft.id, place, report),
    url: urlOf(draft, report),
    gtin: gtinOf(draft, report),
    mpn: identifierOf("MPN", draft.mpn, place, report),
    brand: oneLine(draft.brand, PRODUCT_LIMITS.name) || undefined,
    description: draft.description || undefined,
  };
}

/** The regular price and any sale. Undefined if it costs nothing. */
function pricesOf(
  draft: Draft,
  price: Minor,
  format: Format,
  amounts: Amounts,
  dates: Dates,
): Pick<Product, "price" | "sale"> | undefined {
  if (price <= 0) return undefined;
  const sale = draft.isSaleOff ? undefined : saleOf(draft, price, format, amounts, dates);
  if (sale && sale.price <= 0) return undefined;
  // A sale with dates gives way to `price`, so only that can be the regular one.
  const isDated = sale?.from !== undefined || sale?.until !== undefined;
  const regular = Math.max(price, (!isDated && amounts.read("compare_at", draft)) || 0);
  return { price: regular, sale: sale ?? (regular > price ? { price } : undefined) };
}

function saleOf(
  draft: Draft,
  regular: Minor,
  { sellsAtZero }: Format,
  amounts: Amounts,
  dates: Dates,
): Product["sale"] {
  const { report } = amounts;
  const stated = amounts.read("sale_price", draft, regular);
  const price = stated ?? discounted(draft, regular, amounts);
  if (price === undefined) return undefined;
  if ((stated === 0 && !sellsAtZero) || price >= regular) {
    report.note("a sale price was ignored, as it is zero or not below the price", draft.place);
    return undefined;
  }
  const [from, until] = (["from", "until"] as const).map((edge) => {
    const text = draft[`sale_${edge}`];
    const instant = isNoDate(text) ? undefined : dates.instant(edge, text);
    if (!(instant instanceof CellFault)) return instant;
    blame(draft, `the sale date ${quoted(text)}`, instant, report);
    return undefined;
  });
  if (from !== undefined && until !== undefined && until <= from) {
    draft.fault ??= "the sale ends before it starts";
  }
  return { price, from, until };
}

/** A fault goes to the draft. */
export function stockedAtOf(draft: Draft, dates: Dates): Instant | undefined {
  const text = draft.stocked_at;
  if (isNoDate(text)) return undefined;
  const instant = dates.day(text);
  if (!(instant instanceof CellFault)) return instant < OLDEST_STOCK ? undefined : instant;
  blame(draft, `the stock's date ${quoted(text)}`, instant, dates.report);
  return undefined;
}

function isNoDate(text: string): boolean {
  return isNone(text) || text.startsWith("0000-00-00");
}

/** The price after a discount, to the nearest minor unit, as shops round it. */
function discounted(draft: Draft, regular: Minor, amounts: Amounts): Minor | undefined {
  const { discount_amount: amount, discount_percent: percent } = draft;
  if (isUnset(percent)) {
    return isUnset(amount) ? undefined : regular - (amounts.read("discount_amount", draft) ?? 0);
  }
  const share = readNumeral(percent.replace(/\s*%$/, ""));
  if (share instanceof CellFault || share.affixes.length > 0 || Number(share.whole) > 100) {
    draft.fault ??= `the discount ${quoted(percent)} is not a percentage`;
    return undefined;
  }
  if (!isUnset(amount)) draft.fault ??= "has a discount both as an amount and as a percentage";
  const all = 100n * 10n ** BigInt(share.fraction.length);
  const left = BigInt(regular) * (all - BigInt(share.whole + share.fraction));
  return Number((left + all / 2n) / all);
}

function stockOf(draft: Draft, amounts: Amounts): number | undefined {
  const { stock } = draft;
  if (isNone(stock) || /^(unlimited|∞|in.?stock)$/i.test(stock)) return undefined;
  const units = /^(out.?of.?stock|sold.?out)$/i.test(stock) ? 0 : amounts.quantity(stock);
  if (!(units instanceof CellFault)) return units;
  draft.fault ??= `the stock ${quoted(stock)} ${units.cause}`;
  return undefined;
}

/** Tags over the limits are a fault, and are not cut, because an exclusion may depend on any. */
function tagsOf(draft: Draft): readonly string[] | undefined {
  const { tags: most, name: longest } = PRODUCT_LIMITS;
  const all = draft.tags;
  if (all.length === 0) return undefined;
  const isDistinct = all.length <= most && all.every((tag, index) => all.indexOf(tag) === index);
  const tags = isDistinct ? all : [...new Set(all)];
  if (tags.length > most || tags.some((tag) => tag.length > longest)) {
    draft.fault ??= `may have at most ${most} tags, of at most ${longest} characters`;
  }
  return tags;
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
