import { type Clock, type Instant, SECOND } from "../../lib/time.js";

/** Covers times written in whole seconds, and instances whose clocks differ a little. */
const MARGIN_MS = 1.5 * SECOND;

/** The store's clock, which need not agree with ours. Each new offer's `issued_at` brackets it. */
export class StoreClock {
  #least: number | undefined;
  #most: number | undefined;

  constructor(private readonly now: Clock) {}

  note(issuedAt: Instant, sentAt: Instant): void {
    const [least, most] = [issuedAt - this.now(), issuedAt - sentAt];
    this.#least = Math.max(least, this.#least ?? least);
    this.#most = Math.min(most, this.#most ?? most);
  }

  mayHavePassed(instant: Instant): boolean {
    return this.now() + Math.max(this.#most ?? 0, this.#least ?? -Infinity) + MARGIN_MS >= instant;
  }

  /** How long until the instant has certainly passed. */
  timeUntil(instant: Instant): number {
    return instant + MARGIN_MS - this.now() - Math.min(this.#least ?? 0, this.#most ?? Infinity);
  }
}
