import { getDomain } from "tldts";
import type { StoreConfig } from "../../config/store.js";
import { type FetchPublic, reachOfHost, webFetchPublic } from "../../lib/fetch-public.js";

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
    return fetchPublic(text, options);
  };
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/\.+$/, "");
}
