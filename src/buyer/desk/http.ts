// What the desk and the hosted agent's pages share on the server: headers, bodies and errors.
import type { Context, MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { z } from "zod";
import { jsonIn } from "../../lib/json.js";
import { readBoundedText } from "../../lib/read-body.js";
import { LIMITS } from "../../protocol/constants.js";
import type { FieldFault } from "../../protocol/parse.js";
import { DeclinedError, describeFailure, type StepFailure } from "../purchase/errors.js";

const MAX_FAULTS = 20;
const SELF = ["'self'"];
const NONE = ["'none'"];

/** The answer to a page's POST. Each of `fields` completes a sentence that starts with its label. */
export interface ActionResult {
  readonly error?: StepFailure & { readonly fields?: readonly FieldFault[] };
}

/** What the person typed is wrong, and the page can point to where. */
export class FieldError extends DeclinedError {
  readonly fields: readonly FieldFault[];

  constructor(fields: readonly FieldFault[]) {
    super("invalid_input", fields.map(({ field, message }) => `${field} ${message}.`).join(" "));
    this.fields = fields;
  }
}

export function pageHeaders(): MiddlewareHandler {
  const secure = secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
    referrerPolicy: "same-origin",
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      connectSrc: SELF,
      imgSrc: ["data:"],
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
    },
  });
  return (c, next) => {
    c.header("cache-control", "no-store");
    return secure(c, next);
  };
}

export function asset(
  type: "text/css" | "text/javascript",
  text: string,
): (c: Context) => Response {
  return (c) => c.body(text, 200, { "content-type": `${type}; charset=utf-8` });
}

/** Runs `act` on the request's JSON. An expected failure is answered with status 422. */
export async function answerPost(c: Context, act: (body: unknown) => unknown): Promise<Response> {
  try {
    const result = { ...((await act(await jsonBody(c))) as object | undefined) };
    return c.json(result, "error" in result ? 422 : 200);
  } catch (error) {
    const fields = error instanceof FieldError ? error.fields : undefined;
    return c.json({ error: { ...describeFailure(error), fields } }, 422);
  }
}

export function readFields<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body, { error: inPlainWords });
  if (parsed.success) return parsed.data;
  throw new FieldError(
    parsed.error.issues.slice(0, MAX_FAULTS).map(({ path, message }) => ({
      field: z.core.toDotPath(path) || "The request",
      message,
    })),
  );
}

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined || issue.input === "") return "is required";
  const unit = typeof issue.input === "string" ? " characters" : "";
  if (issue.code === "too_small") return `must be at least ${issue.minimum}${unit}`;
  if (issue.code === "too_big") return `must be at most ${issue.maximum}${unit}`;
  return undefined;
}

async function jsonBody(c: Context): Promise<unknown> {
  const text = await readBoundedText(c.req.raw.body, LIMITS.messageBytes);
  if (text === undefined)
    throw new DeclinedError("invalid_input", "The body is larger than 64 KiB.");
  const body = jsonIn(text);
  if (body === undefined) throw new DeclinedError("invalid_input", "The body is not JSON.");
  return body;
}
