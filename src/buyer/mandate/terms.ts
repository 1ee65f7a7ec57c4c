// The terms that an agent may ask for beside a price.
import type { CounterInput } from "../client/connect.js";
import { givesTimeToPay } from "./compare.js";
import type { Mandate } from "./mandate.js";

export type Terms = Omit<CounterInput, "total">;

/** Why the mandate does not let its agent ask for these terms. Undefined if it does. */
export function termsFault(terms: Terms, mandate?: Mandate): string | undefined {
  if (!mandate) return undefined;
  const { perks, payment_terms: payment, reference, deliver_by: deadline } = mandate;
  const { earliest = "", latest = "" } = terms.delivery_window ?? {};
  if (terms.items) return "items: the mandate fixes the goods.";
  if (perks && terms.perks?.some((code) => !perks.includes(code))) {
    return `perks: the mandate wants ${perks.length > 0 ? `only ${perks.join(", ")}` : "none"}.`;
  }
  if (payment && terms.payment_terms && !givesTimeToPay(terms.payment_terms, payment)) {
    return `payment_terms: the mandate needs ${payment}.`;
  }
  if (reference && (terms.reference ?? reference) !== reference) {
    return "reference: the mandate has another.";
  }
  if (deadline && (earliest > deadline || latest > deadline)) {
    return `delivery_window: the mandate needs delivery by ${deadline}.`;
  }
  return undefined;
}
