import type { Controls } from "../../core/agents/admission.js";
import type { CatalogStore } from "../../core/catalog/catalog-store.js";
import type { Jobs } from "../../core/jobs/jobs.js";
import type { Redemptions } from "../../core/negotiation/redemptions.js";
import type { Reviews } from "../../core/negotiation/reviews.js";
import type { Services } from "../../core/negotiation/services.js";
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
