import type { Instant } from "../../lib/time.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { Job } from "../jobs/jobs.js";
import { changeFor } from "./consequences.js";
import { contended, MAX_TURNS } from "./exchange.js";
import type { Transition } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

export interface Amendment<T> {
  readonly value: T;
  readonly transition?: Transition;
  readonly jobs?: readonly Job[];
}

export const UNCHANGED: Result<Amendment<void>> = ok({ value: undefined });

export function changed(transition: Transition, jobs?: readonly Job[]): Result<Amendment<void>> {
  return ok({ value: undefined, transition, jobs });
}

/** Load, decide, commit, for changes that answer no agent's message: the shop's and the clock's. */
export async function amend<T>(
  services: Services,
  load: () => Promise<Negotiation | undefined>,
  decide: (
    negotiation: Negotiation | undefined,
    now: Instant,
  ) => Result<Amendment<T>> | Promise<Result<Amendment<T>>>,
): Promise<Result<T>> {
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const decision = await decide(await load(), services.now());
    if (!decision.ok) return decision;
    const { value, transition, jobs = [] } = decision.value;
    if (!transition) return ok(value);
    const change = changeFor(services, transition);
    const outcome = await services.ledger.commit({
      ...change,
      jobs: [...(change.jobs ?? []), ...jobs],
    });
    if (outcome === "committed") return ok(value);
    if (outcome === "order_holds_another") {
      return refuse("code_used", "This order holds another offer's code. Release that first.");
    }
  }
  return contended();
}
