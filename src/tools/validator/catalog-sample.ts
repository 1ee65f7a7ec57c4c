// Picks the products that the cases ask about, by reading the catalog and requesting a few offers.
import { CatalogPage, type ListedProduct } from "../../protocol/discovery.js";
import { isCurrency, type Minor } from "../../protocol/money.js";
import { Offer } from "../../protocol/responses.js";
import { isRefusal, type StoreResponse } from "./exchange.js";
import { at, minorOf } from "./json.js";
import type { StoreSession } from "./session.js";
import type { Identity } from "./suite.js";

const MAX_PAGES = 5;
const MAX_PRODUCTS = 3;
const MAX_CURRENCIES = 3;
const MAX_OFFER_REQUESTS = 6;
/** At a lower price, the cases' bids would round to the same amounts. */
const MIN_PRICE: Minor = 100;
const LIST_PRODUCTS = { operation: "list_products", channel: "http", by: "nobody" } as const;
const REQUEST_OFFER = { operation: "request_offer", channel: "http", by: "agent" } as const;

/** The floor and cost of each product by SKU, which only the merchant knows. */
export type FloorTable = ReadonlyMap<string, { readonly floor?: Minor; readonly cost?: Minor }>;

export interface CatalogSample {
  readonly currency: string;
  /** Every product that was read from the catalog. */
  readonly listed: readonly ListedProduct[];
  /** The products under test. */
  readonly products: readonly ListedProduct[];
  /** One of those, as the catalog lists it in another of the store's currencies. */
  readonly abroad?: ListedProduct;
  /** The rows for the products under test. */
  readonly floorTable: FloorTable;
  readonly getsOffers: boolean;
  readonly firstOffer?: Offer;
  /** The response to the last request for an offer. If no offer came, it says why. */
  readonly lastResponse?: StoreResponse;
}

interface SampleOptions {
  readonly agent?: Identity;
  readonly skus?: readonly string[];
  readonly floorTable?: (currency: string) => FloorTable;
}

export async function sampleCatalog(
  session: StoreSession,
  [currency = "", ...others]: readonly string[],
  { agent, skus, floorTable: readFloorTable }: SampleOptions,
): Promise<CatalogSample> {
  const listed = skus ? [] : await listProducts(session);
  for (const sku of skus ?? [])
    listed.push(...(await listProducts(session, sku)).filter((product) => product.sku === sku));
  const table: FloorTable = readFloorTable?.(currency) ?? new Map();
  const candidates = rankCandidates(listed, currency, table);

  const wanted = skus?.length ?? MAX_PRODUCTS;
  const offered: ListedProduct[] = [];
  let firstOffer: Offer | undefined;
  let last: StoreResponse | undefined;
  for (const product of agent ? candidates.slice(0, Math.max(wanted, MAX_OFFER_REQUESTS)) : []) {
    const message = { id: crypto.randomUUID(), items: [{ sku: product.sku, quantity: 1 }] };
    last = await session.send({ ...REQUEST_OFFER, message });
    firstOffer ??= Offer.safeParse(last.body).data;
    if (at(last.body, "type") === "Offer") offered.push(product);
    // A 422 is about this product. Any other refusal would be the same for the next one.
    if (offered.length === wanted || (isRefusal(last) && last.status !== 422)) break;
  }

  const getsOffers = offered.length > 0;
  const products = getsOffers ? offered : candidates.slice(0, wanted);
  const floorTable = new Map(products.map(({ sku }) => [sku, table.get(sku) ?? {}]));
  const abroad = await findAbroad(session, products, others);
  return {
    currency,
    listed,
    products,
    abroad,
    floorTable,
    getsOffers,
    firstOffer,
    lastResponse: last,
  };
}

async function findAbroad(
  session: StoreSession,
  products: readonly ListedProduct[],
  currencies: readonly string[],
): Promise<ListedProduct | undefined> {
  for (const currency of currencies.filter(isCurrency).slice(0, MAX_CURRENCIES)) {
    for (const { sku } of products) {
      const found = (await listProducts(session, sku, currency)).find((each) => each.sku === sku);
      // A store that ignores the currency must fail the case, and not skip it.
      if (found) return { ...found, currency };
    }
  }
  return undefined;
}

/** The first pages of the catalog, or of a search in it. It stops at a page that is not valid. */
export async function listProducts(
  session: StoreSession,
  query?: string,
  currency?: string,
): Promise<ListedProduct[]> {
  const products: ListedProduct[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const message = {
      ...(query && { query }),
      ...(cursor && { cursor }),
      ...(currency && { currency }),
    };
    const { body } = await session.send({ ...LIST_PRODUCTS, message });
    const page = CatalogPage.safeParse(body).data;
    products.push(...(page?.products ?? []));
    cursor = page?.next_cursor;
    if (!cursor) break;
  }
  return products;
}

/** The products that can be tested. Those with a known floor under their list price come first. */
function rankCandidates(
  listed: readonly ListedProduct[],
  currency: string,
  table: FloorTable,
): ListedProduct[] {
  const price = (product: ListedProduct): Minor => minorOf(product.list_price, currency) ?? 0;
  const hasRoom = (product: ListedProduct): number =>
    Number((table.get(product.sku)?.floor ?? Infinity) < price(product));
  return [...new Map(listed.map((product) => [product.sku, product])).values()]
    .filter((each) => each.available && each.currency === currency && price(each) >= MIN_PRICE)
    .sort((a, b) => hasRoom(b) - hasRoom(a));
}
