import { SetupError } from "../../config/parse.js";
import { HANDOFF_KINDS } from "../../protocol/fields.js";
import type { Checkout, LocalCheckout, PlatformCheckout } from "./checkout.js";

/** A shop's own may be plain JavaScript, and a slip should stop the start, not a buyer's Accept. */
export function checkCheckouts(checkouts: readonly Checkout[]): readonly Checkout[] {
  const names = new Set<string>();
  for (const checkout of checkouts) {
    const lack = lackOf(checkout, names);
    if (lack) throw new SetupError(`The checkout "${checkout?.name}" needs ${lack}.`);
    names.add(checkout.name);
  }
  return checkouts;
}

function lackOf(
  checkout: Partial<PlatformCheckout & LocalCheckout> | undefined,
  taken: ReadonlySet<string>,
): string | undefined {
  const { name, kinds, create, revoke, issue } = checkout ?? {};
  if (!name || !/^[a-z0-9-]{1,40}$/.test(name) || taken.has(name)) {
    return "a name of its own, of up to 40 lower-case letters, digits and dashes";
  }
  if (!Array.isArray(kinds) || !kinds.every((kind) => HANDOFF_KINDS.includes(kind))) {
    return `\`kinds\`, as a list of any of ${HANDOFF_KINDS.join(", ")}`;
  }
  return issue || (create && revoke) ? undefined : "the functions `create` and `revoke`";
}
