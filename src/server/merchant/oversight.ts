import type { Reports, SignOuts } from "../../core/reporting/reports.js";
import type { Clock } from "../../lib/time.js";
import { createGuesses, type Guesses } from "./guesses.js";
import { createRefusals, type Refusals } from "./refusals.js";

/** What the merchant's side keeps across a change of configuration. */
export interface Oversight {
  readonly reports: Reports;
  readonly signOuts: SignOuts;
  /** The store's secret, which draws the reserves. */
  readonly secret: Uint8Array;
  readonly refusals: Refusals;
  readonly guesses: Guesses;
}

export function createOversight(
  stored: Pick<Oversight, "reports" | "signOuts" | "secret">,
  now: Clock,
): Oversight {
  return { ...stored, refusals: createRefusals(now), guesses: createGuesses(now) };
}
