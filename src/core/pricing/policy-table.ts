import type { Conditions, Rule } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { BUYER_TYPES } from "../../protocol/fields.js";
import { isWithin } from "../../protocol/labels.js";
import type { Minor } from "../../protocol/money.js";
import { listPrice, type Product } from "../catalog/catalog.js";
import { openingPrice } from "./haggle.js";
import {
  type AssessedLine,
  assessLine,
  type Gaps,
  type Limits,
  limitToday,
  NARROWEST_GAPS,
  secretGaps,
  WIDEST_GAPS,
} from "./limits.js";
import {
  EXCLUDED,
  exclusionTest,
  isInForce,
  type LineSettings,
  productTest,
  quantityBands,
  rulebook,
  settingsUnder,
  tiersUnder,
} from "./rules.js";

/** Why a product's price goes no lower. All but the causes in `Limits` mean that it stays at list. */
export type LimitCause =
  NonNullable<Limits["setBy"] | AssessedLine["barred"]> | "no_limit" | "limit_reaches_list";

export const BOUND_WORDS: Readonly<Record<LimitCause, string>> = {
  floor: "floor",
  min_margin: "min_margin",
  cost: "cost",
  max_discount: "max_discount",
  map: "minimum advertised price",
  excluded: "excluded",
  tax_unknown: "tax not stated",
  far_from_rate: "price far from the rate",
  no_limit: "no discount allowed",
  limit_reaches_list: "limit reaches list",
};

/** What the policy allows for one kind of request. Amounts are for one unit. */
export interface Allowance {
  readonly rule?: string;
  /** The least quantity to which it applies. */
  readonly quantity: number;
  readonly settings: LineSettings;
  readonly hardFloor?: Minor;
  readonly limit: Minor;
  readonly bound: LimitCause;
  /** The lowest offer. Without the store's secret, only the range in which it lies is known. */
  readonly lowest: { readonly min: Minor; readonly max: Minor };
}

export interface PolicyRow {
  readonly product: Product;
  readonly listPrice: Minor;
  /** For the request that gets furthest, short of a merchant's review. */
  readonly deepest: Allowance;
  /** For one unit, sold to a consumer in the store's market through an agent that no rule names. */
  readonly ordinary: Allowance;
  /** For every kind of request that can reach the product. */
  readonly allowances: readonly Allowance[];
}

/** What the policy means for each product at this moment. For the merchant's eyes only. */
export function policyTable(
  config: Config,
  secret: Uint8Array | undefined,
  now: Instant,
): (product: Product) => PolicyRow {
  const { policy, store } = config;
  const gapsOf = secret && secretGaps(secret);
  const isExcluded = exclusionTest(policy);
  const casesOf = caseFinder(config, now);
  const settingsOf = rulebook(policy);

  function allowance(product: Product, quantity: number, settings: LineSettings): Allowance {
    const under = (gaps: Gaps): AssessedLine =>
      assessLine({ product, quantity }, settings, { gaps, store, now });
    const low = under(gapsOf?.(product.sku) ?? NARROWEST_GAPS);
    const high = gapsOf ? low : under(WIDEST_GAPS);
    const [min, max] =
      policy.max_counter_offers > 0
        ? [low.terms.reserve, high.terms.reserve]
        : [openingPrice(low.terms), openingPrice(high.terms)];
    const limit = limitToday(low);
    return {
      rule: settings.rule,
      quantity,
      settings,
      hardFloor: low.limits.hardFloor,
      limit,
      bound: boundOf(low),
      lowest: { min, max },
    };
  }

  return (product) => {
    const list = listPrice(product, now);
    const facts = {
      buyerType: "consumer",
      market: store.market,
      listTotal: list,
      now,
    } as const;
    const ordinary = allowance(product, 1, settingsOf({ product, quantity: 1 }, facts));
    const allowances = isExcluded(product, now)
      ? [allowance(product, 1, EXCLUDED)]
      : casesOf(product).map(({ rule, quantity }) =>
          allowance(product, quantity, settingsUnder(policy, rule, quantity)),
        );
    const deepest = allowances.reduce(
      (best, each) => (each.lowest.min < best.lowest.min ? each : best),
      ordinary,
    );
    return { product, listPrice: list, deepest, ordinary, allowances };
  };
}

function boundOf(line: AssessedLine): LimitCause {
  if (line.barred) return line.barred;
  if (!line.limits.setBy) return "no_limit";
  return limitToday(line) < line.terms.list ? line.limits.setBy : "limit_reaches_list";
}

/** One way in which a request can reach a product: under a rule or under none, from a quantity up. */
interface ReachableCase {
  readonly rule?: Rule;
  readonly quantity: number;
}

/** Why no request can meet these conditions, whatever the catalog holds. */
export function whyUnreachable(when: Conditions, config: Config, now: Instant): string | undefined {
  const { store, policy, identity } = config;
  if (now >= (when.until ?? Infinity)) return "its dates have passed";
  if ((when.min_quantity ?? 1) > (policy.max_quantity ?? Infinity)) {
    return "its min_quantity is above policy.max_quantity";
  }
  const isServed = (market: string): boolean =>
    store.markets?.some((served) => isWithin(market, served) || isWithin(served, market)) ?? true;
  if (when.markets && !when.markets.some(isServed)) return "store.markets has none of its markets";
  const isAdmitted = (agent: string): boolean =>
    identity.unlisted_agents === "offers" || identity.agents.some(({ url }) => url === agent);
  if (when.agents && !when.agents.some(isAdmitted)) return "identity.agents has none of its agents";
  return undefined;
}

/** Whether every request that meets `inner` meets `outer` too, for a product that fits both. */
export function covers(outer: Conditions, inner: Conditions): boolean {
  const least = ["min_quantity", "min_total", "min_reputation", "min_delivery_slack"] as const;
  const most = ["max_quantity", "max_total"] as const;
  const { markets, agents } = outer;
  const isInMarkets = (market: string): boolean =>
    !!markets?.some((area) => isWithin(market, area));
  return (
    least.every((key) => (outer[key] ?? -Infinity) <= (inner[key] ?? -Infinity)) &&
    most.every((key) => (outer[key] ?? Infinity) >= (inner[key] ?? Infinity)) &&
    (!outer.buyer_type || outer.buyer_type === inner.buyer_type) &&
    (!markets || !!inner.markets?.every(isInMarkets)) &&
    (!agents || !!inner.agents?.every((agent) => agents.includes(agent)))
  );
}

/**
 * Lists the cases that requests can reach now. Where earlier rules shut a case out only between
 * them, it may still be listed: the list can be too long, but never too short.
 */
function caseFinder(config: Config, now: Instant): (product: Product) => ReachableCase[] {
  const { policy, store } = config;
  const live = policy.rules
    .filter(({ when }) => isInForce(when, now) && !whyUnreachable(when, config, now))
    .map((rule) => ({ rule, fits: productTest(rule.when) }));

  function casesUnder(rule: Rule | undefined, earlier: Rule[], product: Product): ReachableCase[] {
    const when = rule?.when ?? {};
    if (when.min_delivery_slack && (product.leadTime ?? store.lead_time) === undefined) return [];
    const list = listPrice(product, now);

    const last = Math.min(
      when.max_quantity ?? Infinity,
      policy.max_quantity ?? Infinity,
      // A product that is out of stock is shown as it would be sold.
      Math.max(1, product.stock ?? Infinity),
      when.max_total === undefined || list === 0 ? Infinity : Math.floor(when.max_total / list),
    );
    const bands = quantityBands(tiersUnder(policy, rule), { ...when, max_quantity: last });
    return bands.flatMap((band) => {
      const quantity = band.min_quantity;
      const request = {
        ...when,
        ...band,
        min_total: Math.max(when.min_total ?? 0, quantity * list),
      };
      const isReached = (when.buyer_type ? [when.buyer_type] : BUYER_TYPES).some(
        (buyer_type) => !earlier.some((other) => covers(other.when, { ...request, buyer_type })),
      );
      return isReached ? [{ rule, quantity }] : [];
    });
  }

  return (product) => {
    const fitting = live.filter(({ fits }) => fits(product, now)).map(({ rule }) => rule);
    return [...fitting, undefined].flatMap((rule, index) =>
      casesUnder(rule, fitting.slice(0, index), product),
    );
  };
}
