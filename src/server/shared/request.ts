// Reads an incoming request: its address, its body and who signed it.

import type { Context } from "hono";
import type { z } from "zod";
import { publicUrl, type StoreConfig } from "../../config/store.js";
import type { Caller } from "../../core/agents/caller.js";
import type { Verify } from "../../core/agents/verify-signature.js";
import { isTooDeep, MAX_DEPTH } from "../../lib/json.js";
import { readBounded } from "../../lib/read-body.js";
import { LIMITS } from "../../protocol/constants.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";

const NO_BODY = new Uint8Array();
const decoder = new TextDecoder("utf-8", { fatal: true });

/** Reads the body, once and within the limit, and verifies the request's signature. */
export type Identify = (c: Context) => Promise<Result<Identified>>;

interface Identified {
  readonly caller: Caller;
  /** The bytes that the signature was checked against. The request's own body is spent. */
  readonly body: Uint8Array;
}

export function identifyWith(verify: Verify, store: StoreConfig): Identify {
  const { publicUrlOf } = addressOf(store);
  return async (c) => {
    const body = await readBody(c);
    if (!body.ok) return body;
    const { method, url, headers } = c.req.raw;
    const caller = await verify({ method, url: publicUrlOf(url), headers, body: body.value });
    return caller.ok ? ok({ caller: caller.value, body: body.value }) : caller;
  };
}

interface Address {
  /** The path to route on: as received, without the public prefix. */
  pathOf(url: string): string;
  /** The URL that the agent signed. */
  publicUrlOf(url: string): string;
}

/**
 * Trusts only the path and query of a request. Its host could be another shop's, and a proxy may or
 * may not have stripped the prefix of the configured URL.
 */
export function addressOf(store: StoreConfig): Address {
  const base = publicUrl(store);
  const prefix = base.slice(new URL(base).origin.length);

  function targetOf(url: string): string {
    const target = url.slice(url.indexOf("/", url.indexOf("//") + 2));
    return prefix && target.startsWith(`${prefix}/`) ? target.slice(prefix.length) : target;
  }

  return {
    pathOf: (url) => targetOf(url).split("?", 1)[0] ?? "/",
    publicUrlOf: (url) => base + targetOf(url),
  };
}

/**
 * The bytes as sent. A declared length over the limit is refused before any are read. Hono's
 * `bodyLimit` opens a stream for every body, which on Node makes an offer about a fifth slower.
 */
export async function readBody(
  c: Context,
  maxBytes: number = LIMITS.messageBytes,
): Promise<Result<Uint8Array>> {
  if (c.req.method === "GET" || c.req.method === "HEAD") return ok(NO_BODY);
  const declared = c.req.header("transfer-encoding")
    ? Number.NaN
    : Number(c.req.header("content-length"));
  let bytes: Uint8Array | undefined;
  try {
    if (Number.isNaN(declared)) bytes = await readBounded(c.req.raw.body, maxBytes);
    else if (declared <= maxBytes) bytes = new Uint8Array(await c.req.raw.arrayBuffer());
  } catch {
    return invalidMessage([{ field: "body", message: "ended before all of it had arrived" }]);
  }
  if (bytes && bytes.length <= maxBytes) return ok(bytes);
  return refuse("too_large", `The limit is ${maxBytes / 1024} KiB. Send a smaller message.`);
}

export function parseJson(bytes: Uint8Array): Result<unknown> {
  if (isTooDeep(bytes))
    return invalidMessage([{ field: "body", message: `nests deeper than ${MAX_DEPTH} levels` }]);
  try {
    return ok(JSON.parse(decoder.decode(bytes)));
  } catch {
    return invalidMessage([{ field: "body", message: "is not JSON in UTF-8" }]);
  }
}

export async function readJson(c: Context, maxBytes?: number): Promise<Result<unknown>> {
  const body = await readBody(c, maxBytes);
  return body.ok ? parseJson(body.value) : body;
}

/** The JSON body, checked against a schema. */
export async function readJsonAs<T>(
  c: Context,
  schema: z.ZodType<T>,
  maxBytes?: number,
): Promise<Result<T>> {
  const body = await readJson(c, maxBytes);
  return body.ok ? parseInput(schema, body.value) : body;
}
