import { z } from "zod";
import { errorText } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import type { PlatformContext } from "../common/platform.js";
import { AccessDenied, addressHint, credentials } from "./credentials.js";

const API_VERSION = "2026-10";

const MAX_THROTTLED_TRIES = 3;
const MIN_WAIT_MS = 50;
/** A longer wait is left to whoever retries: the agent, or the job queue. */
const MAX_WAIT_MS = 5 * SECOND;

export interface Operation<Data> {
  readonly query: string;
  readonly data: z.ZodType<Data>;
}

/** Runs one operation of the Admin GraphQL API. Throws for any failure, and never names a secret. */
export type Admin = <Data>(
  operation: Operation<Data>,
  variables: object,
  signal: AbortSignal,
) => Promise<Data>;

const Cost = z.object({
  requestedQueryCost: z.number(),
  throttleStatus: z.object({ currentlyAvailable: z.number(), restoreRate: z.number().positive() }),
});

const Answer = z.object({
  data: z.unknown().optional(),
  errors: z
    .array(
      z.object({
        message: z.string(),
        extensions: z.object({ code: z.string().optional() }).optional(),
      }),
    )
    .default([]),
  extensions: z.object({ cost: Cost.optional().catch(undefined) }).optional(),
});
type Answer = z.output<typeof Answer>;

export function adminApi(
  url: string,
  context: Pick<PlatformContext, "secrets" | "fetch" | "now">,
): Admin {
  const { fetch } = context;
  const access = credentials(url, context);

  async function post(body: string, signal: AbortSignal, mayRenew = true): Promise<Response> {
    const token = await access.token(signal);
    const response = await fetch(`${url}/admin/api/${API_VERSION}/graphql.json`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-shopify-access-token": token },
      body,
      // A redirect would carry the token to another host.
      redirect: "manual",
      signal,
    });
    if (response.status !== 401 || !mayRenew || !access.discard(token)) return response;
    await response.body?.cancel();
    return post(body, signal, false);
  }

  // Only a throttled call is repeated. After any other failure a mutation may have taken effect.
  async function exchange(body: string, signal: AbortSignal): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      const outcome = await readOutcome(await post(body, signal));
      if ("data" in outcome) return outcome.data;
      if (tries === MAX_THROTTLED_TRIES || outcome.wait > MAX_WAIT_MS) {
        throw new Error("Shopify is throttling this app.");
      }
      await sleep(Math.max(outcome.wait, MIN_WAIT_MS), signal);
    }
  }

  return async ({ query, data }, variables, signal) => {
    try {
      const parsed = data.safeParse(await exchange(JSON.stringify({ query, variables }), signal));
      if (parsed.success) return parsed.data;
      const place = parsed.error.issues[0]?.path.join(".") || "data";
      throw new Error(`Shopify's answer has no usable ${place}.`);
    } catch (error) {
      const Kind = error instanceof AccessDenied ? AccessDenied : Error;
      throw new Kind(access.redact(errorText(error)));
    }
  };
}

async function readOutcome(response: Response): Promise<{ data: unknown } | { wait: number }> {
  const { status } = response;
  if (!response.ok) {
    await response.body?.cancel();
    if (status === 429)
      return { wait: (Number(response.headers.get("retry-after")) || 1) * SECOND };
    if (status === 401 || status === 403) {
      throw new AccessDenied(`Shopify refused the access token (HTTP ${status}).`);
    }
    throw new Error(`Shopify answered HTTP ${status}.${addressHint(status)}`);
  }
  const { data: answer } = Answer.safeParse(await response.json().catch(() => undefined));
  if (!answer) throw new Error("Shopify's answer is not GraphQL.");
  const [error] = answer.errors;
  if (!error) return { data: answer.data };
  const codes = answer.errors.map(({ extensions }) => extensions?.code);
  if (codes.includes("THROTTLED")) return { wait: timeToRestore(answer) };
  const Kind = codes.includes("ACCESS_DENIED") ? AccessDenied : Error;
  throw new Kind(`Shopify refused the request: ${error.message}`);
}

function timeToRestore({ extensions }: Answer): number {
  if (!extensions?.cost) return SECOND;
  const { requestedQueryCost, throttleStatus } = extensions.cost;
  const missing = requestedQueryCost - throttleStatus.currentlyAvailable;
  return Math.ceil((missing / throttleStatus.restoreRate) * SECOND);
}
