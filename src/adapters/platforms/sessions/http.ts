import { z } from "zod";
import { isConfidential } from "../../../config/values.js";
import { jsonIn } from "../../../lib/json.js";
import { readBounded } from "../../../lib/read-body.js";
import { Objection } from "./wire.js";

export const MAX_BODY_BYTES = 2 * 1024 * 1024;

const ErrorBody = z.object({ code: Objection });

/** Either protocol's way to explain a refusal. A proxy's page is neither. */
const Explained = z.union([
  z.object({ code: z.string() }),
  z.object({ messages: z.array(z.unknown()) }),
]);

const GONE = [404, 410];

/** The shop answered, and the answer was no. `status` is the HTTP status, or the nearest to it. */
export class ShopRefusal extends Error {
  readonly status: number;
  readonly code: string | undefined;

  constructor(status: number, code?: string) {
    super(`The shop refused the request (${status}${code ? ` ${code}` : ""}).`);
    this.status = status;
    this.code = code;
  }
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

/** The body, or undefined once it passes the limit. */
export async function readBody(message: Request | Response): Promise<string | undefined> {
  const bytes = await readBounded(message.body, MAX_BODY_BYTES);
  return bytes && new TextDecoder().decode(bytes);
}

export interface Call {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: unknown;
  readonly signal: AbortSignal;
}

/** Follows no redirect, so that a key goes only where discovery said. */
export async function exchange(
  send: typeof fetch,
  { url, headers, body, signal }: Call,
): Promise<{ response: Response; text: string }> {
  const { origin } = new URL(url);
  if (!isConfidential(url)) throw new Error(`The shop names ${origin}, which is not https.`);
  const post = body !== undefined;
  const response = await send(url, {
    method: post ? "POST" : "GET",
    headers: {
      Accept: "application/json",
      "User-Agent": "agent-offers",
      ...(post && { "Content-Type": "application/json" }),
      ...headers,
    },
    body: post ? JSON.stringify(body) : undefined,
    redirect: "manual",
    signal,
  }).catch((cause) => {
    throw new Error(`${origin} ${signal.aborted ? "took too long" : "is unreachable"}.`, { cause });
  });
  const text = await readBody(response);
  if (text === undefined) throw new Error(`The shop's answer is over ${MAX_BODY_BYTES} bytes.`);
  return { response, text };
}

export async function callJson(send: typeof fetch, call: Call): Promise<unknown> {
  const { response, text } = await exchange(send, call);
  const body = jsonIn(text);
  if (response.ok) return body;
  // Taken for a session that is gone, it would leave one open, or its order unrecorded.
  if (GONE.includes(response.status) && !Explained.safeParse(body).success) {
    throw new Error(`The shop's endpoint answered ${response.status}, with no error code.`);
  }
  throw new ShopRefusal(response.status, ErrorBody.safeParse(body).data?.code);
}

/** Its failures are plain errors: a missing discovery document says nothing about a session. */
export async function fetchDiscovery(
  send: typeof fetch,
  url: string,
  signal: AbortSignal,
): Promise<unknown> {
  const { response, text } = await exchange(send, { url, signal });
  if (!response.ok) throw new Error(`${url} answered ${response.status}, not with discovery.`);
  return jsonIn(text);
}

export function under(endpoint: string, ...segments: string[]): string {
  const url = new URL(endpoint);
  url.pathname = [url.pathname.replace(/\/$/, ""), ...segments.map(encodeURIComponent)].join("/");
  return url.href;
}
