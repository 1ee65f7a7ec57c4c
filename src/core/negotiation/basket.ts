import type { Config } from "../../config/schema.js";
import { taxBasis } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { isWithin } from "../../protocol/labels.js";
import { sum } from "../../protocol/money.js";
import { invalidMessage } from "../../protocol/parse.js";
import { ok, type ReasonCode, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { canSupply, listPrice, type Product } from "../catalog/catalog.js";
import type { Basket } from "../pricing/types.js";
import { delivers } from "./deal.js";
import type { Negotiation } from "./negotiation.js";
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

/** Sums repeated SKUs and finds each product. */
export async function resolveLines(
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

export function basketOf(
  { checkouts }: Services,
  {
    buyerType,
    market,
    deliveryWindow,
  }: Pick<Negotiation, "buyerType" | "market" | "deliveryWindow">,
  lines: Lines,
  { agent, reputation }: Pick<Basket, "agent" | "reputation">,
): Basket {
  const deliverable = (perks: readonly string[]): boolean =>
    checkouts.some((checkout) =>
      delivers(checkout, { perks: perks.map((code) => ({ code, description: code })) }),
    );
  return { lines, buyerType, market, deliveryWindow, deliverable, agent, reputation };
}

/** The negotiation's goods in today's catalog, unless the store can no longer price them. */
export async function currentBasket(
  services: Services,
  negotiation: Negotiation,
  buyer: Pick<Basket, "agent" | "reputation">,
  now: Instant,
): Promise<Basket | undefined> {
  const { store } = services.config;
  if (store.currency !== negotiation.currency || taxBasis(store) !== negotiation.tax)
    return undefined;
  if (await services.catalog.isStale?.(now)) return undefined;
  const lines = await resolveLines(services, negotiation.items, now);
  if (!lines.ok) return undefined;
  const drawn = lines.value.map((line, at) => ({ ...line, draw: negotiation.items[at]?.draw }));
  return basketOf(services, negotiation, drawn, buyer);
}

/** The basket for a review, with the identity and score that the rules saw at the bid. */
export function basketInReview(
  services: Services,
  negotiation: Negotiation,
  now: Instant,
): Promise<Basket | undefined> {
  const { review, reputation } = negotiation;
  const agent = review?.isBound ? negotiation.agent : undefined;
  return currentBasket(services, negotiation, { agent, reputation }, now);
}
