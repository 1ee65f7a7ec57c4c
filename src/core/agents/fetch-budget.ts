import { reachOfHost } from "../../lib/fetch-public.js";
import { type Clock, MINUTE } from "../../lib/time.js";
import { DIRECTORY_PATH } from "../../protocol/agent-url.js";

const FETCHES_A_MINUTE = { total: 300, host: 30 };

/** Spends one fetch and gives 0, or gives the milliseconds until there is one to spend. */
export type FetchBudget = (url: URL) => number;

/** Anyone can name any URL, so this bounds what strangers can make the gateway send. */
export function createFetchBudget(now: Clock): FetchBudget {
  const byHost = new Map<string, number>();
  let total = 0;
  let resetAt = 0;
  return (url) => {
    const at = now();
    if (at >= resetAt) {
      byHost.clear();
      total = 0;
      resetAt = at + MINUTE;
    }
    const host = accountOf(url);
    const spent = byHost.get(host) ?? 0;
    if (total >= FETCHES_A_MINUTE.total || spent >= FETCHES_A_MINUTE.host) return resetAt - at;
    byHost.set(host, spent + 1);
    total += 1;
    return 0;
  };
}

function accountOf(url: URL): string {
  if (reachOfHost(url) === "loopback") return url.host;
  // Made-up paths and ports must not use up the allowance of a host's real directory.
  return url.pathname === DIRECTORY_PATH && !url.port ? url.href : url.hostname;
}
