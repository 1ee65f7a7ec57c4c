import type { Verify } from "../../core/agents/verify-signature.js";
import type { Clock, Instant } from "../../lib/time.js";

const MAX_CAUSES = 50;
const MAX_TEXT = 300;
/** The words of a refusal that differ from one request to the next: quotes, addresses and numbers. */
const PARTICULARS = /"[^"]*"|\S*[/\d]\S*/g;

export interface Cause {
  /** A problem's code, or `signature_weak`. */
  readonly code: string;
  /** What the latest such agent was told. */
  readonly detail: string;
  readonly count: number;
  readonly lastAt: Instant;
}

/** Refused signatures by cause. They stay in bounded memory, so a stranger can cause no write. */
export interface Refusals {
  readonly since: Instant;
  note(refusal: Pick<Cause, "code" | "detail">): void;
  /** The same verifier, with its refusals and weak signatures noted. */
  watch(verify: Verify): Verify;
  /** The most frequent first. */
  causes(): Cause[];
}

export function createRefusals(now: Clock): Refusals {
  const causes = new Map<string, Cause>();

  function note({ code, detail: whole }: Pick<Cause, "code" | "detail">): void {
    let detail = whole.slice(0, MAX_TEXT);
    let key = `${code} ${detail.replace(PARTICULARS, "")}`;
    if (!causes.has(key) && causes.size >= MAX_CAUSES) [key, detail] = [code, "Other causes."];
    causes.set(key, { code, detail, count: (causes.get(key)?.count ?? 0) + 1, lastAt: now() });
  }

  return {
    since: now(),
    note,
    watch: (verify) => async (request) => {
      const result = await verify(request);
      if (!result.ok) note(result.problem);
      else if (result.value.strength === "weak")
        note({ code: "signature_weak", detail: result.value.shortfall });
      return result;
    },
    causes: () => [...causes.values()].sort((a, b) => b.count - a.count),
  };
}
