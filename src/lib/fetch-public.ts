import ipaddr from "ipaddr.js";

/**
 * Fetches a URL that a stranger chose: over https, from a public address, following no redirect.
 * `allowPrivate` admits loopback as well, over http too, and nothing else. Rejects otherwise.
 */
export type FetchPublic = (
  url: string,
  options: Pick<RequestInit, "method" | "headers" | "body"> & {
    allowPrivate: boolean;
    signal: AbortSignal;
  },
) => Promise<Response>;

/** The name has no address that may be dialled, so nothing was sent. */
export class UnknownHostError extends Error {}

export type Reach = "public" | "loopback" | "private";

const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");

/** IPv6 forms that wrap an IPv4 address (mapped, NAT64, 6to4, Teredo) all count as private. */
export function reachOfAddress(text: string): Reach {
  if (!ipaddr.isValid(text)) return "private";
  const address = ipaddr.parse(text);
  const range = address.range();
  if (range === "loopback") return "loopback";
  const routable = address.kind() === "ipv4" || address.match(GLOBAL_UNICAST);
  return range === "unicast" && routable ? "public" : "private";
}

/** As far as the URL shows. The URL parser has already made `0x7f.1` and its kin canonical. */
export function reachOfHost({ hostname }: Pick<URL, "hostname">): Reach {
  const host = hostname.replace(/^\[|\]$|\.+$/g, "");
  if (ipaddr.isValid(host)) return reachOfAddress(host);
  if (/(^|\.)localhost$/.test(host)) return "loopback";
  return /^[^.]*$|\.(local|localdomain|internal|home\.arpa)$/.test(host) ? "private" : "public";
}

/** Whether the URL names this machine. */
export function isLoopback(url: string | URL): boolean {
  return reachOfHost(new URL(url)) === "loopback";
}

/** Why this URL must not be fetched, as a phrase to follow its name. */
export function urlFault(url: URL, allowPrivate: boolean): string | undefined {
  const reach = reachOfHost(url);
  const local = allowPrivate && reach === "loopback";
  if (reach !== "public" && !local) return "is not on a public host";
  if (url.protocol !== "https:" && !(local && url.protocol === "http:")) return "is not https";
  return url.username || url.password ? "holds a user name or password" : undefined;
}

export function fetchableUrl(text: string, allowPrivate: boolean): URL {
  const url = new URL(text);
  const fault = urlFault(url, allowPrivate);
  if (fault) throw new Error(`The URL ${fault}.`);
  return url;
}

/** Checks the URL alone. For Workers, which cannot see the address that a name resolves to. */
export function webFetchPublic(fetch: typeof globalThis.fetch): FetchPublic {
  return async (url, { allowPrivate, ...init }) =>
    fetch(fetchableUrl(url, allowPrivate).href, { ...init, redirect: "manual" });
}
