// What each change to a negotiation takes from the day's discount budget, or gives back.

import type { Config } from "../../config/schema.js";
import { type Minor, sum } from "../../protocol/money.js";
import { standingDeal } from "./deal.js";
import type { Change } from "./ledger.js";
import { isOver, type Transition } from "./lifecycle.js";
import { type Negotiation, standingOffer } from "./negotiation.js";

/** The discount and perks that the store would give. An offer binds, so it counts once it is made. */
function discountAtStake(negotiation: Negotiation | undefined): Minor {
  if (!negotiation || negotiation.state === "rejected" || isOver(negotiation)) return 0;
  const { listTotal, total } = standingDeal(negotiation);
  return listTotal - total + sum(standingOffer(negotiation).ask.perks, ({ cost }) => cost);
}

export function budgetChange(
  { policy }: Config,
  { before, after, event }: Transition,
): Change["budget"] {
  if (after.budgetDay === undefined) return undefined;
  const amount = discountAtStake(after) - discountAtStake(before);
  if (amount === 0) return undefined;
  // The merchant's own approval and a payment that has been made are counted, but never refused.
  const isCapped = amount > 0 && (event.type === "offered" || event.type === "countered");
  return { day: after.budgetDay, amount, cap: isCapped ? policy.daily_discount_budget : undefined };
}
