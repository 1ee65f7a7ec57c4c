import type { Controls } from "../../core/agents/admission.js";
import type { CatalogStore } from "../../core/catalog/catalog-store.js";
import type { Jobs } from "../../core/jobs/jobs.js";
import type { Redemptions } from "../../core/negotiation/redemptions.js";
import type { Reviews } from "../../core/negotiation/reviews.js";
import type { Services } from "../../core/negotiation/services.js";
import type { Reports, SignOuts } from "../../core/reporting/reports.js";
import type { Clock } from "../../lib/time.js";
import { createGuesses, type Guesses } from "./auth.js";
import { createRefusals, type Refusals } from "./refusals.js";

/** What the merchant's API and console work with. */
export interface MerchantContext extends Oversight {
  /** Without one, both are off. */
  readonly token?: string;
  readonly services: Services;
  readonly redemptions: Redemptions;
  readonly reviews: Reviews;
  readonly controls: Controls;
  readonly jobs: Jobs;
  readonly catalogStore: CatalogStore;
}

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
