// HTTP to a store: retries, redirects, limits on time and size, and which addresses may be called.
import { z } from "zod";
import { rootCause } from "../../lib/errors.js";
import { type FetchPublic, isLoopback, urlFault } from "../../lib/fetch-public.js";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import { type Clock, SECOND } from "../../lib/time.js";
import { sleep, withTimeout } from "../../lib/timeout.js";
import { sayRequired } from "../../protocol/parse.js";
import { Problem } from "../../protocol/problems.js";
import type { Signer } from "../../protocol/signatures/sign.js";
import { ProblemError, StoreError } from "./errors.js";

export const MAX_RESPONSE_BYTES = 2 * 1024 * 1024;
const MAX_ATTEMPTS = 4;
const MAX_TIMEOUTS = 2;
const MAX_REDIRECTS = 3;
const FIRST_BACKOFF_MS = 200;
const MAX_WAIT_MS = 10 * SECOND;
const RETRIED_STATUSES = new Set([429, 502, 503, 504]);

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Transport {
  readonly fetch: Fetch;
  readonly now: Clock;
  /** Milliseconds for each attempt, including the time to read the body. */
  readonly timeout: number;
  readonly signal?: AbortSignal;
}

interface StoreRequest {
  readonly url: string;
  /** With a body the request is a POST. Every attempt sends these same bytes. */
  readonly body?: string;
  readonly sign?: Signer;
}

export interface StoreResponse {
  readonly url: string;
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

class AttemptTimeout extends Error {}

/** Sends the request until it gets a final response, or the attempts run out. */
export async function send(transport: Transport, request: StoreRequest): Promise<StoreResponse> {
  let timeouts = 0;
  for (let attempt = 1; ; attempt++) {
    let wait = FIRST_BACKOFF_MS * 2 ** (attempt - 1);
    const result = await sendOnce(transport, request);
    if (result instanceof StoreError) {
      if (result.cause instanceof AttemptTimeout) timeouts++;
      if (attempt === MAX_ATTEMPTS || timeouts === MAX_TIMEOUTS) throw result;
    } else {
      wait = retryAfter(result, transport.now) ?? wait;
      if (attempt === MAX_ATTEMPTS || !isTransient(result) || wait > MAX_WAIT_MS) return result;
    }
    await sleep(wait, transport.signal);
  }
}

/** An unsigned GET. Only these follow redirects, because a signature is valid for one address. */
export async function fetchDocument(transport: Transport, url: string): Promise<StoreResponse> {
  let response = await send(transport, { url });
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const location = response.headers.get("location");
    if (response.status < 300 || response.status > 399 || location === null) break;
    response = await send(transport, { url: resolveLink(response.url, location) });
  }
  return response;
}

/** Resolves an address that a store gave. A link from https must lead to https. */
export function resolveLink(from: string, link: string): string {
  const url = URL.canParse(link, from) ? new URL(link, from) : undefined;
  if (url?.protocol === "https:" || url?.protocol === new URL(from).protocol) return url.href;
  throw new StoreError("bad_response", `${from} points to an address that is not https.`);
}

/** The response's JSON. Fields that the schema lacks are kept, since a proof covers them. */
export function parseResponse<T>(response: StoreResponse, schema: z.ZodType<T>): T {
  const { url, status, text } = response;
  if (status < 200 || status > 299) {
    const problem = problemIn(response);
    if (problem) throw new ProblemError(problem);
    const code = isDown(response) ? "unreachable" : "bad_response";
    throw new StoreError(code, `${url} answered with status ${status}.`);
  }
  const json = jsonIn(text);
  if (json === undefined) throw new StoreError("bad_response", `${url} sent no usable JSON.`);
  const [issue] = schema.safeParse(json, { error: sayRequired }).error?.issues ?? [];
  if (issue === undefined) return json as T;
  const field = z.core.toDotPath(issue.path) || "body";
  throw new StoreError("bad_response", `${url} sent a bad ${field}: ${issue.message}.`);
}

export function isTransient(response: StoreResponse): boolean {
  if (RETRIED_STATUSES.has(response.status)) return true;
  return response.status === 409 && problemIn(response)?.code === "in_progress";
}

/** These statuses may come from a proxy in front of the store, so they are not held against it. */
export function isDown(response: StoreResponse): boolean {
  return response.status >= 500 || isTransient(response);
}

export interface Network {
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
  /** The origins that the person typed. Only these may be on a private network. */
  readonly named: ReadonlySet<string>;
}

/**
 * The `fetch` for dealing with one store. A directory, a model or the store itself chooses these
 * addresses, so they must be public. Only a store on loopback may point to loopback.
 */
export function storeFetch(store: string, { fetch, fetchPublic, named }: Network): typeof fetch {
  const home = new URL(store);
  const allowPrivate = isLoopback(home);
  return async (input, init = {}) => {
    const url = new URL(String(input));
    if (url.origin === home.origin && named.has(home.origin)) return fetch(url, init);
    const fault = urlFault(url, allowPrivate);
    if (fault) throw new StoreError("unreachable", `${url.origin} ${fault}, so it is not called.`);
    const signal = init.signal ?? new AbortController().signal;
    return fetchPublic(url.href, { ...init, allowPrivate, signal });
  };
}

/** Returns a network failure instead of throwing it, since it is worth another attempt. */
async function sendOnce(
  { fetch, signal, timeout }: Transport,
  { url, body, sign }: StoreRequest,
): Promise<StoreResponse | StoreError> {
  const method = body === undefined ? "GET" : "POST";
  const headers = new Headers(await sign?.({ method, url, body }));
  headers.set("accept", "application/json, */*;q=0.5");
  if (body !== undefined) headers.set("content-type", "application/json");

  signal?.throwIfAborted();
  let attempt: AbortSignal | undefined;
  try {
    return await withTimeout(timeout, async (expiry) => {
      attempt = signal ? AbortSignal.any([signal, expiry]) : expiry;
      const init = { method, headers, body, redirect: "manual", signal: attempt } as const;
      const response = await fetch(url, init);
      const text = await readBoundedText(response.body, MAX_RESPONSE_BYTES);
      if (text === undefined) throw new StoreError("bad_response", `${url} sent more than 2 MiB.`);
      return { url, status: response.status, headers: response.headers, text };
    });
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof StoreError) throw error;
    const cause = attempt?.aborted ? new AttemptTimeout(`no answer within ${timeout} ms`) : error;
    const message = `${new URL(url).origin} cannot be reached: ${rootCause(cause)}.`;
    return new StoreError("unreachable", message, { cause });
  }
}

function retryAfter({ headers }: StoreResponse, now: Clock): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const wait = /^\d+$/.test(value) ? Number(value) * SECOND : Date.parse(value) - now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function problemIn({ text }: StoreResponse): Problem | undefined {
  return Problem.safeParse(jsonIn(text)).data;
}
