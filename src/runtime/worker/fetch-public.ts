import type { StoreConfig } from "../../config/store.js";
import { type FetchPublic, reachOfHost, webFetchPublic } from "../../lib/fetch-public.js";

/** `shop.example` or `shop.co.uk`. Under a suffix that this misses, it is too wide, which is safe. */
const DOMAIN = /[^.]+\.((ac|co|com|ne|net|or|org)\.[a-z]{2}|[^.]+)$/;

function domainOf({ hostname }: URL): string {
  const host = hostname.replace(/\.+$/, "");
  return DOMAIN.exec(host)?.[0] ?? host;
}

/**
 * A Worker on a shop's routes reaches that zone's servers directly, past Cloudflare's firewall.
 * The `global_fetch_strictly_public` flag would stop that, but would also send the shop's own
 * traffic back into the Worker. So a stranger's URL may not lie in the shop's domain.
 */
export function workerFetchPublic(store: StoreConfig): FetchPublic {
  const fetchPublic = webFetchPublic((...args) => fetch(...args));
  const own = domainOf(new URL(store.url));
  return async (text, options) => {
    const url = new URL(text);
    if (reachOfHost(url) === "public" && domainOf(url) === own) {
      throw new Error("The URL is in the shop's own domain.");
    }
    return fetchPublic(text, options);
  };
}
