import { base64url } from "jose";
import type { StoreConfig } from "../../../config/store.js";
import type { Operations } from "../../../core/negotiation/operations.js";
import { LIMITS } from "../../../protocol/constants.js";
import type { ListedProduct } from "../../../protocol/discovery.js";
import { Sku } from "../../../protocol/fields.js";
import { webUrl } from "../shoppers/moves.js";
import { sayUrl } from "./addresses.js";
import type { Turn } from "./haggle.js";
import { tableOf } from "./reader/intent.js";
import { readMessage } from "./reader/read.js";
import { FAREWELL, listPriceText } from "./replies.js";

// A chat at the list price stores nothing: its session id is the SKU.

const PREFIX = "list_";
const SESSION = new RegExp(`^${PREFIX}((?:[\\w-]{4}){0,${LIMITS.skuLength}}(?:[\\w-]{2,3})?)$`);

export function listSession(sku: string): string {
  return PREFIX + base64url.encode(sku);
}

export function isListSession(session: string): boolean {
  return session.startsWith(PREFIX);
}

export async function productOf(
  operations: Operations,
  session: string,
): Promise<ListedProduct | undefined> {
  const encoded = SESSION.exec(session)?.[1] ?? "";
  const sku = Sku.safeParse(new TextDecoder().decode(base64url.decode(encoded)));
  return sku.success ? operations.getProduct(sku.data) : undefined;
}

function pageOf(store: StoreConfig, product: ListedProduct): string {
  return webUrl(product.url) ?? store.url;
}

export function listGreeting(store: StoreConfig, product: ListedProduct): string {
  return listPriceText(product, pageOf(store, product));
}

export function sayAtList(store: StoreConfig, product: ListedProduct, text: string): Turn {
  const { currency, list_price } = product;
  const table = tableOf({
    currency,
    list_total: list_price,
    total: list_price,
    lines: [{ quantity: 1 }],
  });
  const { kind } = readMessage(text, table);
  if (kind === "walk_away") return { message: FAREWELL, closed: true, next: null };
  const message = listGreeting(store, product);
  if (kind === "accept" && product.available) {
    return { message, closed: true, next: null, checkout_url: pageOf(store, product) };
  }
  return { message, closed: false, next: sayUrl(store, listSession(product.sku)) };
}
