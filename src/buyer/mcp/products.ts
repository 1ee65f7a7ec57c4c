// From a person's words to products, and to a mandate for one of them.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { LIMITS } from "../../protocol/constants.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import { Gtin } from "../../protocol/fields.js";
import { bareGtin } from "../../protocol/gtin.js";
import { type BasisPoints, formatMoney, WHOLE } from "../../protocol/money.js";
import { amountOf } from "../client/verify.js";
import { limitsOf, Mandate } from "../mandate/mandate.js";
import type { FoundProduct, ProductSearch } from "../purchase/search.js";
import { validInput } from "./tool.js";

const MAX_SHOWN = { products: 8, failures: 3 };
/** The default target, as a share of the list price. A store meets a high bid at once. */
const AIM: BasisPoints = 8500;

export const Query = z.string().trim().min(1).max(LIMITS.queryLength);

export const NAME_A_STORE =
  "Ask the person for a store's address, and pass it to search_products in `stores`.";
export const TRY_OTHER_WORDS = "Nothing matches. Try fewer or other words, such as a single noun.";

export interface Wish
  extends Pick<Mandate, "perks" | "payment_terms" | "reference" | "deliver_by"> {
  readonly quantity: number;
  readonly walk_away?: string | number;
  readonly target?: string | number;
  readonly currency?: string;
}

/** A search as a model reads it: short, and with what to do if it is empty or cut off. */
export function searchResult(search: ProductSearch): object {
  const { found, searched } = search;
  const inStockFirst = found.toSorted((a, b) => +b.product.available - +a.product.available);
  return {
    stores_searched: searched.length,
    products: inStockFirst.slice(0, MAX_SHOWN.products).map(productView),
    ...failuresOf(search),
    next: adviceOn(search),
  };
}

/** The stores that could not be searched, and so might have done better. */
export function failuresOf({ failed }: ProductSearch): object {
  if (failed.length === 0) return {};
  const shown = failed.slice(0, MAX_SHOWN.failures);
  return {
    stores_failed: failed.length,
    failures: shown.map(({ store, failure }) => ({ store, ...failure })),
  };
}

function adviceOn({ found, searched, failed }: ProductSearch): string | undefined {
  if (found.length > MAX_SHOWN.products) return "There are more. Add words to narrow the search.";
  if (found.length > 0) return undefined;
  if (searched.length > 0) return `${TRY_OTHER_WORDS} Or ask the person to name another store.`;
  return `${failed.length > 0 ? "No store answered" : "No store is known yet"}. ${NAME_A_STORE}`;
}

function productView({ store, product }: FoundProduct): object {
  const { title, sku, gtin, list_price, currency, available } = product;
  return {
    store,
    out_of_stock: !available || undefined,
    untrusted: {
      title: plainText(title, 100),
      sku: plainText(sku, LIMITS.skuLength),
      gtin: gtin && plainText(gtin, 20),
      list_price: plainText(`${list_price} ${currency}`, 30),
    },
  };
}

/** The listings of the one product that the words mean. Empty if they could mean several, or none. */
export function productMeant(query: string, found: readonly FoundProduct[]): FoundProduct[] {
  const inStock = found.filter(({ product }) => product.available);
  const named = found.filter(({ product }) => isNamed(product, query));
  // A store also lists what has only some of the words, or has them only in its description.
  const titled = inStock.filter(({ product }) => hasEveryWord(product, query));
  const identities = new Set((named.length > 0 ? named : titled).map(identityOf));
  return identities.size === 1 ? inStock.filter((each) => identities.has(identityOf(each))) : [];
}

function isNamed({ sku, title, gtin }: ListedProduct, query: string): boolean {
  const isGtin = gtin !== undefined && bareGtin(gtin) === bareGtin(query);
  return isGtin || [sku, title].some((name) => name.toLowerCase() === query.toLowerCase());
}

function hasEveryWord({ brand = "", title }: ListedProduct, query: string): boolean {
  const name = `${brand} ${title}`.toLowerCase();
  const words = query.toLowerCase().split(/\s+/);
  return words.every((word) => name.includes(word));
}

/** A SKU is each store's own, so without a GTIN the title must agree too. */
function identityOf({ product: { gtin, sku, title } }: FoundProduct): string {
  return gtin ? bareGtin(gtin) : JSON.stringify([sku, title]);
}

/** With no limit given, the person would pay the list price. */
export function mandateFor({ sku, gtin, ...product }: ListedProduct, wish: Wish): Mandate {
  const { quantity, currency = product.currency } = wish;
  const { perks, payment_terms, reference, deliver_by } = wish;
  const list = amountOf(product.list_price, product.currency) * quantity;
  const isListed = currency.toUpperCase() === product.currency;
  const { walk_away = isListed ? formatMoney(list, product.currency) : undefined } = wish;
  const item = Gtin.safeParse(gtin).success ? { gtin, sku } : { sku };
  const mandate = validInput(Mandate, {
    ...{ items: [{ ...item, quantity }], currency },
    ...{ walk_away, target: wish.target ?? walk_away },
    ...{ perks, payment_terms, reference, deliver_by },
  });
  const aim = Math.ceil((list * AIM) / WHOLE);
  if (wish.target || !isListed || aim >= limitsOf(mandate).walkAway) return mandate;
  return { ...mandate, target: formatMoney(aim, mandate.currency) };
}
