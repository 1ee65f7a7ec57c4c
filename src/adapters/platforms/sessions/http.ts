// Calls to a shop's ACP or UCP endpoints. No error here quotes the shop's text, which may hold our
// key.

import { z } from "zod";
import { isConfidential } from "../../../config/values.js";
import { jsonIn } from "../../../lib/json.js";
import { readBoundedText } from "../../../lib/read-body.js";
import { ShopCode } from "./session.js";

export const MAX_BODY_BYTES = 2 * 1024 * 1024;

const GONE = [404, 410];

const ErrorBody = z.object({ code: ShopCode });

/** The error bodies of ACP and UCP. A proxy's error page matches neither. */
const ProtocolErrorBody = z.union([
  z.object({ code: z.string() }),
  z.object({ messages: z.array(z.unknown()) }),
]);

/** A call to the shop failed. The message is safe to log. */
export class ShopError extends Error {}

/** The shop answered, and the answer was no. `status` is the HTTP status, or the nearest to it. */
export class ShopRefusal extends ShopError {
  readonly status: number;
  readonly code: string | undefined;

  constructor(status: number, code?: string) {
    super(`The shop refused the request (${status}${code ? ` ${code}` : ""}).`);
    this.status = status;
    this.code = code;
  }
}

interface JsonRequest {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: unknown;
  readonly signal: AbortSignal;
}

/** Calls a REST endpoint. Throws a ShopRefusal if the shop says no. */
export async function callJson(
  send: typeof fetch,
  { url, headers, body, signal }: JsonRequest,
): Promise<unknown> {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  };
  const request = body === undefined ? { headers } : post;
  const { response, text } = await callShop(send, url, { ...request, signal });
  const answer = jsonIn(text);
  if (response.ok) return answer;
  // Taking a proxy's 404 for a session that is gone would leave it open, or its order unrecorded.
  if (GONE.includes(response.status) && !ProtocolErrorBody.safeParse(answer).success) {
    throw new ShopError(`The shop's endpoint answered ${response.status}, with no error code.`);
  }
  throw new ShopRefusal(response.status, ErrorBody.safeParse(answer).data?.code);
}

/** Never throws a ShopRefusal, because a missing discovery document says nothing about a session. */
export async function fetchDiscovery(
  send: typeof fetch,
  url: string,
  signal: AbortSignal,
): Promise<unknown> {
  const { response, text } = await callShop(send, url, { signal });
  if (!response.ok) throw new ShopError(`${url} answered ${response.status}, not with discovery.`);
  return jsonIn(text);
}

/** Insists on https and follows no redirect, so that a key goes only where discovery said. */
export async function callShop(
  send: typeof fetch,
  url: string,
  init: RequestInit & { signal: AbortSignal },
): Promise<{ response: Response; text: string }> {
  const { origin } = new URL(url);
  if (!isConfidential(url)) throw new ShopError(`The shop names ${origin}, which is not https.`);
  const headers = new Headers(init.headers);
  if (!headers.has("Accept")) headers.set("Accept", "application/json");
  headers.set("User-Agent", "agent-offers");
  const response = await send(url, { method: "GET", ...init, headers, redirect: "manual" }).catch(
    (cause) => {
      const failure = init.signal.aborted ? "took too long" : "is unreachable";
      throw new ShopError(`${origin} ${failure}.`, { cause });
    },
  );
  const text = await readBody(response);
  if (text === undefined) throw new ShopError(`The shop's answer is over ${MAX_BODY_BYTES} bytes.`);
  return { response, text };
}

/** The body, or undefined once it passes the limit. */
export function readBody(message: Request | Response): Promise<string | undefined> {
  return readBoundedText(message.body, MAX_BODY_BYTES);
}

/** Undefined in place of a session that the shop does not know. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ShopRefusal && GONE.includes(error.status)) return undefined;
    throw error;
  }
}

export function urlUnder(endpoint: string, ...segments: string[]): string {
  const url = new URL(endpoint);
  url.pathname = [url.pathname.replace(/\/$/, ""), ...segments.map(encodeURIComponent)].join("/");
  return url.href;
}
