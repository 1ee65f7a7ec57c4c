import { MAX_RESPONSE_BYTES, rootCause, type Transport } from "../../buyer/client/transport.js";
import { jsonIn } from "../../lib/json.js";
import { readBounded } from "../../lib/read-body.js";
import { SECOND } from "../../lib/time.js";
import { type Reply, Silence } from "./exchange.js";
import type { Outgoing } from "./signatures.js";

export type HttpReply = Reply & Required<Pick<Reply, "status" | "headers">>;

/** One request, sent once, with a bounded wait and answer. It follows no redirect. */
export async function transmit(
  { fetch, timeout }: Transport,
  { method, url, body }: Outgoing,
  headers: Record<string, string>,
): Promise<HttpReply> {
  const signal = AbortSignal.timeout(timeout);
  try {
    const response = await fetch(url, { method, body, headers, redirect: "manual", signal });
    const bytes = await readBounded(response.body, MAX_RESPONSE_BYTES);
    if (!bytes) throw new Error("its answer is over 2 MiB");
    const text = new TextDecoder().decode(bytes);
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: jsonIn(text),
      text,
      replayed: response.headers.get("idempotent-replayed") === "true",
    };
  } catch (error) {
    const why = signal.aborted ? `none came within ${timeout / SECOND} s` : rootCause(error);
    throw new Silence(`an answer from ${new URL(url).origin}: ${why}`);
  }
}
