import { type Clock, timestamp } from "../../lib/time.js";

const MAX_ENTRIES = 5000;

export interface Entry {
  readonly at: string;
  readonly actor: "person" | "agent" | "store";
  readonly event: string;
  readonly store?: string;
  /** In our own words. */
  readonly summary: string;
  /** The messages behind it, proofs included. For the person's export, not for an agent. */
  readonly evidence?: unknown;
}

/** The audit trail: who did what, in order. */
export class Trail {
  readonly entries: Entry[] = [];
  /** How many of the oldest entries made room for newer ones. */
  dropped = 0;
  readonly #now: Clock;

  constructor(now: Clock) {
    this.#now = now;
  }

  add(entry: Omit<Entry, "at">): void {
    this.entries.push({ at: timestamp(this.#now()), ...entry });
    if (this.entries.length <= MAX_ENTRIES) return;
    this.entries.shift();
    this.dropped++;
  }

  latest(count: number): Omit<Entry, "evidence">[] {
    return this.entries.slice(-count).map(({ evidence: _, ...entry }) => entry);
  }
}
