import { TAX_RATE_SCALE } from "../../config/store.js";
import { type Minor, scaleDown, sum } from "../../protocol/money.js";
import type { Event } from "../negotiation/lifecycle.js";
import type { Negotiation } from "../negotiation/negotiation.js";
import { costOfExtras } from "../pricing/extras.js";
import type { Extras, PriceNote } from "../pricing/types.js";

export interface Margin {
  /** The total, net of tax. */
  readonly net: Minor;
  /** The cost of the goods, the perks and any time to pay. */
  readonly cost: Minor;
  readonly margin: Minor;
}

interface Goods extends Pick<Negotiation, "tax" | "taxRate"> {
  readonly items: readonly { readonly quantity: number }[];
}

/** The notes on how the current prices were set. A round that kept the same price adds none. */
export function latestNotes(events: readonly Event[]): readonly PriceNote[] {
  return events.findLast(({ notes }) => notes)?.notes ?? [];
}

/** Undefined if a product has no cost, or if prices include tax at an unknown rate. */
export function marginOf(
  { items, tax, taxRate }: Goods,
  extras: Extras,
  notes: readonly PriceNote[],
  total: Minor,
): Margin | undefined {
  const rate = tax === "included" ? taxRate : 0;
  if (rate === undefined || items.some((_, line) => !notes[line]?.cost)) return undefined;
  const goods = sum(items, ({ quantity }, line) => quantity * (notes[line]?.cost ?? 0));
  const cost = goods + costOfExtras(extras);
  if (!Number.isSafeInteger(cost)) return undefined;
  const net = scaleDown(total, TAX_RATE_SCALE, TAX_RATE_SCALE + rate);
  return { net, cost, margin: net - cost };
}
