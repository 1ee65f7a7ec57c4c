// A change of policy or catalog that could cost money is held until the merchant confirms it.
// `policy-guard.ts` and `catalog-guard.ts` decide what is held. This is the record of it.

import { base64url } from "jose";
import { quoted } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Clock, Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Job } from "../jobs/jobs.js";

/** A change is dangerous past these. Each is a percentage of the amount in force. */
export const THRESHOLDS = {
  /** A fall in a product's lowest price, at the same regular price. */
  lowestPrice: 15,
  regularPrice: 25,
  sale: 50,
  /** A floor, cost or margin that is cut by more than this counts as taken away. */
  takenAway: 50,
  /** A move either way in what a floor comes to in another currency. */
  rate: 15,
  /** Of a first price in another currency, against the store's own price, converted. */
  firstPrice: 50,
  /** Of the products. Removing `REMOVALS_ALLOWED` or fewer is always ordinary. */
  removal: 20,
} as const;
export const REMOVALS_ALLOWED = 2;

const MAX_EXAMPLES = 20;
const SKUS_IN_SUMMARY = 3;

/** Each completes the sentence "The change". None may name an amount, since summaries reach logs. */
const CAUSES = {
  price: (them) => `cuts the regular price of ${them} by more than ${THRESHOLDS.regularPrice}%`,
  sale: (them) => `puts ${them} on sale at more than ${THRESHOLDS.sale}% off`,
  first_price: (them) =>
    `prices ${them} in another currency more than ${THRESHOLDS.firstPrice}% below the converted price`,
  lowest_price: (them) =>
    `lowers the lowest price of ${them} by more than ${THRESHOLDS.lowestPrice}%`,
  floor: (them) => `takes away all or most of the floor of ${them}`,
  cost: (them) => `takes away all or most of the cost of ${them}`,
  map: (them) => `takes away all or most of the minimum advertised price of ${them}`,
  below_cost: (them) => `lets ${them} sell below cost`,
  stock_age: (them) => `backdates the stock of ${them}, which changes the rule that applies`,
  margin: (them) => `takes away all or most of the margin on ${them}`,
  exclusion: (them) => `takes away the exclusion of ${them}`,
  removal: (them) => `removes ${them}`,
  currency: () => "changes store.currency, after which the catalog is taken as a first one",
  rate: () =>
    `changes a currency's rate or tax so that its floors move by more than ${THRESHOLDS.rate}%`,
  tax: () => "takes all or most of the tax out of prices, which lowers every margin",
  perk: () => "lets a perk give much more for what it counts as costing",
  credit: () => "gives time to pay for much longer, on much more, or for much less",
  budget: () => "takes away policy.daily_discount_budget",
  max_quantity: () => "takes away policy.max_quantity",
  offer_life: () => "lets anyone hold an offer more than four times as long, and over a day",
  markets: () => "takes away store.markets",
  unlisted_agents: () => "gives offers to unlisted agents",
  min_reputation: () => "takes away identity.min_reputation",
  conflict: () => "replaces changes that were made somewhere else",
  outdated: () => "was held before the version in force was saved",
} satisfies Record<string, (products: string) => string>;

export type Cause = keyof typeof CAUSES;

/** What the amounts of a product's danger are. */
export const AMOUNT_NAMES: Readonly<Record<string, string>> = {
  price: "Regular price",
  sale: "List price",
  first_price: "First price, against the converted one",
  floor: "Floor",
  cost: "Cost",
  map: "Minimum advertised price",
  lowest_price: "Limit",
  below_cost: "Limit, below cost",
  margin: "Limit, with less margin",
  exclusion: "Limit, no longer excluded",
} satisfies Partial<Record<Cause, string>>;

/** One way in which a change could cost money. */
export interface Danger {
  readonly cause: Cause;
  /** An amount before and after the change. `AMOUNT_NAMES` says which. */
  readonly from?: Minor;
  readonly to?: Minor;
  /** That of the amounts, if it is not the store's own. */
  readonly currency?: string;
  /** When it would begin, if not at once. */
  readonly startsAt?: Instant;
  /** The rule that would then set the price. */
  readonly rule?: string;
}

export interface ProductDanger extends Danger {
  readonly sku: string;
  readonly title: string;
}

/** What is dangerous about a whole change. */
export interface Dangers {
  /** How many products are in doubt. */
  readonly products: number;
  /** The number for each cause. It is zero for a setting, and where only later products are at risk. */
  readonly causes: Readonly<Partial<Record<Cause, number>>>;
  readonly examples: readonly ProductDanger[];
}

type ChangeSubject = "policy" | "catalog";
export type Decision = "confirmed" | "discarded";

/** The latest dangerous change to one subject. A newer one takes its place. It is a stored format. */
export interface HeldChange extends Dangers {
  readonly id: string;
  readonly subject: ChangeSubject;
  readonly status: "held" | Decision;
  /** Where it came from: a file's name, or a platform's. */
  readonly source: string;
  /** It is a policy from the console or the API, which waits beside the configuration's. */
  readonly isEdit?: boolean;
  readonly at: Instant;
  readonly currency: string;
}

/** A configuration or a catalog that could not be read, and so changed nothing. */
export interface RefusedChange {
  readonly at: Instant;
  readonly source: string;
  readonly cause: string;
}

/** What the shop's systems are told. */
interface Announcement {
  readonly type: "change.held" | "change.refused";
  readonly id: string;
  readonly at: Instant;
  readonly data: object;
}

/** What both guards need. */
export interface GuardServices {
  /** Returns the jobs that deliver an announcement, to be committed with what it tells of. */
  announce(announcement: Announcement): readonly Job[];
  readonly random: (length: number) => Uint8Array;
  readonly now: Clock;
  readonly log: Log;
}

/** A held change, ready to be stored. */
export interface Hold {
  readonly change: HeldChange;
  /** Stands for its content. The same change, made again, keeps its id and is announced once. */
  readonly fingerprint: string;
  readonly jobs: readonly Job[];
}

export function isCutByMoreThan(percent: number, before: number, after: number): boolean {
  // Rounded down, so that half of 19.99 may be 9.99.
  return after < Math.floor((before * (100 - percent)) / 100);
}

export function isTakenAway(before: number | undefined, after: number | undefined): boolean {
  return !!before && (!after || isCutByMoreThan(THRESHOLDS.takenAway, before, after));
}

/** Adds up the dangers of a change, product by product. */
export class DangerCount implements Dangers {
  products = 0;
  readonly causes: Partial<Record<Cause, number>> = {};
  readonly examples: ProductDanger[] = [];

  addProduct({ sku, title }: { sku: string; title: string }, dangers: readonly Danger[]): void {
    if (dangers.length > 0) this.products++;
    for (const [index, danger] of dangers.entries()) {
      // A product counts once, in however many currencies it has the danger.
      const isCounted = dangers.findIndex(({ cause }) => cause === danger.cause) < index;
      const count = (this.causes[danger.cause] ?? 0) + (isCounted ? 0 : 1);
      this.causes[danger.cause] = count;
      // Every cause gets an example, however many another has.
      if (count === 1 || this.examples.length < MAX_EXAMPLES)
        this.examples.push({ sku, title, ...danger });
    }
  }

  addCause(cause: Cause): void {
    this.causes[cause] ??= 0;
  }

  get isEmpty(): boolean {
    return Object.keys(this.causes).length === 0;
  }
}

function newChangeId(random: GuardServices["random"]): string {
  return `chg_${base64url.encode(random(9))}`;
}

export function holdOf(
  { announce, random, now }: GuardServices,
  { products, causes, examples }: Dangers,
  {
    fingerprint,
    ...origin
  }: Pick<HeldChange, "subject" | "source" | "isEdit" | "currency"> & {
    readonly fingerprint: string;
  },
): Hold {
  const id = newChangeId(random);
  const at = now();
  const change: HeldChange = { id, status: "held", at, ...origin, products, causes, examples };
  const jobs = announce({ type: "change.held", id, at, data: outlineOf(change) });
  return { change, fingerprint, jobs };
}

export function announceRefusal(
  { announce, random }: GuardServices,
  subject: "configuration" | "catalog",
  { at, source, cause }: RefusedChange,
): readonly Job[] {
  const id = newChangeId(random);
  return announce({ type: "change.refused", id, at, data: { subject, source, cause } });
}

export type ChangeOutline = Pick<HeldChange, "id" | "subject" | "source" | "products"> & {
  readonly summary: string;
};

/** What may go to a log or a webhook: it holds no cost, floor or limit. */
export function outlineOf(change: HeldChange): ChangeOutline {
  const { id, subject, source, products } = change;
  return { id, subject, source, summary: summaryOf(change), products };
}

export function summaryOf({
  subject,
  causes,
  examples,
}: Pick<HeldChange, "subject" | "causes" | "examples">): string {
  const clauses = (Object.entries(causes) as [Cause, number][]).map(([cause, count]) => {
    const skus = examples.filter((example) => example.cause === cause).map(({ sku }) => sku);
    return CAUSES[cause](productsInWords(count, [...new Set(skus)].slice(0, SKUS_IN_SUMMARY)));
  });
  return `The new ${subject} ${new Intl.ListFormat("en").format(clauses)}.`;
}

function productsInWords(count: number, skus: readonly string[]): string {
  if (count === 0) return "products that are added later";
  const names = skus.map(quoted).join(", ") + (count > skus.length ? " and more" : "");
  return `${count.toLocaleString("en")} product${count === 1 ? "" : "s"} (${names})`;
}
