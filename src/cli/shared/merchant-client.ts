// How a command talks to a running gateway's merchant API.

import { Option } from "commander";
import type { z } from "zod";
import type { Config } from "../../config/schema.js";
import { publicUrl } from "../../config/store.js";
import { BaseUrl, isConfidential } from "../../config/values.js";
import { rootCause, SetupError } from "../../lib/errors.js";
import { readBoundedText } from "../../lib/read-body.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { PATHS } from "../../protocol/constants.js";
import { Problem } from "../../protocol/problems.js";
import { readConfigFile } from "../../runtime/node/input-file.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { tokenFromEnv } from "./options.js";

const MAX_ATTEMPTS = 6;
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;
const TIMEOUT_MS = 2 * MINUTE;
const MAX_ANSWER_BYTES = 1024 * 1024;

export interface Connection {
  /** The gateway's base URL. */
  readonly url: string;
  readonly token: string;
  readonly fetch: typeof fetch;
  /** Defaults to 1 MiB. */
  readonly maxAnswerBytes?: number;
  /** Called before each new attempt. */
  wait(milliseconds: number, cause: string): Promise<void>;
}

export interface GatewayOptions {
  readonly config: string;
  readonly url?: string;
}

/** The gateway answered, and trying again would not help. An earlier attempt's answer may be lost. */
export class RefusedCall extends SetupError {
  readonly attempts: number;

  constructor(message: string, attempts: number) {
    super(message);
    this.attempts = attempts;
  }
}

export function urlOption(): Option {
  return new Option("--url <gateway>", "the gateway's address (default: the configuration's)");
}

/** The gateway at `--url`, or else the one in the configuration, which is read only if needed. */
export async function connectToGateway(
  options: GatewayOptions,
  config?: Config,
): Promise<Connection> {
  const given = options.url ?? publicUrl((config ?? (await readForAddress(options.config))).store);
  const address = BaseUrl.safeParse(given);
  if (!address.success) throw new SetupError(`--url ${address.error.issues[0]?.message}`);
  const url = address.data;
  if (!isConfidential(url)) {
    console.error(`Warning: ${url} is not https, so the token and costs travel unencrypted.`);
  }
  const token = tokenFromEnv(TOKEN_VARIABLE);
  if (!token) throw new SetupError(`Set ${TOKEN_VARIABLE} to the gateway's merchant token.`);
  return { url, token, fetch, wait };
}

/** A gateway goes on serving while its file is broken, and may need a command most just then. */
function readForAddress(file: string): Promise<Config> {
  return readConfigFile(file).catch((error) => {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(
      `${error.message}\nTo do without the file, give the gateway's address with --url.`,
    );
  });
}

/**
 * Calls a route that is safe to repeat, again if the call may have been lost. `path` is relative to
 * the merchant API. A refusal is thrown as a SetupError.
 */
export async function callMerchantApi<T>(
  connection: Connection,
  method: string,
  path: string,
  schema: z.ZodType<T>,
  body?: object,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const answer = await sendOnce(connection, method, path, body);
    const { status, value, failure, retryAfter = 0 } = answer;
    const parsed = schema.safeParse(value);
    if (status >= 200 && status < 300 && parsed.success) return parsed.data;

    const cause = failure ?? Problem.safeParse(value).data?.detail ?? describeStatus(status);
    const mayRetry = status === 0 || status === 408 || status === 429 || status >= 500;
    if (!mayRetry) throw new RefusedCall(`${connection.url}: ${cause}`, attempt);
    if (attempt === MAX_ATTEMPTS) throw new SetupError(`${connection.url}: ${cause}`);
    const pause = Math.max(FIRST_WAIT_MS * 2 ** (attempt - 1), retryAfter * SECOND);
    await connection.wait(Math.min(pause, MAX_WAIT_MS), cause);
  }
}

async function wait(milliseconds: number, cause: string): Promise<void> {
  console.error(`Trying again in ${milliseconds / 1000} s: ${cause}`);
  await sleep(milliseconds);
}

/** Status 0 means that no usable response came, and `failure` says why. */
async function sendOnce(
  { url, token, fetch, maxAnswerBytes = MAX_ANSWER_BYTES }: Connection,
  method: string,
  path: string,
  body: object | undefined,
): Promise<{ status: number; value?: unknown; retryAfter?: number; failure?: string }> {
  try {
    const response = await fetch(`${url}${PATHS.merchant}${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      // A redirect could send the token, costs and floors to another host.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await readBoundedText(response.body, maxAnswerBytes);
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      value: isJson ? JSON.parse(text ?? "") : undefined,
      retryAfter: Number(response.headers.get("retry-after")) || 0,
    };
  } catch (error) {
    return { status: 0, failure: `cannot be reached: ${rootCause(error)}` };
  }
}

function describeStatus(status: number): string {
  return status >= 300 && status < 400
    ? "redirects elsewhere. Give the gateway's own address"
    : `answered ${status}, and not as a gateway does`;
}
