import type { Config } from "../../../config/schema.js";
import type { CatalogStore } from "../../../core/catalog/catalog-store.js";
import type { Job, JobHandlers, Jobs } from "../../../core/jobs/jobs.js";
import type { Checkout } from "../../../core/negotiation/checkout.js";
import type { Log } from "../../../lib/log.js";
import type { Secrets } from "../../../lib/secrets.js";
import type { Clock } from "../../../lib/time.js";

/** What the gateway lends to a built-in platform. */
export interface PlatformContext {
  readonly config: Config;
  readonly secrets: Secrets;
  /** For addresses that the merchant configured. */
  readonly fetch: typeof fetch;
  readonly now: Clock;
  readonly log: Log;
  readonly catalog: CatalogStore;
  readonly jobs: Jobs;
}

export interface Finding {
  readonly level: "ok" | "warning" | "error";
  readonly message: string;
}

/** One entry of the configuration's `checkout` list, ready for use. Making one calls nothing. */
export interface Platform {
  readonly checkout: Checkout;
  readonly handlers?: JobHandlers;
  /** Jobs that must be in the queue while this platform is configured. */
  readonly recurring?: readonly Job[];
  /** Tries the credentials and looks for trouble, for `agent-offers check`. */
  check?(): Promise<Finding[]>;
}
