import type { Conditions, Rule, Tier } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { quoted } from "../../lib/errors.js";
import type { Instant } from "../../lib/time.js";
import { WHOLE } from "../../protocol/money.js";
import { isWorthGiving } from "./extras.js";
import { includedTax } from "./limits.js";
import { type Allowance, type PolicyRow, whyUnreachable } from "./policy-table.js";
import { foldBrand, foldTag, productTest } from "./rules.js";

const EXAMPLES = 5;

/** What is valid but probably not meant. `rows` are the whole catalog's, or none if it is not to hand. */
export function policyWarnings(config: Config, rows: readonly PolicyRow[], now: Instant): string[] {
  return [
    ...deepDiscounts(config),
    ...settingWarnings(config, now),
    ...(rows.length > 0
      ? [...unusedRules(config, rows, now), ...unknownNames(config, rows), ...productWarnings(rows)]
      : []),
  ];
}

export function examples(names: readonly string[]): string {
  const shown = names.slice(0, EXAMPLES).map((name) => quoted(name));
  return shown.join(", ") + (names.length > EXAMPLES ? ` and ${names.length - EXAMPLES} more` : "");
}

function ruleName({ name }: Rule): string {
  return `Rule ${quoted(name)}`;
}

/** Over half off is more often a slip, such as 90% for 9%, than a plan. */
function* deepDiscounts({ policy }: Config): Generator<string> {
  const owners = [
    ["The policy", policy] as const,
    ...policy.rules.map((rule) => [ruleName(rule), rule] as const),
  ];
  const layers: (readonly [string, Omit<Tier, "min_quantity">])[] = [
    ...owners.flatMap(([owner, settings]) => [
      [owner, settings] as const,
      ...(settings.tiers ?? []).map(
        (tier) => [`${owner}, from ${tier.min_quantity} units,`, tier] as const,
      ),
    ]),
    ["policy.review", policy.review ?? {}],
  ];
  for (const [owner, settings] of layers) {
    for (const key of ["max_discount", "opening_discount"] as const) {
      const discount = settings[key] ?? 0;
      if (2 * discount <= WHOLE) continue;
      yield `${owner} has ${key}: ${discount / 100}%, which is more than half off. Make sure that it is not a typing mistake.`;
    }
  }
}

/** Nothing checks what an agent says of its buyer, but its identity and its basket are facts. */
function restsOnClaims(when: Conditions): boolean {
  const isProven =
    when.agents || when.min_reputation || when.min_total || (when.min_quantity ?? 1) > 1;
  return !isProven && (when.buyer_type ?? when.markets) !== undefined;
}

function* settingWarnings(config: Config, now: Instant): Generator<string> {
  const { store, policy } = config;
  for (const rule of policy.rules) {
    const obstacle = whyUnreachable(rule.when, config, now);
    if (obstacle) yield `${ruleName(rule)} never matches: ${obstacle}.`;
    if (restsOnClaims(rule.when)) {
      yield `${ruleName(rule)} rests on buyer type or market alone, and any agent can claim either. Add min_quantity, min_total or agents.`;
    }
  }
  for (const perk of policy.perks) {
    const obstacle =
      perk.sku !== undefined || isWorthGiving(perk, includedTax(store))
        ? whyUnreachable(perk.when, config, now)
        : "its value is below its cost, so a price cut is cheaper";
    if (obstacle) yield `Perk "${perk.code}" is never offered: ${obstacle}.`;
  }
}

export function* unusedRules(
  config: Config,
  rows: readonly PolicyRow[],
  now: Instant,
): Generator<string> {
  const used = new Set(rows.flatMap(({ allowances }) => allowances.map(({ rule }) => rule)));
  for (const rule of config.policy.rules) {
    const { when } = rule;
    if (used.has(rule.name) || whyUnreachable(when, config, now) || now < (when.from ?? now))
      continue;
    const fits = productTest(when);
    const fitting = rows.filter(({ product }) => fits(product, now));
    const hasLeadTime = fitting.some(
      ({ product }) => (product.leadTime ?? config.store.lead_time) !== undefined,
    );
    let cause = "earlier rules, exclusions or stock levels leave it no request";
    if (when.min_delivery_slack && !hasLeadTime) cause = "delivery slack needs store.lead_time";
    if (fitting.length === 0) cause = "no product fits it";
    if (
      (when.min_stock_age ?? when.max_stock_age) &&
      !rows.some(({ product }) => product.stockedAt)
    )
      cause = "no product has a stocked_at date";
    yield `${ruleName(rule)} never matches today's catalog: ${cause}.`;
  }
}

/** A misspelt exclusion protects nothing. */
export function* unknownNames(
  { policy }: Config,
  rows: readonly Pick<PolicyRow, "product">[],
): Generator<string> {
  const skus = new Set(rows.map(({ product }) => product.sku));
  const tags = new Set(rows.flatMap(({ product }) => product.tags ?? []).map(foldTag));
  const brands = new Set(rows.flatMap(({ product }) => product.brand ?? []).map(foldBrand));
  const selections = [
    ["policy.exclude", policy.exclude] as const,
    ...policy.rules.map((rule) => [ruleName(rule), rule.when] as const),
    ...policy.perks.map((perk) => [`Perk "${perk.code}"`, perk.when] as const),
  ];
  for (const [owner, selection] of selections) {
    const unknown = {
      SKUs: selection.skus?.filter((sku) => !skus.has(sku)) ?? [],
      tags: selection.tags?.filter((tag) => !tags.has(foldTag(tag))) ?? [],
      brands: selection.brands?.filter((brand) => !brands.has(foldBrand(brand))) ?? [],
    };
    for (const [kind, names] of Object.entries(unknown)) {
      if (names.length > 0) yield `${owner} names ${kind} that no product has: ${examples(names)}.`;
    }
  }
}

export function* productWarnings(rows: readonly PolicyRow[]): Generator<string> {
  const opensPastLimit = ({ settings, bound }: Allowance): boolean =>
    !!settings.openingDiscount &&
    (bound === "no_limit" || settings.openingDiscount >= (settings.maxDiscount ?? Infinity));
  const checks: [string, (row: PolicyRow) => boolean][] = [
    [
      "With no max_discount to stop it, the floor or margin allows more than half off",
      ({ listPrice, allowances }) =>
        allowances.some(
          ({ limit, settings }) => settings.maxDiscount === undefined && 2 * limit < listPrice,
        ),
    ],
    [
      "min_margin has no cost to work from",
      ({ product, allowances }) =>
        !product.cost && allowances.some(({ settings }) => settings.minMargin !== undefined),
    ],
    [
      "The floor or cost looks mistyped, so with no max_discount there is no discount",
      ({ deepest }) => deepest.bound === "no_limit" && deepest.hardFloor !== undefined,
    ],
    [
      "No floor, margin or max_discount allows a discount",
      ({ deepest }) => deepest.bound === "no_limit" && deepest.hardFloor === undefined,
    ],
    [
      "The limit is at or above the list price, which leaves no discount",
      ({ deepest }) => deepest.bound === "limit_reaches_list",
    ],
    [
      "opening_discount cannot be given in full without a larger max_discount",
      ({ allowances }) => allowances.some(opensPastLimit),
    ],
  ];
  for (const [fault, applies] of checks) {
    const skus = rows.filter(applies).map(({ product }) => product.sku);
    if (skus.length > 0) {
      yield `${fault} for ${skus.length} of ${rows.length} products: ${examples(skus)}.`;
    }
  }
}
