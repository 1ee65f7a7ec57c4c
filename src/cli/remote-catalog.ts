import { z } from "zod";
import { MAX_NOTES } from "../core/catalog/catalog.js";
import { type ImportTarget, LIMIT_FIELDS, type LimitField } from "../core/catalog/catalog-store.js";
import { toWire } from "../core/catalog/wire.js";
import { errorText, SetupError } from "../lib/errors.js";
import { readBounded } from "../lib/read-body.js";
import { MINUTE, SECOND } from "../lib/time.js";
import { PATHS } from "../protocol/constants.js";
import { isCurrency } from "../protocol/money.js";
import { ok, Problem } from "../protocol/problems.js";

const ATTEMPTS = 6;
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;
const TIMEOUT_MS = 2 * MINUTE;
const MAX_ANSWER_BYTES = 1024 * 1024;

const Status = z.object({
  currency: z.string().refine(isCurrency),
  last_import: z.object({ limits: z.array(z.enum(LIMIT_FIELDS)).optional() }).optional(),
});
const Begun = z.object({ import_id: z.string().regex(/^[\w-]+$/) });
const Staged = z.object({ products: z.int() });
const Summary = z.object({
  at: z.iso.datetime().transform(Date.parse),
  source: z.string(),
  products: z.int(),
  added: z.int(),
  changed: z.int(),
  removed: z.int(),
});

export interface Remote {
  /** The gateway's base URL. */
  readonly url: string;
  readonly token: string;
  readonly fetch: typeof fetch;
  /** Called before each new attempt. */
  wait(milliseconds: number, cause: string): Promise<void>;
}

interface RemoteCatalog extends ImportTarget {
  readonly currency: string;
  /** Those of the catalog that it serves now. */
  readonly limits?: readonly LimitField[];
}

/** A running gateway's catalog, through its merchant API. A refusal is thrown as a SetupError. */
export async function remoteCatalog(remote: Remote): Promise<RemoteCatalog> {
  const { currency, last_import } = await call(remote, "GET", "", Status);
  return {
    currency,
    limits: last_import?.limits,
    async begin(source) {
      return (await call(remote, "POST", "/imports", Begun, { source, currency })).import_id;
    },
    async stage(id, batch, products) {
      const body = { products: products.map((product) => toWire(product, currency)) };
      await call(remote, "PUT", `/imports/${id}/batches/${batch}`, Staged, body);
      return ok(undefined);
    },
    async activate(id, { products, limits, notes = [] }) {
      const short = notes.slice(0, MAX_NOTES.count).map((note) => note.slice(0, MAX_NOTES.length));
      const body = { products, limits, notes: short };
      return ok(await call(remote, "POST", `/imports/${id}/activate`, Summary, body));
    },
  };
}

/** Every call is safe to repeat, so one that may have been lost is sent again. */
async function call<T>(
  remote: Remote,
  method: string,
  path: string,
  schema: z.ZodType<T>,
  body?: object,
): Promise<T> {
  const { url } = remote;
  for (let attempt = 1; ; attempt++) {
    const answer = await send(remote, method, path, body);
    const { status, value, retryAfter = 0 } = answer;
    const parsed = schema.safeParse(value);
    if (status >= 200 && status < 300 && parsed.success) return parsed.data;

    const cause = answer.failure ?? Problem.safeParse(value).data?.detail ?? unexpected(status);
    const passing = status === 0 || status === 408 || status === 429 || status >= 500;
    if (!passing || attempt === ATTEMPTS) throw new SetupError(`${url}: ${cause}`);
    const wait = Math.max(FIRST_WAIT_MS * 2 ** (attempt - 1), retryAfter * SECOND);
    await remote.wait(Math.min(wait, MAX_WAIT_MS), cause);
  }
}

async function send(
  { url, token, fetch }: Remote,
  method: string,
  path: string,
  body: object | undefined,
): Promise<{ status: number; value?: unknown; retryAfter?: number; failure?: string }> {
  try {
    const response = await fetch(`${url}${PATHS.merchant}/catalog${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      // Costs and floors go only where the merchant said.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const bytes = await readBounded(response.body, MAX_ANSWER_BYTES);
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      value: isJson ? JSON.parse(new TextDecoder().decode(bytes)) : undefined,
      retryAfter: Number(response.headers.get("retry-after")) || 0,
    };
  } catch (error) {
    const cause = errorText((error as Error).cause ?? error) || errorText(error);
    return { status: 0, failure: `cannot be reached: ${cause}` };
  }
}

function unexpected(status: number): string {
  return status >= 300 && status < 400
    ? "redirects elsewhere. Give the gateway's own address"
    : `answered ${status}, and not as a gateway does`;
}
