import type { PolicyServices } from "../../core/changes/policy-guard.js";
import type { ChangeStore } from "../../core/changes/policy-versions.js";
import type { Budgets } from "../../core/negotiation/budget.js";
import type { LiveOffers } from "../../core/negotiation/live-offers.js";
import type { Services } from "../../core/negotiation/services.js";
import type { Senders } from "../../core/reporting/notices.js";
import type { Reports } from "../../core/reporting/reports.js";
import type { Instant } from "../../lib/time.js";
import type { LoginThrottle } from "./auth.js";
import type { CatalogNames } from "./catalog-names.js";
import type { Credentials } from "./credentials.js";
import type { RefusedSignatures } from "./refused-signatures.js";

/** What only the merchant's API and console need. It outlives a change of configuration. */
export interface MerchantState {
  /** Keys the console's cookies, and lets the policy page work out each product's reserve. */
  readonly storeSecret: Uint8Array;
  readonly changes: Pick<ChangeStore, "latest" | "refusedConfig" | "settle" | "hasHadCatalog">;
  /** What the guard needs to judge an edit of the policy in force. */
  policyServices(): PolicyServices;
  /** Call it once a new version is stored. It takes effect here, and what is held is compared again. */
  followPolicy(): Promise<void>;
  readonly reports: Reports;
  readonly liveOffers: LiveOffers;
  readonly budgets: Budgets;
  /** Sessions are signed with this count, so adding one ends them all. */
  readonly signOuts: { count(): Promise<number>; add(): Promise<void> };
  readonly noticeSettings: Stored<NoticeSettings>;
  /** The latest `check --live` that got an offer. */
  readonly liveCheck: Stored<{ readonly address: string; readonly hasCheckout: boolean }>;
  readonly catalogNames: CatalogNames;
  readonly credentials: Credentials;
  readonly loginThrottle: LoginThrottle;
  readonly refusedSignatures: RefusedSignatures;
  /** How the console describes the platforms' jobs, by kind. */
  readonly platformJobLabels: Readonly<Record<string, string>>;
}

export interface MerchantServices extends Services, MerchantState {
  readonly senders: Senders;
  /** Whether a platform reads the shop's orders, and with no catalog file its products too. */
  readonly isShopSynced: boolean;
}

/** A value that every instance shares. */
interface Stored<T> {
  read(): Promise<T | undefined>;
  update(initial: T, change: (stored: T) => T): Promise<void>;
}

/** A stored format. */
export interface NoticeSettings {
  readonly email?: Destination<readonly string[]>;
  readonly webhook?: Destination<string>;
}

interface Destination<To> {
  readonly to: To;
  readonly sentAt?: Instant;
  /** Of the latest message. */
  readonly failure?: { readonly at: Instant; readonly cause: string };
}
