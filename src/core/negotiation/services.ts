import type { Config } from "../../config/schema.js";
import type { Log } from "../../lib/log.js";
import type { Clock } from "../../lib/time.js";
import type { InTurn } from "../../lib/turns.js";
import type { Admission } from "../agents/admission.js";
import type { Catalog } from "../catalog/catalog.js";
import type { Pricing } from "../pricing/pricing.js";
import type { Checkout } from "./checkout.js";
import type { Observer } from "./events.js";
import type { Random } from "./ids.js";
import type { Ledger } from "./ledger.js";
import type { Prover } from "./prover.js";

/** All that the operations depend on. A new configuration makes a new one of these. */
export interface Services {
  readonly config: Config;
  readonly catalog: Catalog;
  readonly pricing: Pricing;
  readonly admission: Admission;
  readonly ledger: Ledger;
  /** In the store's order of preference. */
  readonly checkouts: readonly Checkout[];
  readonly observers: readonly Observer[];
  readonly prover: Prover;
  readonly inTurn: InTurn;
  readonly now: Clock;
  readonly random: Random;
  readonly log: Log;
}
