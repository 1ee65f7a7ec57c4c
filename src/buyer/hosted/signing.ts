// Decides where the hosted agent's signature may go, and how much of it a visitor may use.
import type { JWK } from "jose";
import { type Clock, SECOND } from "../../lib/time.js";
import { connect, type StoreClient } from "../client/connect.js";
import { gatewayOf } from "../client/discover.js";
import { StoreError } from "../client/errors.js";
import type { Fetch } from "../client/transport.js";
import { DeclinedError } from "../purchase/errors.js";
import { withinHolds } from "./holding.js";
import type { Holds } from "./holds.js";
import type { Caller, RequestKind } from "./limits.js";

const TIMEOUT_MS = 8 * SECOND;
const MAX_LINES = 50;
/** A gateway also limits the bytes that an agent stores, so a long basket counts for more. */
const LINES_PER_REQUEST = 10;

export interface SigningOptions {
  readonly url: string;
  readonly key: JWK;
  readonly now: Clock;
}

export interface Allowance {
  /** Throws if the visitor may not deal with this store. */
  fetchFor(store: string): Fetch;
  /** Throws if the visitor has had its share. */
  spend(gateway: string, actions: readonly RequestKind[], cost?: number): void;
  readonly holds: Holds;
  /** Whose call is running. */
  caller(): Caller;
}

/** A client that signs as the hosted agent, at this store's own gateway, within the allowance. */
export async function connectVisitor(
  options: SigningOptions,
  allowance: Allowance,
  store: string,
  signal: AbortSignal,
): Promise<StoreClient> {
  const { url: agent, key, now } = options;
  const reading = { fetch: allowance.fetchFor(store), signal, now, timeout: TIMEOUT_MS };
  const client = await connect(store, { ...reading, key, agent });
  const { offer_endpoint: endpoint } = client.discovery;
  // A query or a fragment would swallow the rest of each signed path.
  if (/[?#]/.test(endpoint))
    throw new StoreError("bad_response", "Its offer endpoint has a query.");
  const gateway = gatewayOf(client.discovery);
  if (!isWithin(endpoint, store)) {
    const { discovery } = await connect(gateway, reading);
    const serves = [gateway, discovery.store.url].some((site) => isWithin(store, site));
    if (discovery.offer_endpoint !== endpoint || !serves) {
      const fault = `${gateway} does not say that it serves ${store}. Its store is ${discovery.store.url}`;
      throw new StoreError("bad_response", fault);
    }
  }
  const site = siteOf(new URL(gateway).origin);
  const { counts_unpaid: counted = [] } = client.discovery.identity;
  const dealing = () => ({ ...allowance.caller(), store, gateway: site, counted });
  return withinAllowance(withinHolds(client, allowance.holds, dealing), site, allowance);
}

/** Whether the address is the site itself or a page of it, with or without `www.`. */
function isWithin(address: string, site: string): boolean {
  return siteOf(address).startsWith(siteOf(site));
}

/** One spelling for a site's address. */
function siteOf(address: string): string {
  const { protocol, hostname, port, pathname } = new URL(address);
  const host = hostname.replace(/^www\.|\.+$/g, "");
  return `${protocol}//${host}:${port}${pathname.replace(/\/?$/, "/")}`;
}

function withinAllowance(client: StoreClient, gateway: string, allowance: Allowance): StoreClient {
  const { spend } = allowance;

  function metered<Args extends unknown[], T>(
    action: RequestKind,
    call: (...args: Args) => Promise<T>,
  ): (...args: Args) => Promise<T> {
    return async (...args) => {
      spend(gateway, [action]);
      return call(...args);
    };
  }

  function spendOnLines(actions: readonly RequestKind[], lines: number): void {
    if (lines > MAX_LINES) {
      throw new DeclinedError("invalid_input", `items: must be at most ${MAX_LINES} here.`);
    }
    spend(gateway, actions, Math.ceil(lines / LINES_PER_REQUEST));
  }

  return {
    discovery: client.discovery,
    listProducts: metered("read", client.listProducts),
    getOffer: metered("follow_up", client.getOffer),
    reject: metered("follow_up", client.reject),
    expire: metered("follow_up", client.expire),
    waitForReview: metered("follow_up", client.waitForReview),
    async requestOffer(request) {
      spendOnLines(["open", "bid"], request.items.length);
      return client.requestOffer(request);
    },
    async counter(offer, bid, options) {
      const items = typeof bid === "object" ? bid.items : undefined;
      spendOnLines(["bid"], (items ?? offer.lines).length);
      return client.counter(offer, bid, options);
    },
    accept: metered("follow_up", client.accept),
  };
}
