import type { TaxBasis } from "../../protocol/fields.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { Session } from "./session.js";

/** Entries that are no charge on top of the goods. Every other type is one, such as shipping. */
const NO_CHARGE = new Set([
  "items_base_amount",
  "items_discount",
  "subtotal",
  "discount",
  "tax",
  "store_credit",
  "total",
]);

/**
 * What a session charges for its goods, checked against the total that the buyer would pay.
 * The tax basis shows only once there is tax, which for most shops needs an address.
 */
export function goodsOf({ lines, totals }: Session): { total: Minor; tax?: TaxBasis } {
  // ACP writes discounts as positive amounts and UCP as negative ones.
  const size = (type: string): Minor =>
    sum(totals, (entry) => (entry.type === type ? Math.abs(entry.amount) : 0));
  // Not from `subtotal`: shops differ on whether item discounts come before it or after.
  const total = sum(lines, (line) => line.amount) - size("items_discount") - size("discount");
  const charges = sum(totals, (entry) => (NO_CHARGE.has(entry.type) ? 0 : entry.amount));
  const added = size("total") + size("store_credit") - total - charges;
  if (added === 0) return size("tax") === 0 ? { total } : { total, tax: "included" };
  if (added === size("tax")) return { total, tax: "excluded" };
  throw new Error("The session's total does not follow from its lines, discounts and charges.");
}
