import { type Clock, timestamp } from "../../lib/time.js";

const MAX_ENTRIES = 5000;

export interface AuditEntry {
  readonly at: string;
  readonly actor: "person" | "agent" | "store";
  readonly event: string;
  readonly store?: string;
  /** Never quotes a store. */
  readonly summary: string;
  /** The messages behind it, proofs included. For the person's export, not for an agent. */
  readonly evidence?: unknown;
}

/** Who did what, in order. */
export class AuditTrail {
  readonly entries: AuditEntry[] = [];
  /** How many of the oldest entries made room for newer ones. */
  dropped = 0;
  readonly #now: Clock;

  constructor(now: Clock) {
    this.#now = now;
  }

  add(entry: Omit<AuditEntry, "at">): void {
    this.entries.push({ at: timestamp(this.#now()), ...entry });
    if (this.entries.length <= MAX_ENTRIES) return;
    this.entries.shift();
    this.dropped++;
  }

  /** Keeps only the latest entries, without their evidence. */
  shorten(count: number): void {
    const kept = count > 0 ? this.latest(count) : [];
    this.dropped += this.entries.length - kept.length;
    this.entries.splice(0, Infinity, ...kept);
  }

  latest(count: number): Omit<AuditEntry, "evidence">[] {
    return this.entries.slice(-count).map(({ evidence: _, ...entry }) => entry);
  }
}
