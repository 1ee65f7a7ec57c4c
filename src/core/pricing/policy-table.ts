import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import { listPrice, type Product } from "../catalog/catalog.js";
import { caseFinder } from "./cases.js";
import { openingPrice } from "./haggle.js";
import { includedTax, type Limits } from "./limits.js";
import { type AssessedLine, assessLine, limitToday } from "./line.js";
import { type Gaps, NARROWEST_GAPS, secretGaps, WIDEST_GAPS } from "./reserve.js";
import { EXCLUDED, exclusionTest, type LineSettings, rulebook, settingsUnder } from "./rules.js";

/** Why a product's price goes no lower. The last three mean that it stays at list. */
export type Bound = NonNullable<Limits["setBy"]> | "excluded" | "no_limit" | "limit_reaches_list";

export const BOUND_WORDS: Readonly<Record<Bound, string>> = {
  floor: "floor",
  min_margin: "min_margin",
  cost: "cost",
  max_discount: "max_discount",
  excluded: "excluded",
  no_limit: "no discount allowed",
  limit_reaches_list: "limit reaches list",
};

/** What the policy allows for one kind of request. Amounts are for one unit. */
export interface Allowance {
  readonly rule?: string;
  /** The least quantity to which it applies. */
  readonly quantity: number;
  readonly settings: LineSettings;
  readonly limit: Minor;
  readonly bound: Bound;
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
  const tax = includedTax(store);
  const gapsOf = secret && secretGaps(secret);
  const isExcluded = exclusionTest(policy);
  const casesOf = caseFinder(config, now);
  const settingsOf = rulebook(policy);

  function allowance(product: Product, quantity: number, settings: LineSettings): Allowance {
    const under = (gaps: Gaps): AssessedLine =>
      assessLine({ product, quantity }, settings, { gaps, tax, now });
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
      limit,
      bound: boundOf(low),
      lowest: { min, max },
    };
  }

  return (product) => {
    const list = listPrice(product, now);
    const situation = {
      buyerType: "consumer",
      market: store.market,
      listTotal: list,
      now,
    } as const;
    const ordinary = allowance(product, 1, settingsOf({ product, quantity: 1 }, situation));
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

function boundOf(line: AssessedLine): Bound {
  if (line.settings.excluded) return "excluded";
  if (!line.limits.setBy) return "no_limit";
  return limitToday(line) < line.terms.list ? line.limits.setBy : "limit_reaches_list";
}
