import { type FetchPublic, reachOfHost } from "../../lib/fetch-public.js";
import { readBounded } from "../../lib/read-body.js";
import { type Clock, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { keyFault, type PublicKey, publicKeyOf } from "../../protocol/signatures/keys.js";
import { DIRECTORY_MEDIA_TYPE } from "../../protocol/signatures/requirements.js";

export const FETCH_TIMEOUT_MS = 3 * SECOND;
const MAX_BYTES = 64 * 1024;
const MAX_KEYS = 32;
const LIFETIME_MS = { least: MINUTE, unstated: 5 * MINUTE, most: HOUR };

/** Thumbprints of the keys whose private halves are printed in RFCs 9421, 8037 and 7517. */
const PUBLISHED_TEST_KEYS = new Set([
  "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
  "ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI",
  "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
  "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
  "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k",
  "NzbLsXh8uDCcd-6MNwXF4W_7noWXFZAfHkxZsRGC9Xs",
]);

export interface Directory {
  readonly keys: readonly PublicKey[];
  /** Why a key was left out, if one was. */
  readonly unfit: string | undefined;
  readonly lifetimeMs: number;
}

export interface FetchFailure {
  /** A phrase to follow "The key directory". */
  readonly cause: string;
  /** Whether waiting may help. If not, the agent has something to put right. */
  readonly passing: boolean;
  readonly retryAfterMs?: number;
}

/** One cause for every network fault, so that a stranger learns nothing of our network or DNS. */
export const UNREACHABLE: FetchFailure = { cause: "could not be reached", passing: true };

/** Never rejects, and gives plain data only: on Workers, other requests may be waiting for it. */
export async function fetchDirectory(
  url: URL,
  options: { fetchPublic: FetchPublic; now: Clock; allowPrivate: boolean },
): Promise<Directory | FetchFailure> {
  try {
    const response = await options.fetchPublic(url.href, {
      allowPrivate: options.allowPrivate,
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
      headers: {
        accept: `${DIRECTORY_MEDIA_TYPE}, application/json;q=0.9, */*;q=0.1`,
        "user-agent": "agent-offers",
      },
    });
    if (response.status !== 200) {
      response.body?.cancel().catch(() => {});
      return statusFailure(response, options.now());
    }
    const bytes = await readBounded(response.body, MAX_BYTES);
    if (!bytes) return { cause: `is larger than ${MAX_BYTES / 1024} KiB`, passing: false };
    const jwks = keysIn(bytes);
    if (!jwks) return { cause: "is not a JSON Web Key Set", passing: false };
    if (jwks.length > MAX_KEYS) return { cause: `has more than ${MAX_KEYS} keys`, passing: false };
    return { ...fitKeys(jwks, url), lifetimeMs: lifetimeOf(response.headers, options.now()) };
  } catch {
    return UNREACHABLE;
  }
}

function statusFailure({ status, headers }: Response, now: Instant): FetchFailure {
  if (status >= 300 && status < 400) {
    return { cause: "answered with a redirect, which is never followed", passing: false };
  }
  const wait = headers.get("retry-after") ?? "";
  return {
    cause: `answered with status ${status}`,
    passing: status >= 500 || status === 408 || status === 429,
    retryAfterMs: (/^\d+$/.test(wait) ? Number(wait) * SECOND : Date.parse(wait) - now) || 0,
  };
}

function keysIn(bytes: Uint8Array): unknown[] | undefined {
  try {
    const document = JSON.parse(new TextDecoder().decode(bytes));
    if (Array.isArray(document.keys)) return document.keys;
    // Shopify has served its one key without a set around it.
    return typeof document.kty === "string" ? [document] : undefined;
  } catch {
    return undefined;
  }
}

/** A key that we cannot use does not spoil the others. */
function fitKeys(jwks: unknown[], url: URL): Pick<Directory, "keys" | "unfit"> {
  const keys: PublicKey[] = [];
  let unfit: string | undefined;
  for (const [index, jwk] of jwks.entries()) {
    const fault = keyFault(jwk);
    const key = fault ? undefined : publicKeyOf(jwk as object);
    const published = key && PUBLISHED_TEST_KEYS.has(key.thumbprint);
    if (key && !(published && reachOfHost(url) === "public")) keys.push(key);
    else unfit ??= `Its key ${index + 1} ${fault ?? "is a published test key"}.`;
  }
  return { keys, unfit };
}

function lifetimeOf(headers: Headers, now: Instant): number {
  const control = headers.get("cache-control") ?? "";
  if (/\bno-(store|cache)\b/i.test(control)) return LIFETIME_MS.least;
  const maxAge = /\bmax-age="?(\d+)/i.exec(control)?.[1];
  const stated = maxAge
    ? (Number(maxAge) - (Number(headers.get("age")) || 0)) * SECOND
    : Date.parse(headers.get("expires") ?? "") - now;
  if (Number.isNaN(stated)) return LIFETIME_MS.unstated;
  return Math.min(Math.max(stated, LIFETIME_MS.least), LIFETIME_MS.most);
}
