import { z } from "zod";
import { conditionsSection } from "./rules.js";
import { amount, scalar, text } from "./values.js";

const PerkCode = scalar("lower-case letters, digits and _, such as free_shipping", (value) =>
  /^[a-z][a-z0-9_]{0,63}$/.test(value) ? value : undefined,
);

export function perksSection(currency: string) {
  const Amount = amount(currency);
  const Perk = z.strictObject({
    code: PerkCode,
    description: text(200),
    /** To the store, for one order, net of tax. */
    cost: Amount,
    /** To the buyer, as the merchant judges it. */
    value: Amount,
    /** The most that the checkout takes off for it. The only amount that an agent sees. */
    max_value: Amount.optional(),
    when: conditionsSection(currency).prefault({}),
  });
  return z.array(Perk).max(20, "must list at most 20");
}
export type PerkConfig = z.output<ReturnType<typeof perksSection>>[number];
