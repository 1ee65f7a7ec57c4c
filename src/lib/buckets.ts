import QuickLRU from "quick-lru";
import type { Rate } from "../config/values.js";
import type { Instant } from "./time.js";

interface Bucket {
  tokens: number;
  at: Instant;
}

/** Token buckets in bounded memory. A bucket that is pushed out comes back full. */
export class Buckets {
  readonly #buckets: QuickLRU<string, Bucket>;

  constructor(maxSize: number) {
    this.#buckets = new QuickLRU({ maxSize });
  }

  /** Takes a token from every bucket or from none. Returns the milliseconds to wait, or 0. */
  take(now: Instant, ...limits: readonly (readonly [key: string, rate: Rate])[]): number {
    const filled = limits.map(([key, rate]) => ({ bucket: this.#fill(key, rate, now), rate }));
    const wait = Math.max(
      0,
      ...filled.map(({ bucket, rate }) => ((1 - bucket.tokens) * rate.per) / rate.count),
    );
    if (wait === 0) for (const { bucket } of filled) bucket.tokens -= 1;
    return wait;
  }

  #fill(key: string, { count, per }: Rate, now: Instant): Bucket {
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
