import { publicUrl, type StoreConfig } from "../config/store.js";

export interface Address {
  /** The path to route on: as received, without the public prefix. */
  pathOf(url: string): string;
  /** The URL that the agent signed. */
  publicUrlOf(url: string): string;
}

/**
 * Only the path and query of a request are believed. Its host could be another shop's, and a proxy
 * may or may not have stripped the prefix of the configured URL.
 */
export function addressOf(store: StoreConfig): Address {
  const base = publicUrl(store);
  const prefix = base.slice(new URL(base).origin.length);

  function targetOf(url: string): string {
    const target = url.slice(url.indexOf("/", url.indexOf("//") + 2));
    return prefix && target.startsWith(`${prefix}/`) ? target.slice(prefix.length) : target;
  }

  return {
    pathOf: (url) => targetOf(url).split("?", 1)[0] ?? "/",
    publicUrlOf: (url) => base + targetOf(url),
  };
}
