import type { Json, TestStore } from "../../support/gateway.js";

/** An answer of the real gateway on its way to the validator. */
export interface Passing {
  /** The last part of the path. */
  verb: string;
  message: Json;
  status: number;
  body: Json;
  replayed: boolean;
  /** The offer in the path, or else the latest. */
  offer: Json;
  now: number;
}

type Change = { status?: number; body: Json } | false | undefined;

/** A `fetch` for the store, whose answers pass through `tamper`. */
export function tampered(store: TestStore, tamper: (passing: Passing) => Change) {
  const offers = new Map<string, Json>();
  let latest: Json;
  return async (url: string, init: RequestInit) => {
    const answer = await store.fetch(url, init);
    const text = await answer.clone().text();
    // An MCP result may come as one server-sent event.
    const json = /^data: (.*)$/m.exec(text)?.[1] ?? text;
    if (!json.startsWith("{")) return answer;
    const body = JSON.parse(json);
    if (body.type === "Offer" && answer.status === 201) {
      offers.set(body.offer_id, body);
      latest = body;
    }
    const parts = new URL(url).pathname.split("/");
    const change = tamper({
      verb: parts.at(-1) ?? "",
      message: answer.ok && init.body ? JSON.parse(String(init.body)) : {},
      status: answer.status,
      body,
      replayed: answer.headers.has("idempotent-replayed"),
      offer: offers.get(parts[3] ?? "") ?? latest,
      now: store.now(),
    });
    if (!change) return answer;
    const { status = answer.status } = change;
    const headers = new Headers(answer.headers);
    headers.set("content-type", status < 400 ? "application/json" : "application/problem+json");
    return new Response(JSON.stringify(change.body), { status, headers });
  };
}
