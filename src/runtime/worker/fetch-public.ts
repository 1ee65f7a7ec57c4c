import { getDomain } from "tldts";
import type { StoreConfig } from "../../config/store.js";
import {
  type FetchPublic,
  reachOfHost,
  UnknownHostError,
  webFetchPublic,
} from "../../lib/fetch-public.js";

/** Cloudflare answers with this itself when a name does not resolve. */
const ORIGIN_DNS_ERROR = 530;

/**
 * Fetches a stranger's URL, unless it is in the shop's own domain. A Worker on a shop's routes reaches
 * that zone's servers directly, past Cloudflare's firewall. The `global_fetch_strictly_public` flag
 * would stop that, but would also send the shop's own traffic back into the Worker.
 */
export function workerFetchPublic(store: StoreConfig): FetchPublic {
  const fetchPublic = webFetchPublic((...args) => fetch(...args));
  const shopHost = hostOf(new URL(store.url));
  // Private suffixes count, so that a shop on workers.dev does not refuse every agent there.
  const shopDomain = getDomain(shopHost, { allowPrivateDomains: true }) ?? shopHost;
  return async (text, options) => {
    const url = new URL(text);
    if (reachOfHost(url) === "public" && `.${hostOf(url)}`.endsWith(`.${shopDomain}`)) {
      throw new Error("The URL is in the shop's own domain.");
    }
    const response = await fetchPublic(text, options);
    if (response.status !== ORIGIN_DNS_ERROR) return response;
    await response.body?.cancel();
    throw new UnknownHostError(`${url.hostname} does not resolve.`);
  };
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/\.+$/, "");
}
