// The control group and the adaptive stance, as the rest of the gateway uses them: a draw for each
// product that is asked for, and the reports.

import { controlShare } from "../../config/policy.js";
import { memoize } from "../../lib/memoize.js";
import { addDays, DAY, dayOf, type Instant } from "../../lib/time.js";
import { type BasisPoints, sum, WHOLE } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import { familyOf, groupOf } from "../orders/sales.js";
import { type Draw, TACTIC_NAMES, type TacticName } from "../pricing/tactics.js";
import type { Basket } from "../pricing/types.js";
import { type Finding, type Impact, impactOf, type Obstacle } from "./impact.js";
import { type LearningServices, planTomorrow } from "./job.js";
import type { Belief } from "./model.js";
import { OrderFeed } from "./order-feed.js";
import { countDays, daysLearntFrom, firstPlan, OPEN_DAYS, REMEMBERED_DAYS } from "./planner.js";
import { CONTROL, chanceOf, drawOf, groupPlanOf, type Lots, type Plan } from "./trial.js";

const CACHED_LOTS = 10_000;
const LACKS = { orders: "no_orders", costs: "no_costs", other_orders: "only_offers" } as const;
const WAITING: Draw = { tactic: "balanced", why: "waiting" };

export interface LearningStatus {
  /** `fixed` is any stance but `adaptive`. While it is `waiting` the store acts as `balanced`. */
  readonly mode: "fixed" | "waiting" | "learning" | "frozen";
  /** `tomorrow` means that it has all it needs, and begins at midnight UTC. */
  readonly waitingFor?: NonNullable<Plan["waitingFor"]> | "tomorrow";
  /** The share of products that is kept at list price today. */
  readonly control: BasisPoints;
  /** The first day that is learnt from, if the merchant has reset it. It may be tomorrow. */
  readonly since?: string;
  /** The days and order lines that it has learnt from. */
  readonly days: number;
  readonly lines: number;
  /** The group `""` is all the other products, or the whole shop if it is the only one. */
  readonly groups: readonly {
    readonly group: string;
    /** Largest first, with the control group counted under `list`. */
    readonly today: readonly { readonly tactic: TacticName; readonly share: BasisPoints }[];
    readonly belief?: Belief;
  }[];
}

export interface Learning {
  /** The lines, each with its draw for today if it has one. */
  withDraws(lines: Basket["lines"], now: Instant): Promise<Basket["lines"]>;
  status(): Promise<LearningStatus>;
  /** Over the finished UTC days from `from` to `to`, both included. By default, the last year. */
  impact(range?: { readonly from?: string; readonly to?: string }): Promise<Impact>;
  /** Keeps today's weights from now on, or lets them move again. Today's draws never change. */
  setFrozen(isFrozen: boolean): Promise<void>;
  /** Forgets what was learnt, from the next day on, and ends a freeze. */
  reset(): Promise<void>;
}

interface Today {
  readonly until: Instant;
  readonly plan?: Plan;
  lotsOf(family: string): Lots;
}

export function createLearning(services: LearningServices): Learning {
  const { config, trials, sales, lottery, now } = services;
  const { policy } = config;
  const control = controlShare(policy);
  const isAdaptive = policy.stance === "adaptive";

  /** A day's plan cannot change once the day has begun, so it is read once. */
  let today: Today | undefined;

  async function dayAt(at: Instant): Promise<Today> {
    if (today && at < today.until && at >= today.until - DAY) return today;
    const day = dayOf(at);
    const plan = isAdaptive ? await trials.planOn(day) : undefined;
    const lotsOf = memoize(CACHED_LOTS, (family) => lottery(day, family));
    today = { until: Date.parse(day) + DAY, plan, lotsOf };
    return today;
  }

  function drawFor(product: Product, plan: Plan | undefined, lots: Lots): Draw | undefined {
    if (!isAdaptive) return lots[0] < control ? CONTROL : undefined;
    if (plan?.stance !== "adaptive") return WAITING;
    const draw = drawOf(groupPlanOf(plan, groupOf(product)), plan.waitingFor ? 0 : control, lots);
    return plan.waitingFor && draw.tactic === WAITING.tactic ? WAITING : draw;
  }

  function obstacleTo(
    { lack }: OrderFeed,
    trialDays: number,
    isOver: boolean,
  ): Obstacle | undefined {
    // What was measured while all orders came still stands.
    if (lack && (lack !== "other_orders" || trialDays === 0)) return LACKS[lack];
    if (isOver) return trialDays > 0 ? undefined : "no_trials";
    if (policy.opening_discount) return "fixed_terms";
    return control === 0 && trialDays === 0 ? "no_control" : undefined;
  }

  return {
    async withDraws(lines, at) {
      if (!isAdaptive && control === 0) return lines;
      const { plan, lotsOf } = await dayAt(at);
      return lines.map(({ product, quantity }) => ({
        product,
        quantity,
        draw: drawFor(product, plan, lotsOf(familyOf(product))),
      }));
    },

    async status() {
      const day = dayOf(now());
      const from = addDays(day, -REMEMBERED_DAYS);
      const { isFrozen, since } = await trials.switches();
      const stored = await trials.planOn(day);
      const plan = stored?.stance === policy.stance ? stored : undefined;
      const isWaiting = isAdaptive && !isLearning(plan);
      const share = isWaiting ? 0 : control;
      const feed = new OrderFeed(await sales.days(from));
      const tried = (await daysLearntFrom(trials, feed, day, since)).filter(({ results }) =>
        results.some(({ lines, tallies }) => lines > 0 && Object.keys(tallies).length > 1),
      );
      return {
        mode: !isAdaptive ? "fixed" : isWaiting ? "waiting" : isFrozen ? "frozen" : "learning",
        waitingFor: isWaiting ? (feed.lack ?? "tomorrow") : undefined,
        control: share,
        since,
        days: tried.length,
        lines: sum(tried, ({ results }) => sum(results, ({ lines }) => lines)),
        groups: (plan ?? firstPlan(config, day)).groups.map((group) => ({
          group: group.group,
          today: TACTIC_NAMES.map((tactic) => ({
            tactic,
            share: Math.round(WHOLE * chanceOf(group, share, tactic)),
          }))
            .filter((each) => each.share > 0)
            .sort((a, b) => b.share - a.share),
          belief: group.belief,
        })),
      };
    },

    async impact({ from, to } = {}) {
      const yesterday = addDays(dayOf(now()), -1);
      const last = to && to < yesterday ? to : yesterday;
      const first = from ?? addDays(last, -364);
      // The job may be up to an hour behind the orders.
      await countDays(services, yesterday, OPEN_DAYS + 1);
      const feed = new OrderFeed(await sales.days(first));
      const days = (await trials.days(first, last)).filter(
        ({ day, hasControl, currency }) =>
          hasControl && currency === config.store.currency && feed.isComplete(day),
      );
      const obstacle = obstacleTo(feed, days.length, last < yesterday);
      if (obstacle) return { verdict: "not_measurable", obstacle };
      const impact = impactOf(days);
      return last < yesterday ? withoutWaits(impact) : impact;
    },

    async setFrozen(isFrozen) {
      await trials.setSwitches({ isFrozen });
      await planTomorrow(services);
    },

    async reset() {
      await trials.setSwitches({ isFrozen: false, since: dayOf(now() + DAY) });
      await planTomorrow(services);
    },
  };
}

/** Waiting adds nothing to days that are over. */
function withoutWaits(impact: Impact): Impact {
  if (impact.verdict === "not_measurable") return impact;
  const closed = <T extends Finding>(finding: T): T =>
    finding.wait === "no_difference" ? finding : { ...finding, wait: undefined };
  return { ...closed(impact), groups: impact.groups.map(closed) };
}

function isLearning(plan: Plan | undefined): plan is Plan {
  return plan?.stance === "adaptive" && !plan.waitingFor;
}
