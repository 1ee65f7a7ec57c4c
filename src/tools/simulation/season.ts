// Plays a shop day after day through the real pricing and learning, with its orders kept in memory.

import { randomLcg, randomPoisson } from "d3-random";
import type { Config } from "../../config/schema.js";
import { listPrice, type Product } from "../../core/catalog/catalog.js";
import type { ClaimedJob } from "../../core/jobs/jobs.js";
import { LEARN_JOB, learningHandlers } from "../../core/learning/job.js";
import { createLearning, type Learning } from "../../core/learning/learning.js";
import { CONTROL, keyedLottery, type Plan } from "../../core/learning/trial.js";
import type { LearningSwitches, TrialDay, Trials } from "../../core/learning/trials.js";
import type { UsualSales } from "../../core/learning/usual-sales.js";
import {
  familyOf,
  groupOf,
  type ProductSales,
  type Sales,
  type SalesDay,
} from "../../core/orders/sales.js";
import type { Draw } from "../../core/pricing/tactics.js";
import { DAY, dayOf, type Instant, MINUTE } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { Sale } from "./buyers.js";
import { grossFactor } from "./simulate.js";

/** One product and those who come for it. Days are counted from 0. */
export interface Shelf {
  /** It has a cost. */
  readonly product: Product;
  /** The mean number of agents' visits on the day. */
  visits(day: number): number;
  /** How a visit may end under this draw. Without one, the policy's fixed stance applies. */
  salesUnder(draw: Draw | undefined, day: number): readonly Sale[];
  /** The mean number of orders from people, who use no agent and pay list. */
  people?(day: number): number;
  /** Buyers who come back until the product has a discount, and then pay its opening price. */
  patient?(day: number): number;
}

export interface Season {
  readonly config: Config;
  readonly secret: Uint8Array;
  readonly shelves: readonly Shelf[];
  /** The first day is this instant's, and list prices stay as they are then. */
  readonly start: Instant;
  readonly days: number;
  /** From 0 to 1. */
  readonly seed: number;
}

/** Profits are net of tax, and are those of agents' buyers alone. */
export interface SeasonDay {
  readonly date: string;
  /** What the day's draws earn on average, which is steadier than what they happened to earn. */
  readonly expected: Minor;
  /** What list prices would earn on average. */
  readonly atList: Minor;
  /** The store's own view, at the start of the next day. */
  readonly learning: Learning;
}

/** The job's last run of the day. Its earlier ones change nothing that lasts. */
const PLANNING_TIME_MS = DAY - 20 * MINUTE;

export async function* playSeason(season: Season): AsyncGenerator<SeasonDay> {
  const { config, secret, shelves, start, days, seed } = season;
  const random = randomLcg(seed);
  const poisson = (mean: number): number => (mean > 0 ? randomPoisson.source(random)(mean)() : 0);
  const books = new SalesInMemory();
  const midnight = Date.parse(dayOf(start));
  let now = midnight;
  const services = {
    config,
    sales: books,
    trials: new TrialsInMemory(),
    lottery: keyedLottery(secret),
    now: () => now,
  };
  const learning = createLearning(services);
  const learn = learningHandlers(services)[LEARN_JOB];
  const waiting = shelves.map(() => 0);

  for (let day = 0; day < days; day++) {
    const lines = await learning.withDraws(
      shelves.map(({ product }) => ({ product, quantity: 1 })),
      now,
    );
    const date = dayOf(now);
    let [expected, atList] = [0, 0];
    for (const [index, shelf] of shelves.entries()) {
      const { product } = shelf;
      const profitAt = (offer: Sale["offer"]): Minor => profitOn(config, product, offer, start);
      const meanOf = (sales: readonly Sale[]): number => meanProfit(config, product, sales, start);
      const sell = (offer: Sale["offer"], count: number): void =>
        books.add(date, product, count, profitAt(offer), profitAt({ price: 1 }));

      const sales = shelf.salesUnder(lines[index]?.draw, day);
      const visits = shelf.visits(day);
      for (let left = poisson(visits); left > 0; left--) {
        const offer = pick(sales, random());
        if (offer) sell(offer, 1);
      }
      sell({ price: 1 }, poisson(shelf.people?.(day) ?? 0));
      expected += visits * meanOf(sales);
      atList += visits * meanOf(shelf.salesUnder(CONTROL, day));

      // Had there never been a discount, they would have paid list on the day that they came.
      const came = poisson(shelf.patient?.(day) ?? 0);
      const opening = { price: Math.max(...sales.map(({ offer }) => offer.price)) };
      const buying = opening.price < 1 ? (waiting[index] ?? 0) + came : 0;
      waiting[index] = (waiting[index] ?? 0) + came - buying;
      sell(opening, buying);
      expected += buying * profitAt(opening);
      atList += came * profitAt({ price: 1 });
    }
    now += PLANNING_TIME_MS;
    await learn?.({} as ClaimedJob, new AbortController().signal);
    now = midnight + (day + 1) * DAY;
    yield { date, expected, atList, learning };
  }
}

/** What one visit earns on average, net of tax, cost and perks. */
export function meanProfit(
  config: Config,
  product: Product,
  sales: readonly Sale[],
  at: Instant,
): number {
  return sum(sales, ({ offer, chance }) => chance * profitOn(config, product, offer, at));
}

function profitOn(
  { store }: Config,
  product: Product,
  { price, perkCost = 0 }: Sale["offer"],
  at: Instant,
): Minor {
  const gross = grossFactor(store);
  return Math.round(listPrice(product, at) * (price / gross - perkCost)) - (product.cost ?? 0);
}

function pick(sales: readonly Sale[], lot: number): Sale["offer"] | undefined {
  let reached = 0;
  return sales.find(({ chance }) => {
    reached += chance;
    return lot < reached;
  })?.offer;
}

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

class SalesInMemory implements Sales {
  private readonly byDay = new Map<
    string,
    { sums: Mutable<SalesDay>; products: Map<string, Mutable<ProductSales>> }
  >();

  add(day: string, product: Product, count: number, profit: Minor, listProfit: Minor): void {
    if (count === 0) return;
    const books = this.byDay.get(day) ?? {
      sums: { day, revision: 0, lines: 0, costedLines: 0, plainOrders: 0 },
      products: new Map<string, Mutable<ProductSales>>(),
    };
    this.byDay.set(day, books);
    const family = familyOf(product);
    const sold = books.products.get(family) ?? {
      family,
      group: groupOf(product),
      lines: 0,
      profit: 0,
      offerLines: 0,
      offerProfit: 0,
      offerListProfit: 0,
    };
    books.products.set(family, sold);

    const offers = profit < listProfit ? count : 0;
    books.sums.revision++;
    books.sums.lines += count;
    books.sums.costedLines += count;
    books.sums.plainOrders += count - offers;
    sold.lines += count;
    sold.profit += count * profit;
    sold.offerLines += offers;
    sold.offerProfit += offers * profit;
    sold.offerListProfit += offers * listProfit;
  }

  async days(from: string): Promise<SalesDay[]> {
    return [...this.byDay.values()].map(({ sums }) => sums).filter(({ day }) => day >= from);
  }

  async products(day: string, after: string, limit: number): Promise<ProductSales[]> {
    return [...(this.byDay.get(day)?.products.values() ?? [])]
      .filter(({ family }) => family > after)
      .sort((a, b) => (a.family < b.family ? -1 : 1))
      .slice(0, limit);
  }
}

/** The policy of a season never changes and no order is late, so nothing is voided or closed. */
class TrialsInMemory implements Trials {
  private readonly rows = new Map<string, Mutable<TrialDay> & { plan: Plan; usual: UsualSales }>();
  private settings: LearningSwitches = {};

  async planOn(day: string): Promise<Plan | undefined> {
    return [...this.rows.values()].findLast((row) => row.day <= day)?.plan;
  }

  async usualOn(day: string): Promise<UsualSales | undefined> {
    return this.rows.get(day)?.usual;
  }

  async days(from: string, to: string): Promise<TrialDay[]> {
    return [...this.rows.values()].filter(({ day }) => day >= from && day <= to);
  }

  async savePlan(plan: Plan, usual: UsualSales): Promise<void> {
    const { day, currency, control } = plan;
    this.rows.set(day, {
      day,
      currency,
      hasControl: control > 0,
      revision: 0,
      results: [],
      plan,
      usual,
    });
  }

  async saveResults(day: string, revision: number, results: TrialDay["results"]): Promise<void> {
    Object.assign(this.rows.get(day) ?? {}, { revision, results });
  }

  async voidDay(): Promise<void> {}

  async closeBefore(): Promise<void> {}

  async switches(): Promise<LearningSwitches> {
    return this.settings;
  }

  async setSwitches(changes: LearningSwitches): Promise<void> {
    this.settings = { ...this.settings, ...changes };
  }
}
