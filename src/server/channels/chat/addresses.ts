import { publicUrl, type StoreConfig } from "../../../config/store.js";

/** The routes of negotiate.v1. They lie outside the gateway's own prefix. */
export const CHAT_PATHS = {
  descriptor: "/negotiate.json",
  wellKnown: "/.well-known/negotiate.json",
  catalog: "/api/store/catalog",
  start: "/api/store/chat/start",
  sessions: "/api/store/chat",
} as const;

/** A template: the client replaces the part in braces, so the braces must not be percent-encoded. */
export function sayUrl(store: StoreConfig, session: string, turn?: number): string {
  const at = turn === undefined ? "" : `turn=${turn}&`;
  return `${historyUrl(store, session)}/say?${at}message={url_encoded_message}`;
}

export function historyUrl(store: StoreConfig, session: string): string {
  return `${publicUrl(store)}${CHAT_PATHS.sessions}/${session}`;
}

export function startUrl(store: StoreConfig, encodedSku: string): string {
  return `${publicUrl(store)}${CHAT_PATHS.start}?product_id=${encodedSku}`;
}
