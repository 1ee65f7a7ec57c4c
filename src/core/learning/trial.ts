// A day's trial of prices. Its plan is fixed before the day begins, a keyed hash gives each product
// a tactic by that plan, and the day's paid orders are then counted by tactic.

import { secretNumbers } from "../../lib/crypto.js";
import { type BasisPoints, type Minor, WHOLE } from "../../protocol/money.js";
import type { ProductSales } from "../orders/sales.js";
import { type Draw, TACTIC_NAMES, type TacticName } from "../pricing/tactics.js";
import { emptyTally, type Tally } from "./evidence.js";
import type { Belief } from "./model.js";
import type { Lack } from "./order-feed.js";
import type { UsualSales } from "./usual-sales.js";

/** The group of every product that is in none of the main groups. */
export const OTHER_GROUP = "";

export interface GroupPlan {
  readonly group: string;
  /** The chance of each tactic outside the control group, in the order of `TACTICS`. */
  readonly weights: readonly BasisPoints[];
  /** Absent until the group has had a trial. */
  readonly belief?: Belief;
}

/** This is a stored format. */
export interface Plan {
  readonly day: string;
  readonly currency: string;
  /** `policy.stance`. */
  readonly stance: string;
  /** What an adaptive store lacks, while it acts as `balanced`. */
  readonly waitingFor?: Lack;
  readonly control: BasisPoints;
  /** `OTHER_GROUP` comes first. */
  readonly groups: readonly [GroupPlan, ...GroupPlan[]];
}

/** This is a stored format. */
export interface GroupResult {
  readonly group: string;
  readonly tallies: Partial<Record<TacticName, Tally>>;
  lines: number;
  profit: Minor;
  /** An unbiased estimate of the profit over what list prices would have earned, and its variance. */
  extra: Minor;
  variance: number;
  /**
   * Rules, fixed openings and reviews give discounts in the control group too, so `extra` misses their
   * effect. These estimate what they gave and what their sales earned, which are its bounds.
   */
  fixedDiscount: Minor;
  fixedProfit: Minor;
}

/** Two numbers below `WHOLE`: one for the control group, and one for the tactic. */
export type Lots = readonly [control: BasisPoints, tactic: BasisPoints];
export type Lottery = (day: string, family: string) => Lots;

/** Nothing of the buyer goes in, so asking again or under another name draws the same lots. */
export function keyedLottery(secret: Uint8Array): Lottery {
  const numbersFor = secretNumbers(secret);
  return (day, family) => {
    const numbers = numbersFor(`trial/${day}/${family}`);
    return [numbers(0, WHOLE), numbers(1, WHOLE)];
  };
}

export const CONTROL: Draw = { tactic: "list", why: "control" };

export function groupPlanOf({ groups }: Plan, group: string): GroupPlan {
  return groups.find((each) => each.group === group) ?? groups[0];
}

export function drawOf({ weights, belief }: GroupPlan, control: BasisPoints, lots: Lots): Draw {
  if (lots[0] < control) return CONTROL;
  let reached = 0;
  const tactic =
    TACTIC_NAMES.find((_, index) => {
      reached += weights[index] ?? 0;
      return lots[1] < reached;
    }) ?? "list";
  return { tactic, why: tactic === belief?.best ? "best" : "trial" };
}

/** The chance, from 0 to 1, that a product gets the tactic, the control group included. */
export function chanceOf({ weights }: GroupPlan, control: BasisPoints, tactic: TacticName): number {
  const drawn = (1 - control / WHOLE) * ((weights[TACTIC_NAMES.indexOf(tactic)] ?? 0) / WHOLE);
  return tactic === "list" ? drawn + control / WHOLE : drawn;
}

const NO_SALES = { lines: 0, profit: 0, offerLines: 0, offerProfit: 0, offerListProfit: 0 };

/**
 * Counts a day's sales by the tactic that each product drew. It visits only the products that sold
 * and the best sellers, so its cost does not grow with the catalog.
 */
export async function judgeDay(
  plan: Plan,
  usual: UsualSales,
  sales: AsyncIterable<ProductSales>,
  lottery: Lottery,
): Promise<GroupResult[]> {
  const tables = new Map(plan.groups.map((group) => [group, new GroupTable(group, plan.control)]));
  const tableOf = (group: string): GroupTable => tables.get(groupPlanOf(plan, group)) as GroupTable;
  const unsold = new Map(usual.products.map((product) => [product.family, product]));

  for await (const sold of sales) {
    const expected = unsold.get(sold.family);
    unsold.delete(sold.family);
    tableOf(sold.group).add(lottery(plan.day, sold.family), sold, expected);
  }
  for (const expected of unsold.values()) {
    tableOf(expected.group).add(lottery(plan.day, expected.family), NO_SALES, expected);
  }
  for (const { group, lines } of usual.others) tableOf(group).addUnnamed(lines);
  return [...tables.values()].map((table) => table.finish());
}

class GroupTable {
  private readonly result: GroupResult;
  private readonly listChance: number;
  /** The variance as the draws fell, and as it would be if no tactic made a difference. */
  private readonly variances = { seen: 0, ifNoEffect: 0 };

  constructor(
    private readonly plan: GroupPlan,
    private readonly control: BasisPoints,
  ) {
    const estimates = { extra: 0, variance: 0, fixedDiscount: 0, fixedProfit: 0 };
    this.result = { group: plan.group, tallies: {}, lines: 0, profit: 0, ...estimates };
    this.listChance = chanceOf(plan, control, "list");
  }

  add(lots: Lots, sold: typeof NO_SALES, usual = { lines: 0, listProfit: 0 }): void {
    const { tactic } = drawOf(this.plan, this.control, lots);
    const tally = this.tallyOf(tactic);
    tally.exposure += usual.lines;
    tally.plainLines += sold.lines - sold.offerLines;
    tally.offerLines += sold.offerLines;
    tally.offerProfit += sold.offerProfit;
    tally.offerListProfit += sold.offerListProfit;
    this.result.lines += sold.lines;
    this.result.profit += sold.profit;
    if (this.listChance === 0) return;

    // A product at list price stands for all those that could have been. Taking off the usual
    // profit first removes noise and adds no bias, because it was settled before the draw.
    const surprise = sold.profit - usual.listProfit;
    const odds = (1 - this.listChance) / this.listChance;
    const extra = tactic === "list" ? -odds * surprise : surprise;
    this.result.extra += extra;
    this.variances.seen += extra ** 2;
    this.variances.ifNoEffect += odds * surprise ** 2;
    if (tactic !== "list") return;
    const scaled = (amount: Minor): Minor => Math.round(Math.max(0, amount) / this.listChance);
    this.result.fixedDiscount += scaled(sold.offerListProfit - sold.offerProfit);
    this.result.fixedProfit += scaled(sold.offerProfit);
  }

  /** The slow sellers are too many to draw for, so each tactic has its expected share of them. */
  addUnnamed(lines: number): void {
    for (const tactic of TACTIC_NAMES) {
      const chance = chanceOf(this.plan, this.control, tactic);
      if (chance > 0) this.tallyOf(tactic).exposure += chance * lines;
    }
  }

  /** A small control group often sells nothing, and the variance that is seen is then far too low. */
  finish(): GroupResult {
    const variance = Math.round(Math.max(this.variances.seen, this.variances.ifNoEffect));
    return { ...this.result, extra: Math.round(this.result.extra), variance };
  }

  private tallyOf(tactic: TacticName): Tally {
    const { tallies } = this.result;
    tallies[tactic] ??= emptyTally();
    return tallies[tactic];
  }
}
