// When a negotiation takes units from the stored catalog's stock, and when it gives them back.

import type { Refusal } from "../../protocol/problems.js";
import { type Lines, productsFor, requireSupply } from "./basket.js";
import { goodsOf } from "./deal.js";
import type { StockChange } from "./ledger.js";
import { isHeld, type Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

/** False for a shop that has its own lookup, and so keeps its own stock. */
export function keepsStock({ catalog, catalogStore }: Services): boolean {
  return catalog === catalogStore;
}

export function stockChange(services: Services, transition: Transition): StockChange | undefined {
  const kind = kindOf(transition);
  if (!kind || (kind !== "release" && !keepsStock(services))) return undefined;
  const { after, event } = transition;
  const { currency } = services.config.store;
  return { kind, negotiationId: after.id, items: goodsOf(after), currency, at: event.at };
}

function kindOf({ before, after, event }: Transition): StockChange["kind"] | undefined {
  if (event.type === "redeemed") return "sale";
  if (event.type === "held") return "hold";
  if (isHeld(after)) return undefined;
  if (before && isHeld(before)) return "release";
  return event.type === "accepted" && !after.attempt?.redeemsCode ? "handoff" : undefined;
}

/** Its goods and gifts in today's catalog. A product that has left has none: a new catalog withdraws no offer. */
export async function linesInCatalog(services: Services, negotiation: Negotiation): Promise<Lines> {
  const items = goodsOf(negotiation);
  const products = await productsFor(services, items);
  return items.flatMap(({ sku, quantity }) => {
    const product = products.get(sku);
    return product ? [{ product, quantity }] : [];
  });
}

/** After Accept only the count matters, so a product that has since been hidden passes. */
export async function requireUnitsLeft(
  services: Services,
  negotiation: Negotiation,
): Promise<Refusal | undefined> {
  const lines = await linesInCatalog(services, negotiation);
  return requireSupply(
    lines.map((line) => ({ ...line, product: { ...line.product, available: true } })),
  );
}
