import { type FetchPublic, reachOfHost, urlFault } from "../lib/fetch-public.js";
import { StoreError } from "./client/errors.js";

export interface Network {
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
  /** The origins that the person typed. These alone may be on a private network. */
  readonly named: ReadonlySet<string>;
}

/**
 * The `fetch` for dealing with one store. A directory, a model or the store itself chooses these
 * addresses, so they must be public; only a store on loopback may point to loopback.
 */
export function storeFetch(store: string, { fetch, fetchPublic, named }: Network): typeof fetch {
  const home = new URL(store);
  const allowPrivate = reachOfHost(home) === "loopback";
  return async (input, init = {}) => {
    const url = new URL(String(input));
    if (url.origin === home.origin && named.has(home.origin)) return fetch(url, init);
    const fault = urlFault(url, allowPrivate);
    if (fault) throw new StoreError("unreachable", `${url.origin} ${fault}, so it is not called.`);
    return fetchPublic(url.href, {
      ...init,
      allowPrivate,
      signal: init.signal ?? new AbortController().signal,
    });
  };
}
