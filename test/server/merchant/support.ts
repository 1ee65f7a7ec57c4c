import { expect } from "vitest";
import { type Json, read, type Send, type TestStore, TOKEN } from "../../support/gateway.js";

export const REVIEWING = { policy: { review: { min_total: "1000", max_discount: "25%" } } };

/** 100 helmets: 2,500.00 at list, 1,400.00 at cost, and 1,875.00 at the review's limit. */
export const HELMETS = { items: [{ sku: "HELMET", quantity: 100 }] };

export const idOf = (offer: Json): string => offer.offer_id.split("_")[1];

/** Spends every counter, and returns the last offer. */
export async function haggle(store: TestStore, lastBid = "2000.00", request: object = HELMETS) {
  let offer = await store.offer(request);
  for (const total of ["1.00", "2.00", lastBid])
    offer = (await store.counter(offer, { total })).body;
  return offer;
}

/** Accepts, checks out and pays. */
export async function buy(store: TestStore, offer: Json, order = "order-1", how?: Send) {
  const handoff = (await store.accept(offer, {}, how)).body;
  const hold = await store.redeem(handoff, { order_id: order, currency: offer.currency });
  expect((await store.merchant(`/redemptions/${hold.body.redemption_id}/confirm`)).status).toBe(
    200,
  );
  return handoff;
}

export const ask = (store: TestStore, path: string) => store.merchant(path, undefined, "GET");

/** A browser without the browser: it keeps cookies, and follows no redirect. */
export function visitor(store: Pick<TestStore, "url" | "fetch">) {
  const cookies = new Map<string, string>();

  async function send(path: string, init: RequestInit = {}) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const url = path.startsWith("http") ? path : `${store.url}/agent-offers/console${path}`;
    const response = await store.fetch(url, {
      ...init,
      redirect: "manual",
      headers: { cookie, ...init.headers },
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name = "", value = ""] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
      cookies.set(name, value);
    }
    return read(response);
  }

  const post = (path: string, fields: Record<string, string> = {}, headers = {}) =>
    send(path, { method: "POST", body: new URLSearchParams(fields).toString(), headers });
  const csrf = async () =>
    /name="csrf" value="([^"]+)"/.exec((await send("/agents")).text)?.[1] ?? "";
  return {
    cookies,
    get: send,
    post,
    csrf,
    signIn: (token = TOKEN) => post("/sign-in", { token }),
    submit: async (path: string, fields = {}) => post(path, { ...fields, csrf: await csrf() }),
  };
}

export async function signedIn(store: Pick<TestStore, "url" | "fetch">) {
  const merchant = visitor(store);
  expect((await merchant.signIn()).status).toBe(303);
  return merchant;
}
