// The offers that can still lead to a sale, and how to go through them all. Storage finds them.

import type { Instant } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { lapsesAt } from "./bookkeeping.js";
import type { Negotiation } from "./negotiation.js";

/** The ids that are still to be read. `last` is fixed at the start, so later offers are left out. */
export interface IdRange {
  readonly after: string;
  readonly last: string;
}

export interface LivePage {
  /** Oldest first. There may be none, though more pages follow. */
  readonly negotiations: readonly Negotiation[];
  readonly rest?: IdRange;
}

/** A count of the live offers that are below the limits. */
export interface BelowLimitsCount {
  /** Stands for the policy and the catalog that they were judged by. */
  readonly basis: string;
  readonly at: Instant;
  readonly found: number;
  /** Set while the count is unfinished. */
  readonly rest?: IdRange;
}

/** No call's cost depends on how many old negotiations are stored. */
export interface LiveOffers {
  /** Without a range, the first page. */
  page(now: Instant, range?: IdRange): Promise<LivePage>;
  readTally(): Promise<BelowLimitsCount | undefined>;
  /** Without a tally, it forgets the stored one. */
  saveTally(tally?: BelowLimitsCount): Promise<void>;
}

/**
 * It is unpaid, and can still be accepted, approved or taken to a checkout. Once this is false it
 * stays so. An Accept under way counts for as long as its handoff would last.
 */
export function isLive(negotiation: Negotiation, now: Instant): boolean {
  const { state, attempt } = negotiation;
  if (state !== "open" && state !== "accepting" && state !== "accepted") return false;
  return now < Math.max(lapsesAt(negotiation), attempt?.expiresAt ?? 0);
}

export async function* livePages(
  liveOffers: LiveOffers,
  now: Instant,
  range?: IdRange,
): AsyncGenerator<LivePage> {
  let page = await liveOffers.page(now, range);
  yield page;
  while (page.rest) {
    // A Durable Object's storage never really waits, so only a timer lets other requests in.
    await sleep(0);
    page = await liveOffers.page(now, page.rest);
    yield page;
  }
}
