// What each tactic has sold in past trials, with older days counting for less.

import { sum, WHOLE } from "../../protocol/money.js";
import type { StanceName } from "../pricing/haggle.js";
import { TACTIC_NAMES, TACTICS, type TacticName } from "../pricing/tactics.js";

const HALF_LIFE_DAYS = 45;
/** The usual sales are those of this many days. */
export const USUAL_DAYS = 28;

/** How many order lines a first guess is worth. */
export const GUESS_LINES = 3;

/** A tactic, with its depth from 0 to 1. */
export interface Point {
  readonly depth: number;
  readonly stance: StanceName;
}

export const POINTS: readonly Point[] = Object.values(TACTICS).map(({ depth, stance }) => ({
  depth: depth / WHOLE,
  stance,
}));

/** What one tactic sold. */
export interface Tally {
  /** The order lines that its products sell on a usual day. */
  exposure: number;
  /** Lines paid with no offer, and lines that an offer discounted. */
  plainLines: number;
  offerLines: number;
  offerProfit: number;
  offerListProfit: number;
}

/** One group's tallies on one day. */
export interface Evidence {
  readonly group: string;
  readonly ageInDays: number;
  readonly tallies: Partial<Record<TacticName, Tally>>;
}

interface Day {
  /** The order lines of all its tactics, less for an older day. */
  readonly lines: number;
  readonly isRecent: boolean;
  /** Those that it used. */
  readonly tactics: readonly { readonly index: number; readonly exposure: number }[];
}

export function emptyTally(): Tally {
  return { exposure: 0, plainLines: 0, offerLines: 0, offerProfit: 0, offerListProfit: 0 };
}

/** One group's evidence. Its lists are in the order of `TACTICS`. */
export class GroupHistory {
  readonly totals: readonly Tally[] = TACTIC_NAMES.map(emptyTally);
  private readonly days: readonly Day[];

  constructor(evidence: readonly Evidence[]) {
    this.days = evidence.map(({ ageInDays, tallies }) => {
      const weight = 0.5 ** (ageInDays / HALF_LIFE_DAYS);
      let lines = 0;
      const tactics = [];
      for (const [name, tally] of Object.entries(tallies)) {
        const index = TACTIC_NAMES.indexOf(name as TacticName);
        add(this.totals[index] as Tally, tally, weight);
        lines += weight * (tally.plainLines + tally.offerLines);
        tactics.push({ index, exposure: tally.exposure });
      }
      return { lines, isRecent: ageInDays <= USUAL_DAYS, tactics };
    });
  }

  /**
   * Each tactic's exposure, scaled by how busy its days were if the tactics sell at these rates. So
   * tactics are compared within a day, whatever its weekday or season. `shared` sums, over the days,
   * the product of two tactics' exposures divided by the day's lines.
   */
  byDay(rates: readonly number[], days = this.days): { exposures: number[]; shared: number[][] } {
    const exposures = rates.map(() => 0);
    const shared = rates.map(() => rates.map(() => 0));
    for (const { lines, tactics } of days) {
      const expected = sum(tactics, ({ index, exposure }) => exposure * (rates[index] ?? 0));
      for (const { index, exposure } of expected > 0 ? tactics : []) {
        const scaled = (exposure * lines) / expected;
        const row = shared[index] as number[];
        exposures[index] = (exposures[index] ?? 0) + scaled;
        for (const other of tactics)
          row[other.index] = (row[other.index] ?? 0) + (scaled * other.exposure) / expected;
      }
    }
    return { exposures, shared };
  }

  /** The sales expected at list price, as a multiple of those of the recent days. */
  listFactor(rates: readonly number[]): number {
    const recent = this.days.filter(({ isRecent }) => isRecent);
    const exposure = sum(this.byDay(rates, recent).exposures, (each) => each);
    return (1 + (rates[0] ?? 0) * exposure) / (1 + sum(recent, ({ lines }) => lines));
  }
}

export function sumOfTotals(histories: readonly GroupHistory[]): Tally[] {
  return TACTIC_NAMES.map((_, index) => {
    const total = emptyTally();
    for (const { totals } of histories) add(total, totals[index] as Tally, 1);
    return total;
  });
}

function add(total: Tally, tally: Tally, weight: number): void {
  total.exposure += weight * tally.exposure;
  total.plainLines += weight * tally.plainLines;
  total.offerLines += weight * tally.offerLines;
  total.offerProfit += weight * tally.offerProfit;
  total.offerListProfit += weight * tally.offerListProfit;
}
