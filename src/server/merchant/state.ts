import type { Verify } from "../../core/agents/verify-signature.js";
import type { PolicyServices } from "../../core/changes/policy-guard.js";
import type { ChangeStore } from "../../core/changes/policy-versions.js";
import type { Budgets } from "../../core/negotiation/budget.js";
import type { LiveOffers } from "../../core/negotiation/live-offers.js";
import type { Services } from "../../core/negotiation/services.js";
import type { Senders } from "../../core/reporting/notices.js";
import type { Reports } from "../../core/reporting/reports.js";
import type { Clock, Instant } from "../../lib/time.js";
import type { LoginThrottle } from "./auth.js";
import type { CatalogNames } from "./catalog-names.js";
import type { Credentials } from "./credentials.js";

const MAX_CAUSES = 50;
const MAX_DETAIL_LENGTH = 300;
/** The words of a refusal that differ from one request to the next: quotes, addresses and numbers. */
const VARYING_WORDS = /"[^"]*"|\S*[/\d]\S*/g;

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

export type MerchantServices = Services & MerchantState & { readonly senders: Senders };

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

interface RefusalCause {
  /** A problem's code, or `signature_weak`. */
  readonly code: string;
  /** What the latest such agent was told. */
  readonly detail: string;
  readonly count: number;
  readonly lastAt: Instant;
}

/**
 * Counts refused signatures by cause, for the health page. The counts are in bounded memory, so
 * that a stranger cannot cause a write to the database.
 */
export class RefusedSignatures {
  readonly #causes = new Map<string, RefusalCause>();
  readonly #now: Clock;
  readonly since: Instant;

  constructor(now: Clock) {
    this.#now = now;
    this.since = now();
  }

  /** The same verifier, with its refusals and weak signatures counted. */
  watch(verify: Verify): Verify {
    return async (request) => {
      const result = await verify(request);
      if (!result.ok) this.note(result.problem);
      else if (result.value.strength === "weak")
        this.note({ code: "signature_weak", detail: result.value.shortfall });
      return result;
    };
  }

  note({ code, detail: whole }: Pick<RefusalCause, "code" | "detail">): void {
    const causes = this.#causes;
    let detail = whole.slice(0, MAX_DETAIL_LENGTH);
    let key = `${code} ${detail.replace(VARYING_WORDS, "")}`;
    if (!causes.has(key) && causes.size >= MAX_CAUSES) [key, detail] = [code, "Other causes."];
    const count = (causes.get(key)?.count ?? 0) + 1;
    causes.set(key, { code, detail, count, lastAt: this.#now() });
  }

  /** The most frequent first. */
  causes(): RefusalCause[] {
    return [...this.#causes.values()].sort((a, b) => b.count - a.count);
  }
}
