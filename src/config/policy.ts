import { z } from "zod";
import { LabelsSection } from "./labels.js";
import { perksSection } from "./perks.js";
import { priceSettings, productSelection, rulesSection, Stance } from "./rules.js";
import { amount, count, duration, Percent, text } from "./values.js";

export function policySection(currency: string) {
  const Amount = amount(currency);
  return z.strictObject({
    ...priceSettings,
    stance: Stance.default("balanced"),
    exclude: z.strictObject(productSelection).prefault({}),
    rules: rulesSection(currency).prefault([]),
    perks: perksSection(currency).prefault([]),
    labels: LabelsSection.prefault({}),
    max_counter_offers: count(0, 10).default(3),
    offer_ttl: duration("1s", "30d").prefault("1h"),
    checkout_grace: duration("0s", "7d").prefault("0s"),
    summary: text(1000).default("Signed agents may ask for an offer."),
    max_quantity: count(1, 1_000_000).optional(),
    daily_discount_budget: Amount.optional(),
    review: z
      .strictObject({
        min_total: Amount,
        max_discount: Percent.optional(),
        wait: duration("1s", "14d").prefault("1d"),
      })
      .optional(),
  });
}
export type Policy = z.output<ReturnType<typeof policySection>>;
