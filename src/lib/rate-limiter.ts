import QuickLRU from "quick-lru";
import type { Instant } from "./time.js";

export interface Rate {
  readonly count: number;
  /** Milliseconds. */
  readonly per: number;
}

export type Limit = readonly [key: string, rate: Rate];

interface Bucket {
  tokens: number;
  at: Instant;
}

/** Token buckets in bounded memory. A bucket that is pushed out comes back full. */
export class RateLimiter {
  readonly #buckets: QuickLRU<string, Bucket>;

  constructor(maxSize: number) {
    this.#buckets = new QuickLRU({ maxSize });
  }

  /** The milliseconds until every bucket has a token, or 0. It takes none. */
  waitFor(now: Instant, ...limits: readonly Limit[]): number {
    const waits = limits.map(
      ([key, rate]) => ((1 - this.#refill(key, rate, now).tokens) * rate.per) / rate.count,
    );
    return Math.max(0, ...waits);
  }

  /** Takes a token from every bucket or from none. Returns the milliseconds to wait, or 0. */
  take(now: Instant, ...limits: readonly Limit[]): number {
    const wait = this.waitFor(now, ...limits);
    if (wait === 0) for (const [key, rate] of limits) this.#refill(key, rate, now).tokens -= 1;
    return wait;
  }

  /** Returns a token that was taken for work that did not happen. */
  giveBack(now: Instant, ...limits: readonly Limit[]): void {
    for (const [key, rate] of limits) this.#refill(key, rate, now).tokens += 1;
  }

  #refill(key: string, { count, per }: Rate, now: Instant): Bucket {
    let bucket = this.#buckets.get(key);
    if (!bucket) {
      bucket = { tokens: count, at: now };
      this.#buckets.set(key, bucket);
    }
    bucket.tokens = Math.min(count, bucket.tokens + (Math.max(0, now - bucket.at) * count) / per);
    bucket.at = now;
    return bucket;
  }
}
