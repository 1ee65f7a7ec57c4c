import { z } from "zod";
import { type FetchPublic, reachOfHost, urlFault } from "../../lib/fetch-public.js";
import { jsonIn } from "../../lib/json.js";
import { readBounded } from "../../lib/read-body.js";
import { type Clock, SECOND } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { sayRequired } from "../../protocol/parse.js";
import { Problem } from "../../protocol/problems.js";
import type { Signer } from "../../protocol/signatures/sign.js";
import { ProblemError, StoreError } from "./errors.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export const MAX_RESPONSE_BYTES = 2 * 1024 * 1024;
const MAX_ATTEMPTS = 4;
const MAX_TIMEOUTS = 2;
const MAX_REDIRECTS = 3;
const FIRST_BACKOFF_MS = 200;
const MAX_WAIT_MS = 10 * SECOND;
const RETRIED_STATUSES = new Set([429, 502, 503, 504]);

export interface Transport {
  readonly fetch: Fetch;
  readonly now: Clock;
  /** For each attempt, the body included. */
  readonly timeout: number;
  readonly signal?: AbortSignal;
}

export interface Call {
  readonly url: string;
  /** With a body the call is a POST. Every attempt sends these same bytes. */
  readonly body?: string;
  readonly sign?: Signer;
}

export interface Answer {
  readonly url: string;
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

class Timeout extends Error {}

/** Sends the call until it gets a final answer, or the attempts run out. */
export async function send(transport: Transport, call: Call): Promise<Answer> {
  let timeouts = 0;
  for (let attempt = 1; ; attempt++) {
    const backoff = FIRST_BACKOFF_MS * 2 ** (attempt - 1);
    const outcome = await sendOnce(transport, call);
    if (outcome instanceof StoreError) {
      if (outcome.cause instanceof Timeout) timeouts++;
      if (attempt === MAX_ATTEMPTS || timeouts === MAX_TIMEOUTS) throw outcome;
      await sleep(backoff, transport.signal);
      continue;
    }
    if (attempt === MAX_ATTEMPTS || !isTransient(outcome)) return outcome;
    const wait = retryAfter(outcome, transport.now) ?? backoff;
    if (wait > MAX_WAIT_MS) return outcome;
    await sleep(wait, transport.signal);
  }
}

/** An unsigned GET. Only these follow redirects: a signature is made for one address. */
export async function fetchDocument(transport: Transport, url: string): Promise<Answer> {
  let answer = await send(transport, { url });
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const location = answer.headers.get("location");
    if (answer.status < 300 || answer.status > 399 || location === null) break;
    answer = await send(transport, { url: followLink(answer.url, location) });
  }
  return answer;
}

/** Resolves an address that a store gave. What began on https stays on it. */
export function followLink(from: string, link: string): string {
  const url = URL.canParse(link, from) ? new URL(link, from) : undefined;
  if (url?.protocol === "https:" || url?.protocol === new URL(from).protocol) return url.href;
  throw new StoreError("bad_response", `${from} points to an address that is not https.`);
}

/** The answer's JSON, with the fields that this version does not know: a proof covers them too. */
export function readAnswer<T>(answer: Answer, schema: z.ZodType<T>): T {
  if (answer.status < 200 || answer.status > 299) {
    const problem = problemIn(answer);
    if (problem) throw new ProblemError(problem);
    const fault = isDown(answer) ? "unreachable" : "bad_response";
    throw new StoreError(fault, `${answer.url} answered with status ${answer.status}.`);
  }
  const json = jsonIn(answer.text);
  if (json === undefined)
    throw new StoreError("bad_response", `${answer.url} sent no usable JSON.`);
  const [issue] = schema.safeParse(json, { error: sayRequired }).error?.issues ?? [];
  if (issue === undefined) return json as T;
  const field = z.core.toDotPath(issue.path) || "body";
  throw new StoreError("bad_response", `${answer.url} sent a bad ${field}: ${issue.message}.`);
}

/** Returns a network fault as a value, since it is worth another attempt. */
async function sendOnce(transport: Transport, call: Call): Promise<Answer | StoreError> {
  const { fetch, signal, timeout } = transport;
  const { url, body } = call;
  const method = body === undefined ? "GET" : "POST";
  const headers = new Headers(await call.sign?.({ method, url, body }));
  headers.set("accept", "application/json, */*;q=0.5");
  if (body !== undefined) headers.set("content-type", "application/json");

  const attempt = new AbortController();
  const abort = (): void => attempt.abort(new Timeout(`no answer within ${timeout} ms`));
  const timer = setTimeout(abort, timeout);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    const init = { method, headers, body, redirect: "manual", signal: attempt.signal } as const;
    const response = await fetch(url, init);
    const bytes = await readBounded(response.body, MAX_RESPONSE_BYTES);
    if (bytes === undefined) throw new StoreError("bad_response", `${url} sent more than 2 MiB.`);
    const text = new TextDecoder().decode(bytes);
    return { url, status: response.status, headers: response.headers, text };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof StoreError) throw error;
    const cause = attempt.signal.reason ?? error;
    const message = `${new URL(url).origin} cannot be reached: ${rootCause(cause)}.`;
    return new StoreError("unreachable", message, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause instanceof Error && error.cause.message) || error.message;
}

export function isTransient(answer: Answer): boolean {
  if (RETRIED_STATUSES.has(answer.status)) return true;
  return answer.status === 409 && problemIn(answer)?.code === "in_progress";
}

/** A proxy in front of an honest store answers so too, with a page of its own. */
export function isDown(answer: Answer): boolean {
  return answer.status >= 500 || isTransient(answer);
}

function retryAfter({ headers }: Answer, now: Clock): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const wait = /^\d+$/.test(value) ? Number(value) * SECOND : Date.parse(value) - now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

function problemIn(answer: Answer): Problem | undefined {
  return Problem.safeParse(jsonIn(answer.text)).data;
}

export interface Network {
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
  /** The origins that the person typed. These alone may be on a private network. */
  readonly named: ReadonlySet<string>;
}

/**
 * The `fetch` for dealing with one store. A directory, a model or the store itself chooses these
 * addresses, so they must be public; only a store on loopback may point to loopback.
 */
export function storeFetch(store: string, { fetch, fetchPublic, named }: Network): typeof fetch {
  const home = new URL(store);
  const allowPrivate = reachOfHost(home) === "loopback";
  return async (input, init = {}) => {
    const url = new URL(String(input));
    if (url.origin === home.origin && named.has(home.origin)) return fetch(url, init);
    const fault = urlFault(url, allowPrivate);
    if (fault) throw new StoreError("unreachable", `${url.origin} ${fault}, so it is not called.`);
    return fetchPublic(url.href, {
      ...init,
      allowPrivate,
      signal: init.signal ?? new AbortController().signal,
    });
  };
}
