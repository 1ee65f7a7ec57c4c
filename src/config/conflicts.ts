import { reachOfHost } from "../lib/fetch-public.js";
import { FREE_SHIPPING } from "../protocol/constants.js";
import { otherCurrencies } from "./currencies.js";
import { type IdentityConfig, reputationSettings } from "./identity.js";
import { type Conditions, type PerkConfig, RANGES, type Rule, type Tier } from "./policy.js";
import type { Config } from "./schema.js";
import { publicUrl } from "./store.js";
import { missingTaxSetting } from "./tax.js";

type Path = readonly PropertyKey[];

/** What is wrong with one key. The message completes a sentence that begins with the key. */
export interface ConfigFault {
  readonly path: Path;
  readonly message: string;
}

/** Settings that are each valid, but not together. */
export function* conflicts({ store, policy, identity }: Config): Generator<ConfigFault> {
  const settings = [
    { path: ["policy"], settings: policy },
    ...policy.rules.map((rule, index) => ({ path: ["policy", "rules", index], settings: rule })),
  ];
  if (store.currencies?.[store.currency]) {
    const message = "is store.currency already. List only the other currencies here";
    yield { path: ["store", "currencies", store.currency], message };
  }
  const stores = [store, ...otherCurrencies(store).map((other) => other.store)];
  const missingTax = stores.map(missingTaxSetting).find(Boolean);
  for (const {
    path,
    settings: { min_margin, tiers = [] },
  } of settings) {
    if (missingTax && min_margin !== undefined) {
      yield { path: [...path, "min_margin"], message: `needs ${missingTax}` };
    }
    yield* tierFaults(tiers, [...path, "tiers"]);
  }
  for (const [index, rule] of policy.rules.entries()) {
    const message = rule.below_cost && belowCostFault(rule);
    if (message) yield { path: ["policy", "rules", index, "below_cost"], message };
  }
  for (const section of ["rules", "perks", "payment_terms"] as const) {
    for (const [index, { when }] of policy[section].entries()) {
      const path = ["policy", section, index, "when"];
      yield* emptyRanges(when, path);
      if (when.min_reputation !== undefined && !reputationSettings(identity)) {
        const message = "needs an identity.reputation section, or no agent has a score";
        yield { path: [...path, "min_reputation"], message };
      }
    }
  }
  for (const index of policy.perks.keys()) yield* perkFaults(policy.perks, index);
  for (const [index, { when }] of policy.payment_terms.entries()) {
    if (when.agents || policy.review) continue;
    yield {
      path: ["policy", "payment_terms", index],
      message: "needs when.agents or policy.review, since anyone can make an agent",
    };
  }
  if (identity.allow_private_hosts && reachOfHost(new URL(publicUrl(store))) !== "loopback") {
    yield {
      path: ["identity", "allow_private_hosts"],
      message: onlyOnLoopback(`is at ${publicUrl(store)}`),
    };
  }
  yield* repeats(policy.rules, ["policy", "rules"], "name", "names a rule");
  yield* repeats(policy.perks, ["policy", "perks"], "code", "lists a perk");
  yield* repeats(policy.payment_terms, ["policy", "payment_terms"], "code", "lists these terms");
  yield* repeats(identity.agents, ["identity", "agents"], "url", "lists an agent");
  const labels = policy.labels.overrides.map(({ market, language }) => ({
    market: `${market} ${language.toLowerCase()}`,
  }));
  yield* repeats(
    labels,
    ["policy", "labels", "overrides"],
    "market",
    "has a label in this language",
  );
}

/** A stranger who can reach the port can sign for a loopback `store.url` too. */
export function* listeningFaults(identity: IdentityConfig, host?: string): Generator<string> {
  if (!identity.allow_private_hosts || host === undefined) return;
  if (reachOfHost({ hostname: host }) !== "loopback")
    yield `identity.allow_private_hosts ${onlyOnLoopback(`listens on ${host}`)}.`;
}

function onlyOnLoopback(where: string): string {
  return `works only on a gateway at a loopback address, and this one ${where}. Remove it: it would let strangers send requests to this machine's own services`;
}

function* perkFaults(perks: readonly PerkConfig[], index: number): Generator<ConfigFault> {
  const { code, sku, cost, value, max_value } = perks[index] ?? {};
  const path = ["policy", "perks", index];
  if (code === FREE_SHIPPING && max_value === undefined) {
    yield { path, message: "needs max_value, or free shipping could cost any amount" };
  }
  if (sku === undefined) {
    if (cost === undefined) yield { path, message: "needs cost, or the sku of a product to give" };
    if (value === undefined) yield { path, message: "needs value, which is its worth to a buyer" };
    return;
  }
  for (const [key, amount] of Object.entries({ cost, max_value })) {
    if (amount === undefined) continue;
    yield { path: [...path, key], message: "must be left out beside sku: the catalog gives it" };
  }
  if (perks.findIndex((perk) => perk.sku === sku) < index) {
    yield { path: [...path, "sku"], message: "gives a product for the second time" };
  }
}

/** The rule must say how deep it goes, or raising the general limit would deepen the loss unseen. */
function belowCostFault({ when, min_margin, max_discount }: Rule): string | undefined {
  if (min_margin !== undefined) return "cannot go with min_margin in the same rule";
  if (max_discount === undefined) return "needs max_discount in the same rule";
  if (when.skus ?? when.tags ?? when.brands ?? when.min_stock_age ?? when.min_stock)
    return undefined;
  return "needs the rule to say which stock it clears, by skus, tags, brands, min_stock_age or min_stock";
}

function* tierFaults(tiers: readonly Tier[], path: Path): Generator<ConfigFault> {
  for (const [index, tier] of tiers.entries()) {
    if (tier.min_quantity <= (tiers[index - 1]?.min_quantity ?? 0)) {
      yield { path: [...path, index, "min_quantity"], message: "must be above the tier before" };
    }
    if (tier.opening_discount === undefined && tier.max_discount === undefined) {
      yield { path: [...path, index], message: "needs opening_discount or max_discount" };
    }
  }
}

function* emptyRanges(when: Conditions, path: Path): Generator<ConfigFault> {
  for (const [min, max] of RANGES) {
    if ((when[min] ?? 0) > (when[max] ?? Infinity)) {
      yield { path: [...path, max], message: `must not be below ${min}` };
    }
  }
  if ((when.from ?? -Infinity) >= (when.until ?? Infinity)) {
    yield { path: [...path, "until"], message: "must be later than from" };
  }
}

function* repeats<Key extends string>(
  items: readonly Record<Key, string>[],
  path: Path,
  key: Key,
  what: string,
): Generator<ConfigFault> {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    if (seen.has(item[key])) {
      yield { path: [...path, index, key], message: `${what} for the second time` };
    }
    seen.add(item[key]);
  }
}
