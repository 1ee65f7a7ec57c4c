import type { PerkConfig } from "../../config/policy.js";
import { lineTest, type Situation } from "./conditions.js";
import { priceToCover } from "./limits.js";
import type { Basket, GivenPerk } from "./pricing.js";

export type PerkPicker = (basket: Basket, situation: Situation) => GivenPerk[];

/** A perk that the buyer values below its cost is dearer than a price cut. */
export function isWorthGiving(perk: PerkConfig, tax: number): boolean {
  return perk.value > 0 && perk.value >= priceToCover(perk.cost, tax);
}

/** Picks the perks that one checkout can deliver and some line qualifies for, best value for cost first. */
export function perkPicker(configured: readonly PerkConfig[], tax: number): PerkPicker {
  const ranked = configured
    .filter((perk) => isWorthGiving(perk, tax))
    .sort((a, b) => a.cost / a.value - b.cost / b.value)
    .map(({ code, description, max_value, cost, when }) => ({
      perk: { code, description, cost, ...(max_value !== undefined && { maxValue: max_value }) },
      matches: lineTest(when),
    }));
  return (basket, situation) => {
    const picked: GivenPerk[] = [];
    for (const { perk, matches } of ranked) {
      const fits = basket.deliverable([...picked, perk].map(({ code }) => code));
      if (fits && basket.lines.some((line) => matches(line, situation))) picked.push(perk);
    }
    return picked;
  };
}
