import type { Config } from "../../config/schema.js";
import type { KeyedMutex } from "../../lib/concurrency.js";
import type { Log } from "../../lib/log.js";
import type { Secrets } from "../../lib/secrets.js";
import type { Clock } from "../../lib/time.js";
import type { Admission, Controls } from "../agents/admission.js";
import type { Catalog } from "../catalog/catalog.js";
import type { CatalogStore } from "../catalog/catalog-store.js";
import type { ChatModel } from "../chat/chat-model.js";
import type { Jobs } from "../jobs/jobs.js";
import type { Learning } from "../learning/learning.js";
import type { Orders } from "../orders/orders.js";
import type { Sales } from "../orders/sales.js";
import type { Pricing } from "../pricing/pricing.js";
import type { Checkout } from "./checkout.js";
import type { Random } from "./ids.js";
import type { Ledger } from "./ledger.js";
import type { Observer } from "./lifecycle.js";
import type { Prover } from "./proof.js";

/**
 * All that a store runs on. `gateway.ts` makes a new one for each configuration. A part that must
 * see less, such as a channel or a platform, takes a `Pick` of it.
 */
export interface Services {
  readonly config: Config;
  readonly secrets: Secrets;
  /** Where products are looked up: the stored catalog, or the shop's own lookup. */
  readonly catalog: Catalog;
  /** Where imports and syncs write. */
  readonly catalogStore: CatalogStore;
  readonly pricing: Pricing;
  readonly learning: Learning;
  readonly admission: Admission;
  readonly controls: Controls;
  readonly ledger: Ledger;
  readonly orders: Orders;
  readonly sales: Sales;
  readonly jobs: Jobs;
  /** Why the database cannot be read or written, or undefined if it can. For the merchant's eyes. */
  databaseFault(): Promise<string | undefined>;
  /** In the store's order of preference. */
  readonly checkouts: readonly Checkout[];
  /** The store in each of its currencies, if it has several. `inCurrency` picks one. */
  readonly currencies: ReadonlyMap<string, CurrencyView>;
  readonly observers: readonly Observer[];
  readonly prover: Prover;
  /** Given if the chat has a language model. */
  readonly chatModel?: ChatModel;
  /** Makes a duplicate message wait for the first one's answer. */
  readonly mutex: KeyedMutex;
  /** For addresses that the merchant configured. */
  readonly fetch: typeof fetch;
  readonly now: Clock;
  readonly random: Random;
  readonly log: Log;
}

/** The services that differ from one of the store's currencies to another. */
export type CurrencyView = Pick<Services, "config" | "catalog" | "pricing" | "checkouts">;
