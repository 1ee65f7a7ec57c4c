import type { Policy, Rule, StanceName, Tier } from "../../config/policy.js";
import type { BasisPoints } from "../../protocol/money.js";
import { lineTest, type ProductTest, productTest, type Situation } from "./conditions.js";
import type { LimitSettings } from "./limits.js";
import type { Basket } from "./pricing.js";

/** The policy as it applies to one line. */
export interface LineSettings extends LimitSettings {
  readonly rule?: string;
  readonly excluded: boolean;
  readonly stance: StanceName;
  readonly openingDiscount?: BasisPoints;
  /** Whether the line's quantity earned these settings. */
  readonly forVolume: boolean;
}

export const EXCLUDED: LineSettings = { excluded: true, stance: "firm", forVolume: false };

/** Whether `policy.exclude` names the product, by SKU or by tag. */
export function exclusionTest({ exclude: { skus, tags } }: Policy): ProductTest {
  const bySku = productTest({ skus: skus ?? [] });
  const byTag = tags && productTest({ tags });
  return (product, now) => bySku(product, now) || (byTag?.(product, now) ?? false);
}

/** Each setting comes from the first that has it: the rule's tiers, the rule, the policy's tiers, the policy. */
export function settingsUnder(
  policy: Policy,
  rule: Rule | undefined,
  quantity: number,
): LineSettings {
  if (rule?.exclude) return { ...EXCLUDED, rule: rule.name };
  const reached = (tiers: readonly Tier[] = []): Tier[] =>
    tiers.filter((tier) => tier.min_quantity <= quantity).reverse();
  const layers = [...reached(rule?.tiers), rule, ...reached(policy.tiers), policy];
  const opening = layers.find((layer) => layer?.opening_discount !== undefined);
  const deepest = layers.find((layer) => layer?.max_discount !== undefined);
  const tiered = [opening, deepest].some((layer) => layer && "min_quantity" in layer);
  return {
    rule: rule?.name,
    excluded: false,
    stance: rule?.stance ?? policy.stance,
    openingDiscount: opening?.opening_discount,
    maxDiscount: deepest?.max_discount,
    minMargin: rule?.min_margin ?? policy.min_margin,
    forVolume: quantity > 1 && (tiered || (rule?.when.min_quantity ?? 1) > 1),
  };
}

export type Rulebook = (line: Basket["lines"][number], situation: Situation) => LineSettings;

/** Exclusions come first, and then the first rule that matches. */
export function rulebook(policy: Policy): Rulebook {
  const isExcluded = exclusionTest(policy);
  const rules = policy.rules.map((rule) => ({ rule, matches: lineTest(rule.when) }));
  return (line, situation) => {
    if (isExcluded(line.product, situation.now)) return EXCLUDED;
    const first = rules.find(({ matches }) => matches(line, situation));
    return settingsUnder(policy, first?.rule, line.quantity);
  };
}
