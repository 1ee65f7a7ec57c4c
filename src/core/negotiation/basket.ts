import type { Config } from "../../config/schema.js";
import { taxBasis } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { isWithin } from "../../protocol/labels.js";
import { sum } from "../../protocol/money.js";
import { invalidMessage } from "../../protocol/parse.js";
import { ok, type ReasonCode, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { OfferRequest } from "../../protocol/requests.js";
import { canSupply, listPrice, type Product } from "../catalog/catalog.js";
import { withSkus } from "../catalog/gtins.js";
import type { Basket } from "../pricing/types.js";
import { checkoutOptions, dealOf } from "./deal.js";
import { type Item, type Negotiation, offerAt } from "./negotiation.js";
import type { Services } from "./services.js";

export type Lines = Basket["lines"];

interface Wanted {
  readonly sku: string;
  readonly quantity: number;
}

export async function productsFor(
  { catalog }: Services,
  items: readonly Wanted[],
): Promise<Map<string, Product>> {
  const products = await catalog.get([...new Set(items.map(({ sku }) => sku))]);
  return new Map(products.map((product) => [product.sku, product]));
}

/** The lines for a message's items, which may name their products by GTIN. */
export async function linesOfItems(
  services: Services,
  items: OfferRequest["items"],
  now: Instant,
): Promise<Result<Lines>> {
  const named = await withSkus(services.catalog, items);
  return named.ok ? resolveLines(services, named.value, now) : named;
}

/** Sums repeated SKUs and finds each product. */
async function resolveLines(
  services: Services,
  items: readonly Wanted[],
  now: Instant,
): Promise<Result<Lines>> {
  const quantities = new Map<string, number>();
  for (const [index, { sku, quantity }] of items.entries()) {
    const units = (quantities.get(sku) ?? 0) + quantity;
    if (units > LIMITS.unitsPerLine) {
      const message = `brings this SKU to more than ${LIMITS.unitsPerLine} units`;
      return invalidMessage([{ field: `items[${index}].quantity`, message }]);
    }
    quantities.set(sku, units);
  }
  const products = await productsFor(services, items);
  const lines: Lines[number][] = [];
  for (const [sku, quantity] of quantities) {
    const product = products.get(sku);
    if (!product) {
      const { currency, exchange } = services.config.store;
      const priced = exchange ? ` and a price in ${currency}` : "";
      return refuse(
        "unknown_item",
        `items: no product has the SKU ${JSON.stringify(sku)}${priced}. Search the catalog.`,
      );
    }
    lines.push({ product, quantity });
  }
  const most = sum(
    lines,
    ({ product, quantity }) => Math.max(product.price, listPrice(product, now)) * quantity,
  );
  if (Number.isSafeInteger(most)) return ok(lines);
  return invalidMessage([{ field: "items", message: "come to a total that is too large" }]);
}

export function requireSupply(lines: Lines): Refusal | undefined {
  const short = lines.find(({ product, quantity }) => !canSupply(product, quantity));
  return (
    short &&
    refuse(
      "item_unavailable",
      `${JSON.stringify(short.product.sku)} is not available in this quantity. Ask for fewer, or for another product.`,
    )
  );
}

/** Why the policy gives this basket list prices, if it does. */
export function outsidePolicy(
  { store, policy }: Config,
  { lines, market = store.market }: Pick<Basket, "lines" | "market">,
): ReasonCode | undefined {
  const isServed = store.markets?.some(
    (served) => market !== undefined && isWithin(market, served),
  );
  if (isServed === false) return "market_not_served";
  const most = policy.max_quantity ?? Number.POSITIVE_INFINITY;
  const isWithheld = lines.some(({ product, quantity }) => quantity > most || product.isPriceHeld);
  return isWithheld ? "offers_unavailable" : undefined;
}

export function itemsOf(lines: Lines): Item[] {
  return lines.map(({ product: { sku, title, platformId }, quantity, draw }) => ({
    sku,
    title,
    quantity,
    platformId,
    draw,
  }));
}

/** What a negotiation is about, apart from its goods. */
export type Subject = Pick<
  Negotiation,
  "currency" | "tax" | "buyerType" | "market" | "deliveryWindow" | "asked"
>;

type Buyer = Pick<Basket, "agent" | "reputation">;

export function basketOf(
  { checkouts, now }: Services,
  { currency, tax, buyerType, market, deliveryWindow, asked }: Subject,
  lines: Lines,
  { agent, reputation }: Buyer,
  gifts?: readonly Product[],
): Basket {
  // Extras are settled before prices, so the checkouts are asked about them at list prices.
  const deliverable: Basket["deliverable"] = (extras) => {
    const prices = lines.map(({ product }) => listPrice(product, now()));
    const atList = prices.map((price) => ({ listUnitPrice: price, unitPrice: price }));
    const subject = { currency, tax, buyerType, market, items: itemsOf(lines) };
    const deal = dealOf(subject, { ...extras, lines: atList, reasons: [] });
    return checkoutOptions(checkouts, deal).length > 0;
  };
  return { lines, buyerType, market, deliveryWindow, asked, gifts, deliverable, agent, reputation };
}

/** The products that the policy's perks give away. */
export async function giftProducts({ config, catalog }: Services): Promise<readonly Product[]> {
  const skus = config.policy.perks.flatMap(({ sku }) => sku ?? []);
  return skus.length > 0 ? catalog.get(skus) : [];
}

/**
 * The negotiation's goods in today's catalog, or `newLines` in their place, unless the store can no
 * longer price them.
 */
export async function currentBasket(
  services: Services,
  negotiation: Negotiation,
  buyer: Buyer,
  now: Instant,
  newLines?: Lines,
): Promise<Basket | undefined> {
  const { store } = services.config;
  if (store.currency !== negotiation.currency || taxBasis(store) !== negotiation.tax)
    return undefined;
  if (await services.catalog.isStale?.(now)) return undefined;
  // New goods get the draws of the first day, so that changing the basket is no way to draw again.
  const lines = newLines
    ? ok(await services.learning.withDraws(newLines, offerAt(negotiation, 0).issuedAt))
    : await resolveLines(services, negotiation.items, now);
  if (!lines.ok) return undefined;
  const standing = new Map(negotiation.items.map((item) => [item.sku, item]));
  const drawn = lines.value.map((line) => ({
    ...line,
    draw: (standing.get(line.product.sku) ?? line).draw,
  }));
  return basketOf(services, negotiation, drawn, buyer, await giftProducts(services));
}

/** The basket for a review, with the identity and score that the rules saw at the bid. */
export async function basketInReview(
  services: Services,
  negotiation: Negotiation,
  now: Instant,
): Promise<Basket | undefined> {
  const { review, reputation } = negotiation;
  const agent = review?.isBound ? negotiation.agent : undefined;
  // An approval gives no time to pay but what the merchant was asked about.
  const asked = { paymentTerms: review?.paymentTerms };
  return currentBasket(services, { ...negotiation, asked }, { agent, reputation }, now);
}
