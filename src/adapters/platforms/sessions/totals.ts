import type { TaxBasis } from "../../../protocol/fields.js";
import { type Minor, sum } from "../../../protocol/money.js";
import type { Cart } from "./session.js";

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
export function goodsOf({ lines, totals, applied }: Cart): { total: Minor; tax?: TaxBasis } {
  // ACP writes discounts as positive amounts and UCP as negative ones.
  const size = (type: string): Minor =>
    sum(totals, (entry) => (entry.type === type ? Math.abs(entry.amount) : 0));
  // `subtotal` comes last, because shops differ on whether item discounts are already off it.
  const base = lines.every(({ amount }) => amount !== undefined)
    ? sum(lines, ({ amount }) => amount ?? 0)
    : size("items_base_amount") || size("subtotal");
  const others = totals.filter(({ type }) => !NO_CHARGE.has(type));
  const charges = sum(others, ({ amount }) => Math.max(0, amount));
  // A shop may name entries of its own. A negative one is a discount, whatever it is called.
  const ownDiscounts = sum(others, ({ amount }) => Math.max(0, -amount));
  const total = base - (size("items_discount") + size("discount") + ownDiscounts || applied);
  const added = size("total") + size("store_credit") - total - charges;
  if (added === 0) return size("tax") === 0 ? { total } : { total, tax: "included" };
  if (added === size("tax")) return { total, tax: "excluded" };
  throw new Error("The session's total does not follow from its lines, discounts and charges.");
}
