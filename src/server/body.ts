import type { Context } from "hono";
import { isTooDeep, MAX_DEPTH } from "../lib/json.js";
import { readBounded } from "../lib/read-body.js";
import { LIMITS } from "../protocol/constants.js";
import { invalidMessage } from "../protocol/parse.js";
import { ok, type Result, refuse } from "../protocol/problems.js";

const NO_BODY = new Uint8Array();
const decoder = new TextDecoder("utf-8", { fatal: true });

/** The bytes as sent. A declared length over the limit is refused before any are read. */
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
