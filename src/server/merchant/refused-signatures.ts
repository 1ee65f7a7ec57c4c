import type { Verify } from "../../core/agents/verify-signature.js";
import type { Clock, Instant } from "../../lib/time.js";

const MAX_CAUSES = 50;
const MAX_DETAIL_LENGTH = 300;
/** The words of a refusal that differ from one request to the next: quotes, addresses and numbers. */
const VARYING_WORDS = /"[^"]*"|\S*[/\d]\S*/g;

interface RefusalCause {
  /** A problem's code, or `signature_weak`. */
  readonly code: string;
  /** What the latest such agent was told. */
  readonly detail: string;
  readonly count: number;
  readonly lastAt: Instant;
}

/**
 * Counts refused signatures by cause, for the health page. The counts are in bounded memory, so
 * that a stranger cannot cause a write to the database.
 */
export class RefusedSignatures {
  readonly #causes = new Map<string, RefusalCause>();
  readonly #now: Clock;
  readonly since: Instant;

  constructor(now: Clock) {
    this.#now = now;
    this.since = now();
  }

  /** The same verifier, with its refusals and weak signatures counted. */
  watch(verify: Verify): Verify {
    return async (request) => {
      const result = await verify(request);
      if (!result.ok) this.note(result.problem);
      else if (result.value.strength === "weak")
        this.note({ code: "signature_weak", detail: result.value.shortfall });
      return result;
    };
  }

  note({ code, detail: whole }: Pick<RefusalCause, "code" | "detail">): void {
    const causes = this.#causes;
    let detail = whole.slice(0, MAX_DETAIL_LENGTH);
    let key = `${code} ${detail.replace(VARYING_WORDS, "")}`;
    if (!causes.has(key) && causes.size >= MAX_CAUSES) [key, detail] = [code, "Other causes."];
    const count = (causes.get(key)?.count ?? 0) + 1;
    causes.set(key, { code, detail, count, lastAt: this.#now() });
  }

  /** The most frequent first. */
  causes(): RefusalCause[] {
    return [...this.#causes.values()].sort((a, b) => b.count - a.count);
  }
}
