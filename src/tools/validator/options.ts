import type { Fetch } from "../../buyer/client/transport.js";
import type { Clock } from "../../lib/time.js";
import type { Secrets } from "./shelf.js";
import type { Identity, Suite } from "./suite.js";
import type { Sleep } from "./visit.js";

/** A service that answers every request with 503. The fixture store depends on it. */
export interface Outage {
  readonly url: string;
  /** Holds its answers back until `end`, so that a case can act while the store waits for one. */
  stall(): { readonly called: Promise<void>; end(): void };
}

export interface Options {
  /** The store's origin, and the path if it lives under one. */
  readonly url: string;
  readonly suite: Suite;
  readonly agent?: Identity;
  readonly otherAgent?: Identity;
  /** Ask about these products, and not about ones found in the catalog. */
  readonly skus?: readonly string[];
  readonly accept?: boolean;
  readonly merchantToken?: string;
  /** Called once the store's currency is known. */
  readonly secrets?: (currency: string) => Secrets;
  /** The longest wait for offers to expire, in milliseconds. */
  readonly wait?: number;
  /** The store is set up as conformance/fixture says. */
  readonly fixture?: boolean;
  readonly outage?: Outage;
  /** For each request, in milliseconds. */
  readonly timeout: number;
  readonly fetch: Fetch;
  readonly now: Clock;
  readonly sleep: Sleep;
  /** Ends the run early. What it opened is still closed. */
  readonly signal?: AbortSignal;
}
