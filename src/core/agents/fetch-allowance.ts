// Anyone can name any URL as a key directory, so what strangers can make the gateway send to one site
// is limited. There is no limit for all sites together, because made-up names could use that up.

import { getDomain } from "tldts";
import { reachOfHost } from "../../lib/fetch-public.js";
import { type Limit, type Rate, RateLimiter } from "../../lib/rate-limiter.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import { DIRECTORY_PATH } from "../../protocol/agent-url.js";

const EACH_HOST: Rate = { count: 30, per: MINUTE };
const EACH_DOMAIN: Rate = { count: 60, per: MINUTE };
const MAX_BUCKETS = 5000;

/** The registrable domain, since subdomains are free. All IP addresses count as one domain. */
export function domainOf(url: URL): string {
  if (reachOfHost(url) === "loopback") return url.host;
  // Private suffixes count, so that the tenants of a host such as workers.dev are kept apart.
  return getDomain(url.hostname, { allowPrivateDomains: true }) ?? "";
}

export class FetchAllowance {
  readonly #limiter = new RateLimiter(MAX_BUCKETS);

  /** Counts a fetch, or returns the milliseconds to wait. */
  take(now: Instant, url: URL): number {
    return this.#limiter.take(now, hostLimit(url), ...domainLimit(url));
  }

  /** For a host that does not exist. Nothing was sent, and its domain's real hosts must not pay. */
  giveBack(now: Instant, url: URL): void {
    this.#limiter.charge(now, -1, ...domainLimit(url));
  }
}

/** Made-up paths, ports and queries must not use up the allowance of a host's well-known directory. */
function hostLimit(url: URL): Limit {
  if (reachOfHost(url) === "loopback") return [url.host, EACH_HOST];
  return [isWellKnown(url) ? url.href : url.hostname, EACH_HOST];
}

/** Likewise for a domain. Its main directory has none, so no flood of subdomains can keep that out. */
function domainLimit(url: URL): Limit[] {
  const domain = domainOf(url);
  if (!isWellKnown(url)) return [[`*.${domain}/*`, EACH_DOMAIN]];
  return [domain, `www.${domain}`].includes(url.hostname) ? [] : [[`*.${domain}`, EACH_DOMAIN]];
}

function isWellKnown({ port, pathname, search }: URL): boolean {
  return pathname === DIRECTORY_PATH && !port && !search;
}
