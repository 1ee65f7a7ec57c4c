import type { Controls } from "../admission/controls.js";
import type { CatalogStore } from "../catalog/catalog-store.js";
import type { Jobs } from "../jobs/jobs.js";
import type { Redemptions } from "../negotiation/redemptions.js";
import type { Reviews } from "../negotiation/reviews.js";
import type { Services } from "../negotiation/services.js";
import type { Oversight } from "./oversight.js";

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
