// The work between trials: counting each day's orders by its plan, and making tomorrow's plan.

import { controlShare, type Policy } from "../../config/policy.js";
import type { Config } from "../../config/schema.js";
import { addDays, daysBetween } from "../../lib/time.js";
import { type BasisPoints, sum, WHOLE } from "../../protocol/money.js";
import type { ProductSales, Sales, SalesDay } from "../orders/sales.js";
import { TACTIC_NAMES, type TacticName } from "../pricing/tactics.js";
import { type Evidence, USUAL_DAYS } from "./evidence.js";
import { learn } from "./model.js";
import { OrderFeed } from "./order-feed.js";
import { type GroupPlan, judgeDay, type Lottery, OTHER_GROUP, type Plan } from "./trial.js";
import type { Trials } from "./trials.js";
import { RecentSales, type UsualSales } from "./usual-sales.js";

/** Orders and refunds that are reported later than this no longer change a day's result. */
export const OPEN_DAYS = 90;
/** By then a day counts for a sixteenth. */
export const REMEMBERED_DAYS = 180;
/** Bounds the rows that one plan reads. A shop that sells more has enough in fewer days. */
const USUAL_ROWS = 30_000;
const PAGE = 2000;
/** Few buyers may pay list, so learning does not wait for each day's plain order. */
const GRACE_DAYS = 3;
/**
 * While every order has redeemed an offer, either the others go unreported or there are none. To see
 * which, some products are sold at list price: many for the first order lines, and then a few. With
 * none, a shop whose buyers all use agents could never show that it reports everything.
 */
const SEARCH = { firstShare: 2500, firstLines: 300, laterShare: 500 } as const;

export interface PlannerServices {
  readonly config: Config;
  readonly trials: Trials;
  readonly sales: Sales;
  readonly lottery: Lottery;
}

/** Whether the plan was made for the policy as it is now. */
export function isPlannedFor(plan: Plan, { policy, store }: Config): boolean {
  return (
    plan.stance === policy.stance &&
    plan.currency === store.currency &&
    (plan.waitingFor !== undefined || plan.control === controlShare(policy))
  );
}

/** Counts the days whose orders have changed, up to `most` of them. True if more are left. */
export async function countDays(
  { trials, sales, lottery }: PlannerServices,
  today: string,
  most: number,
): Promise<boolean> {
  const from = addDays(today, -OPEN_DAYS);
  const revisions = new Map((await sales.days(from)).map(({ day, revision }) => [day, revision]));
  // A day with no orders is counted too: the products that usually sell did not.
  const revisionOf = (day: string): number => 1 + (revisions.get(day) ?? 0);
  const stale = (await trials.days(from, today)).filter(
    ({ day, revision }) => revision !== revisionOf(day),
  );
  for (const { day } of stale.slice(0, most)) {
    const [plan, usual] = [await trials.planOn(day), await trials.usualOn(day)];
    if (!plan || !usual) continue;
    const results = await judgeDay(plan, usual, productsOn(sales, day), lottery);
    await trials.saveResults(day, revisionOf(day), results);
  }
  return stale.length > most;
}

/** The plan for a day that has not begun, from the orders up to the day before it. */
export async function planDay(
  services: PlannerServices,
  day: string,
): Promise<{ plan: Plan; usual: UsualSales }> {
  const { config, trials, sales, lottery } = services;
  const { policy, store } = config;
  const salesDays = (await sales.days(addDays(day, -REMEMBERED_DAYS))).filter(
    (each) => each.day < day,
  );
  const { recent, days } = await recentSales(sales, salesDays, day);
  const { isFrozen, since = "" } = await trials.switches();
  const previous = await trials.planOn(addDays(day, -1));
  const feed = new OrderFeed(salesDays);
  const waitingFor = policy.stance === "adaptive" ? feed.lack : undefined;
  const frozen =
    isFrozen && previous?.stance === "adaptive" && previous.day >= since ? previous : undefined;

  const names = frozen?.groups.map(({ group }) => group) ?? [OTHER_GROUP, ...recent.mainGroups()];
  const evidence = await evidenceBefore(trials, feed, day, since);
  const lessons = learn(names, evidence, lottery(day, "")[0] / WHOLE);
  const fixed = fixedWeights(policy, waitingFor, feed.latest.days);
  const isSound = isComparative(evidence) && !feed.lack;
  const hasSold = (index: number): boolean => index > 0 || recent.hasSoldOutside(names.slice(1));
  const groups = lessons.map(({ belief, weights }, index): GroupPlan => {
    const learnt = {
      group: names[index] ?? OTHER_GROUP,
      belief: isSound && hasSold(index) ? belief : undefined,
    };
    if (fixed) return { ...learnt, weights: fixed };
    return frozen?.groups[index] ?? { ...learnt, weights };
  }) as [GroupPlan, ...GroupPlan[]];

  const weekday = weekdayFactor(salesDays, day);
  const listFactor = (group: string): number =>
    weekday * (lessons[names.indexOf(group)]?.listFactor ?? 1);
  const control = waitingFor ? 0 : controlShare(policy);
  return {
    plan: { day, currency: store.currency, stance: policy.stance, waitingFor, control, groups },
    usual: recent.usual(days, names.slice(1), listFactor),
  };
}

/** What an adaptive store does until its first plan. */
export function firstPlan({ store }: Config, day: string): Plan {
  const groups = [{ group: OTHER_GROUP, weights: weightsFor("balanced") }] as const;
  return {
    day,
    currency: store.currency,
    stance: "adaptive",
    waitingFor: "orders",
    control: 0,
    groups,
  };
}

/** Undefined if the weights are learnt. `days` are those since the last plain order. */
function fixedWeights(
  { stance }: Policy,
  waitingFor: Plan["waitingFor"],
  days: readonly SalesDay[],
): BasisPoints[] | undefined {
  if (stance !== "adaptive") return weightsFor(stance);
  if (!waitingFor) return undefined;
  if (waitingFor !== "other_orders") return weightsFor("balanced");
  const isEarly = sum(days, ({ lines }) => lines) < SEARCH.firstLines;
  return weightsFor("balanced", isEarly ? SEARCH.firstShare : SEARCH.laterShare);
}

function weightsFor(tactic: TacticName, atList: BasisPoints = 0): BasisPoints[] {
  return TACTIC_NAMES.map((name) =>
    name === tactic ? WHOLE - atList : name === "list" ? atList : 0,
  );
}

/** Days on which every product had one tactic show what it costs, but not what it wins. */
function isComparative(evidence: readonly Evidence[]): boolean {
  return evidence.some(({ tallies }) => Object.keys(tallies).length > 1);
}

/** The remembered days before this one that had orders, all of which were reported. */
export async function daysLearntFrom(
  trials: Trials,
  feed: OrderFeed,
  day: string,
  since = "",
): ReturnType<Trials["days"]> {
  const from = [since, addDays(day, -REMEMBERED_DAYS)].sort()[1] ?? since;
  return (await trials.days(from, addDays(day, -1))).filter(
    ({ day, results }) =>
      feed.isComplete(day, GRACE_DAYS) && results.some(({ lines }) => lines > 0),
  );
}

async function evidenceBefore(
  trials: Trials,
  feed: OrderFeed,
  day: string,
  since: string,
): Promise<Evidence[]> {
  const past = await daysLearntFrom(trials, feed, day, since);
  // Age counts days with orders, so a store whose orders stop coming does not forget.
  return past.flatMap(({ results }, index) =>
    results.map(({ group, tallies }) => ({ group, tallies, ageInDays: past.length - 1 - index })),
  );
}

async function recentSales(
  sales: Sales,
  salesDays: readonly SalesDay[],
  before: string,
): Promise<{ recent: RecentSales; days: number }> {
  const recent = new RecentSales();
  const from = addDays(before, -USUAL_DAYS);
  let [rows, first] = [0, before];
  for (const { day } of salesDays.toReversed()) {
    if (day < from || rows >= USUAL_ROWS) break;
    for await (const product of productsOn(sales, day)) {
      recent.add(product);
      rows++;
    }
    first = day;
  }
  return { recent, days: daysBetween(first, before) };
}

/** How this day of the week sells against an average day. One average week is counted in. */
function weekdayFactor(salesDays: readonly SalesDay[], day: string): number {
  const isSameWeekday = (other: SalesDay): boolean => daysBetween(other.day, day) % 7 === 0;
  const mean = sum(salesDays, ({ lines }) => lines) / salesDays.length;
  const same = salesDays.filter(isSameWeekday);
  return mean > 0 ? (mean + sum(same, ({ lines }) => lines)) / (mean * (1 + same.length)) : 1;
}

async function* productsOn(sales: Sales, day: string): AsyncGenerator<ProductSales> {
  for (let after = ""; ; ) {
    const page = await sales.products(day, after, PAGE);
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.family ?? after;
  }
}
