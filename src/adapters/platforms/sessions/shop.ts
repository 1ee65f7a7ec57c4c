import { type Clock, type Instant, MINUTE } from "../../../lib/time.js";
import { ShopRefusal } from "./http.js";
import type { SessionApi, SessionProtocol } from "./session.js";

const DISCOVERY_TTL_MS = 5 * MINUTE;

/** Runs some work against the shop's API, discovering it first if need be. */
export type Shop = <T>(signal: AbortSignal, work: (api: SessionApi) => Promise<T>) => Promise<T>;

export function discoveredShop(protocol: SessionProtocol, now: Clock): Shop {
  // A value and not a promise, because Workers cannot share a pending fetch between requests.
  let known: { api: SessionApi; until: Instant } | undefined;
  return async (signal, work) => {
    if (!known || known.until <= now()) {
      known = { api: await protocol.discover(signal), until: now() + DISCOVERY_TTL_MS };
    }
    try {
      return await work(known.api);
    } catch (error) {
      // The shop may have moved, or changed its version.
      if (!(error instanceof ShopRefusal && error.status === 429)) known = undefined;
      throw error;
    }
  };
}
