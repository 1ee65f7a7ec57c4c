import type { LookupAddress } from "node:dns";
import { Resolver, lookup as systemLookup } from "node:dns/promises";
import { reachOfHost } from "../../lib/fetch-public.js";

/** Every address of a host name. */
export type Lookup = (hostname: string, signal: AbortSignal) => Promise<LookupAddress[]>;

/** As other programs on this machine resolve it, the hosts file included. */
export const askSystem: Lookup = (hostname) => systemLookup(hostname, { all: true });

/**
 * Asks the name servers directly. The system's resolver runs two look-ups at a time and cannot be
 * stopped, so a stranger's few slow names would hold up every other, the shop's own included.
 */
export const askNameServers: Lookup = async (hostname, signal) => {
  if (reachOfHost({ hostname }) === "loopback") return askSystem(hostname, signal);
  const resolver = new Resolver({ timeout: 1000, tries: 2 });
  const cancel = (): void => resolver.cancel();
  signal.addEventListener("abort", cancel);
  // Most hosts lack one of the two kinds of address.
  const [v4, v6] = await Promise.all([
    resolver.resolve4(hostname).catch(() => []),
    resolver.resolve6(hostname).catch(() => []),
  ]);
  signal.removeEventListener("abort", cancel);
  return [
    ...v4.map((address) => ({ address, family: 4 })),
    ...v6.map((address) => ({ address, family: 6 })),
  ];
};
