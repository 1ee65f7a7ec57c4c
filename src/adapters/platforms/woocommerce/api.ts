// The client of WooCommerce's REST API and Store API: credentials, throttling, errors and paging.

import { toBase64 } from "@exodus/bytes/base64.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import OAuth from "oauth-1.0a";
import { z } from "zod";
import { descriptionOf } from "../../../core/catalog/product-text.js";
import { errorText, PermanentError, SetupError } from "../../../lib/errors.js";
import { jsonIn } from "../../../lib/json.js";
import { readBoundedText } from "../../../lib/read-body.js";
import { headerSecret, type Secrets, withoutSecrets } from "../../../lib/secrets.js";
import { SECOND } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import type { PlatformServices } from "../common/platform.js";

/**
 * @variable WOOCOMMERCE_CONSUMER_KEY The consumer key of a REST API key with Read/Write access.
 * @variable WOOCOMMERCE_CONSUMER_SECRET That key's consumer secret.
 */
export const SECRETS = ["WOOCOMMERCE_CONSUMER_KEY", "WOOCOMMERCE_CONSUMER_SECRET"] as const;

/** The most that WooCommerce lists at once. */
export const PAGE_SIZE = 100;
/** A page builder can make each product's description 100 KB. */
const MAX_ANSWER_BYTES = 24 * 1024 * 1024;
/** A longer wait is left to whoever retries: the agent, the buyer or the job queue. */
const MAX_WAIT_MS = 5 * SECOND;

export interface Call<Data> {
  /** Under `/wp-json/`, such as `wc/v3/orders`. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | readonly (string | number)[]>>;
  /** Makes it a POST. WordPress takes that for an update too, and some firewalls refuse a PUT. */
  readonly body?: object;
  /** Only the fields that this names are asked for, which spares the shop most of its work. */
  readonly answer: z.ZodType<Data>;
  /** For what a visitor may call. It is sent with these headers, and without the key. */
  readonly asVisitor?: Readonly<Record<string, string>>;
}

/** Throws for any failure, and never names a secret. */
export type Api = <Data>(
  call: Call<Data>,
  signal: AbortSignal,
) => Promise<{ data: Data; headers: Headers }>;

const Reason = z.object({ code: z.string(), message: z.string().transform(descriptionOf) });

export const Problem = z.object({
  code: z.string().regex(/^[\w-]{1,100}$/),
  message: z.string().transform(descriptionOf),
  data: z
    .object({
      params: z.record(z.string(), z.string().transform(descriptionOf)),
      /** By parameter, each reason with a code of its own. */
      details: z
        .record(z.string(), Reason.extend({ additional_errors: z.array(Reason).default([]) }))
        .catch({}),
    })
    .optional()
    .catch(undefined),
});
type Problem = z.output<typeof Problem>;

/** WooCommerce itself said no. Its own words may quote a buyer, so they stay out of the message. */
export class Refused extends Error {
  readonly status: number;
  readonly problem: Problem;

  constructor(status: number, problem: Problem) {
    super(`WooCommerce refused the request (HTTP ${status}, ${problem.code}).`);
    this.status = status;
    this.problem = problem;
  }
}

export function credentials(secrets: Secrets): OAuth.Consumer {
  const [key, secret] = SECRETS.map((name) => headerSecret(secrets, name));
  if (key && secret) return { key, secret };
  throw new SetupError(
    `The woocommerce checkout needs ${SECRETS.join(" and ")}. Make a Read/Write key under WooCommerce, Settings, Advanced, REST API.`,
  );
}

interface Answer {
  readonly status: number;
  readonly headers: Headers;
  /** Undefined if it is not JSON. */
  readonly json: unknown;
}

export function wooApi(
  shopUrl: string,
  { secrets, fetch }: Pick<PlatformServices, "secrets" | "fetch">,
): Api {
  const consumer = credentials(secrets);
  const basic = toBase64(utf8ToBytes(`${consumer.key}:${consumer.secret}`));
  const oauth = new OAuth({
    consumer,
    signature_method: "HMAC-SHA256",
    hash_function: (text, key) => toBase64(hmac(sha256, utf8ToBytes(key), utf8ToBytes(text))),
  });
  // WooCommerce takes the key as a password only over https, and only if the host passes the header
  // on to PHP. Otherwise the address is signed, which keeps the secret out of the host's access log.
  let signsAddress = shopUrl.startsWith("http:");

  async function send(call: Call<unknown>, signs: boolean, signal: AbortSignal): Promise<Answer> {
    const { path, body, asVisitor } = call;
    const method = body ? "POST" : "GET";
    const url = `${shopUrl}/wp-json/${path}`;
    const data = parametersOf(call);
    const signature = signs && !asVisitor && oauth.authorize({ url, method, data: { ...data } });
    const query = new URLSearchParams({ ...data, ...signature } as Record<string, string>);
    const response = await fetch(`${url}?${query}`, {
      method,
      headers: {
        accept: "application/json",
        // Many hosts refuse a request without one, and a Worker sends none.
        "user-agent": "agent-offers",
        ...(body && { "content-type": "application/json" }),
        ...(asVisitor ?? (!signs && { authorization: `Basic ${basic}` })),
      },
      body: body && JSON.stringify(body),
      // A redirect would carry the key to another host.
      redirect: "manual",
      signal,
    });
    const text = await readBoundedText(response.body, MAX_ANSWER_BYTES);
    if (text === undefined) throw new Error(`its answer is larger than ${MAX_ANSWER_BYTES} bytes`);
    const json = jsonIn(response.ok ? text : redact(text));
    return { status: response.status, headers: response.headers, json };
  }

  /** Repeats only a call that was turned away. After any other failure it may have taken effect. */
  async function sendUntilTaken(call: Call<unknown>, signal: AbortSignal): Promise<Answer> {
    const signs = signsAddress;
    const answer = await send(call, signs, signal);
    if (answer.status === 401 && !signs && !call.asVisitor && !isKeySeen(answer)) {
      const signed = await send(call, true, signal);
      signsAddress = signed.status !== 401;
      return signed;
    }
    const wait = (Number(answer.headers.get("retry-after")) || 1) * SECOND;
    if (answer.status !== 429 || wait > MAX_WAIT_MS) return answer;
    await sleep(wait, signal);
    return send(call, signs, signal);
  }

  const redact = (text: string): string =>
    withoutSecrets(text, [consumer.key, consumer.secret, basic]);

  return async (call, signal) => {
    const answer = await sendUntilTaken(call, signal).catch((error: unknown) => {
      // The address is left out, because it may be signed.
      const cause = redact(errorText(error)).replace(/\?\S+/g, "");
      throw new Error(`WooCommerce could not be reached: ${cause}.`);
    });
    if (answer.status >= 300 || answer.json === undefined) throw failureOf(answer);
    const parsed = call.answer.safeParse(answer.json);
    if (parsed.success) return { data: parsed.data, headers: answer.headers };
    const place = parsed.error.issues[0]?.path.join(".") || "data";
    throw new Error(`WooCommerce's answer from ${call.path} has no usable ${place}.`);
  };
}

function parametersOf({ query, answer }: Call<unknown>): Record<string, string> {
  const all = { ...fieldsOf(answer instanceof z.ZodArray ? answer.element : answer), ...query };
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, String(value)]));
}

/** WordPress's parameter that limits an answer to the fields of this schema. */
export function fieldsOf(schema: unknown): { _fields?: string[] } {
  return schema instanceof z.ZodObject ? { _fields: Object.keys(schema.shape) } : {};
}

function isKeySeen({ json }: Answer): boolean {
  return Problem.safeParse(json).data?.code === "woocommerce_rest_authentication_error";
}

function failureOf({ status, headers, json }: Answer): Error {
  if (status === 429) return new Error("WooCommerce is throttling the gateway (HTTP 429).");
  const { data: problem } = Problem.safeParse(json);
  if (problem?.code.startsWith("woocommerce_rest_") && (status === 401 || status === 403)) {
    return new PermanentError(
      `WooCommerce refused the key: ${problem.message} It needs Read/Write permission and an administrator or shop manager as its user, and url must be the Site Address in WordPress's settings.`,
    );
  }
  if (problem?.code === "rest_no_route") {
    return new Error(
      "WordPress answered, but WooCommerce's API is not there. Is the plugin active?",
    );
  }
  if (problem) return new Refused(status, problem);
  return new Error(`The shop answered HTTP ${status} with no JSON.${hintFor(status, headers)}`);
}

function hintFor(status: number, headers: Headers): string {
  const moved = /^https?:\/\/[!-~]{1,200}?(?=\/wp-json\/)/.exec(headers.get("location") ?? "");
  if (moved) return ` It redirects to ${moved[0]}, so make that the url.`;
  if (status === 401 || status === 403)
    return " A firewall, a password or a bot challenge is in front of /wp-json/.";
  return status < 500
    ? " Give the Site Address from WordPress's settings, without /wp-admin, and set Permalinks there to anything but Plain."
    : "";
}

export const Identified = z.looseObject({ id: z.int() });
type Identified = z.output<typeof Identified>;

/** A place in a list that is sorted by id. */
export const Position = z.object({ offset: z.int(), lastId: z.int() });
export type Position = z.output<typeof Position>;

export const START: Position = { offset: 0, lastId: 0 };

/**
 * Reads the next page of a list. WooCommerce pages only by offset, which skips a row when an earlier
 * one is deleted. So a page begins on the last row of the one before, and steps back if that moved.
 */
export async function pageFrom(
  api: Api,
  { path, query }: Pick<Call<unknown>, "path" | "query">,
  { offset, lastId }: Position,
  signal: AbortSignal,
): Promise<{ rows: Identified[]; next?: Position }> {
  const paging = { orderby: "id", order: "asc", per_page: PAGE_SIZE, offset };
  const call = { path, query: { ...query, ...paging }, answer: z.array(Identified) };
  const { data, headers } = await api(call, signal);
  if (offset > 0 && (data[0]?.id ?? Number.POSITIVE_INFINITY) > lastId) {
    return { rows: [], next: { offset: Math.max(0, offset - PAGE_SIZE / 2), lastId } };
  }
  const rows = data.filter(({ id }) => id > lastId);
  const total = Number(headers.get("x-wp-total") ?? Number.POSITIVE_INFINITY);
  if (data.length < PAGE_SIZE || offset + PAGE_SIZE >= total) return { rows };
  return { rows, next: { offset: offset + PAGE_SIZE - 1, lastId: rows.at(-1)?.id ?? lastId } };
}
