import { base64url } from "jose";
import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { LIMITS } from "../../../protocol/constants.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { Sku } from "../../../protocol/fields.js";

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

/** A chat at the list price stores nothing, so its id holds the SKU, and any currency but the store's. */
const LIST_SESSION = new RegExp(
  `^list_((?:[\\w-]{4}){0,${LIMITS.skuLength}}(?:[\\w-]{2,3})?)(?:\\.([A-Z]{3}))?$`,
);

export function listSession(store: StoreConfig, { sku, currency }: ListedProduct): string {
  return `list_${base64url.encode(sku)}${currency === store.currency ? "" : `.${currency}`}`;
}

export function readListSession(session: string): { sku?: string; currency?: string } {
  const [, encoded = "", currency] = LIST_SESSION.exec(session) ?? [];
  return { sku: Sku.safeParse(new TextDecoder().decode(base64url.decode(encoded))).data, currency };
}
