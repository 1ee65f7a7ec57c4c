import QuickLRU from "quick-lru";
import { FairPool } from "../../lib/fair-pool.js";
import {
  type FetchPublic,
  reachOfHost,
  UnknownHostError,
  urlFault,
} from "../../lib/fetch-public.js";
import { readBounded } from "../../lib/read-body.js";
import { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { waitAtMost, withTimeout } from "../../lib/timeout.js";
import { identityAt } from "../../protocol/agent-url.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { DIRECTORY_MEDIA_TYPE } from "../../protocol/signature-requirements.js";
import { invalid } from "../../protocol/signatures/headers.js";
import { findKey, keyFault, type PublicKey, publicKeyOf } from "../../protocol/signatures/keys.js";
import { domainOf, FetchAllowance } from "./fetch-allowance.js";

const MAX_STALE_MS = DAY;
const UNKNOWN_KEY_COOLDOWN_MS = MINUTE;
const BACKOFF_MS = { first: SECOND, most: 5 * MINUTE };
const CACHE_SIZE = 1000;
/**
 * How many requests may wait for strangers' directories, which also bounds the fetches under way. It
 * is half of what load shedding admits, so slow directories leave room for agents whose keys are held.
 */
export const MAX_WAITING = 256;
const FETCH_TIMEOUT_MS = 3 * SECOND;
const MAX_BYTES = 64 * 1024;
const MAX_KEYS = 32;
const LIFETIME_MS = { least: MINUTE, unstated: 5 * MINUTE, most: HOUR };

const HOW_TO_PUBLISH =
  "Serve your public keys as a JWK Set at a public https URL, with status 200, and name that URL in " +
  "Signature-Agent. Or ask the store to list your keys.";
const HOW_TO_TRY_LOCALLY = "A store on this machine can set identity.allow_private_hosts instead.";

/** Thumbprints of the keys whose private halves are printed in RFCs 9421, 8037 and 7517. */
const PUBLISHED_TEST_KEYS = new Set([
  "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
  "ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI",
  "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
  "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
  "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k",
  "NzbLsXh8uDCcd-6MNwXF4W_7noWXFZAfHkxZsRGC9Xs",
]);

interface KeyQuery {
  /** The URL of its directory, with any query. */
  readonly agent: string;
  readonly keyid: string;
  /** The merchant named this agent, so no flood of strangers may delay or evict it. */
  readonly listed: boolean;
  readonly allowPrivate: boolean;
}

/** Agents' key directories, fetched on demand. It holds no configuration, so it outlives a reload. */
export interface Directories {
  key(query: KeyQuery): Promise<Result<PublicKey>>;
}

interface Directory {
  readonly keys: readonly PublicKey[];
  /** Why a key was left out, if one was. */
  readonly skippedKey: string | undefined;
  readonly lifetimeMs: number;
}

interface FetchFailure {
  /** A phrase to follow "The key directory". */
  readonly cause: string;
  /** Whether waiting may help. If not, the agent has something to put right. */
  readonly isTemporary: boolean;
  readonly retryAfterMs?: number;
  readonly isUnknownHost?: boolean;
}

/** One cause for every network fault, so that a stranger learns nothing of our network or DNS. */
const UNREACHABLE: FetchFailure = { cause: "could not be reached", isTemporary: true };
const DISPLACED: FetchFailure = {
  cause: "had not answered when the store needed room",
  isTemporary: true,
};

interface Entry {
  cached?: Directory & { readonly fetchedAt: Instant };
  /** How the latest fetch failed, if it did. */
  failure?: FetchFailure & { readonly backoffMs: number; readonly retryAt: Instant };
  /** Until then, an unknown keyid is no reason to fetch a fresh directory again. */
  cooldownUntil?: Instant;
  pending?: { readonly done: Promise<void>; readonly deadline: Instant };
}

export function createDirectories(options: { fetchPublic: FetchPublic; now: Clock }): Directories {
  const { now } = options;
  // Listed agents, directories that have answered and new URLs are kept apart, so that a flood of
  // made-up URLs can evict and delay only other made-up URLs.
  const cache = (): QuickLRU<string, Entry> => new QuickLRU({ maxSize: CACHE_SIZE });
  const caches = { listed: cache(), reachable: cache(), unverified: cache() };
  const allowances = { reachable: new FetchAllowance(), unverified: new FetchAllowance() };
  const pools = { listed: new FairPool(Infinity), unlisted: new FairPool(MAX_WAITING) };

  /** Gives undefined if the request has to make room for a newer one. */
  function inPool<T>(
    query: KeyQuery,
    task: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    return pools[query.listed ? "listed" : "unlisted"].run(domainOf(new URL(query.agent)), task);
  }

  /** Starts a fetch, or says why not. */
  function startFetch(entry: Entry, query: KeyQuery): Refusal | undefined {
    const { agent, listed, allowPrivate } = query;
    const url = new URL(agent);
    const fault = urlFault(url, allowPrivate);
    if (fault) {
      const locally = reachOfHost(url) === "loopback" ? ` ${HOW_TO_TRY_LOCALLY}` : "";
      return invalid(
        `${nameOf(agent)} ${fault}, so it is not fetched. ${HOW_TO_PUBLISH}${locally}`,
      );
    }
    const allowance = allowances[entry.cached ? "reachable" : "unverified"];
    const wait = listed ? 0 : allowance.take(now(), url);
    if (wait > 0) {
      return unavailable("The store has fetched too many key directories from this site.", wait);
    }

    const id = cacheKey(query);
    if (!entry.cached) caches[listed ? "listed" : "unverified"].set(id, entry);
    const fetched = inPool(query, (signal) =>
      withTimeout(FETCH_TIMEOUT_MS, () =>
        fetchDirectory(url, { ...options, allowPrivate, signal }),
      ).catch(() => UNREACHABLE),
    );
    const done = fetched.then((outcome = DISPLACED) => {
      if ("cause" in outcome && outcome.isUnknownHost && !listed) allowance.giveBack(now(), url);
      if (entry.pending?.done !== done) return;
      record(entry, outcome, now());
      if (listed || !entry.cached) return;
      caches.unverified.delete(id);
      caches.reachable.set(id, entry);
    });
    entry.pending = { done, deadline: now() + FETCH_TIMEOUT_MS };
    return undefined;
  }

  return {
    async key(query): Promise<Result<PublicKey>> {
      const id = cacheKey(query);
      const entry: Entry =
        (query.listed
          ? caches.listed.get(id)
          : (caches.reachable.get(id) ?? caches.unverified.get(id))) ?? {};
      const at = now();
      const key = cachedKey(entry, query.keyid, at);
      const fresh = entry.cached && at < entry.cached.fetchedAt + entry.cached.lifetimeMs;
      if (key && fresh) return ok(key);

      if (entry.pending && at < entry.pending.deadline) {
        // While a directory is down, only the request that tries it again waits.
        if (key && entry.failure) return ok(key);
        const hasWaited = await inPool(query, () => awaitFetch(entry, now).then(() => true));
        if (!hasWaited && !key) return unavailable("The store is busy.", SECOND);
      } else {
        const nextFetchAt = Math.max(
          entry.failure?.retryAt ?? 0,
          (fresh && entry.cooldownUntil) || 0,
        );
        if (at < nextFetchAt) return keyOrRefusal(entry, query, at);
        const refusal = startFetch(entry, query);
        if (refusal) return key ? ok(key) : refusal;
        if (fresh) entry.cooldownUntil = at + UNKNOWN_KEY_COOLDOWN_MS;
        await awaitFetch(entry, now);
      }
      return keyOrRefusal(entry, query, now());
    },
  };
}

/** What was fetched from loopback is forgotten when a reload closes loopback. */
function cacheKey({ agent, allowPrivate }: KeyQuery): string {
  return allowPrivate ? `private ${agent}` : agent;
}

function cachedKey({ cached }: Entry, keyid: string, at: Instant): PublicKey | undefined {
  return cached && at < cached.fetchedAt + MAX_STALE_MS ? findKey(cached.keys, keyid) : undefined;
}

/** A directory replaces the keys that were cached, removals included. A failure leaves them. */
function record(entry: Entry, outcome: Directory | FetchFailure, at: Instant): void {
  entry.pending = undefined;
  if ("keys" in outcome) {
    entry.cached = { ...outcome, fetchedAt: at };
    entry.failure = undefined;
    return;
  }
  // Being displaced is not the directory's fault, so a flood cannot lengthen its wait.
  const doubled =
    entry.failure && outcome !== DISPLACED ? entry.failure.backoffMs * 2 : BACKOFF_MS.first;
  const backoffMs = Math.min(Math.max(doubled, outcome.retryAfterMs ?? 0), BACKOFF_MS.most);
  entry.failure = { ...outcome, backoffMs, retryAt: at + backoffMs };
}

/**
 * Waits for the pending fetch under a timer of this request's own. On Workers a fetch dies with
 * the request that began it, and would otherwise leave the others waiting for ever.
 */
async function awaitFetch(entry: Entry, now: Clock): Promise<void> {
  const { pending } = entry;
  if (pending) await waitAtMost(FETCH_TIMEOUT_MS, pending.done);
  if (pending && entry.pending === pending) record(entry, UNREACHABLE, now());
}

function keyOrRefusal(entry: Entry, { agent, keyid }: KeyQuery, at: Instant): Result<PublicKey> {
  const key = cachedKey(entry, keyid, at);
  if (key) return ok(key);
  const { cached, failure } = entry;
  const directory = nameOf(agent);
  if (failure?.isTemporary) {
    const advice = failure.cause === UNREACHABLE.cause ? ` If that lasts: ${HOW_TO_PUBLISH}` : "";
    return unavailable(`${directory} ${failure.cause}.`, failure.retryAt - at, advice);
  }
  if (failure) return invalid(`${directory} ${failure.cause}. ${HOW_TO_PUBLISH}`);
  if (!cached) return unavailable(`${directory} ${UNREACHABLE.cause}.`, SECOND);
  const advice = cached.skippedKey ?? "Publish the key there, and give its thumbprint as keyid.";
  return invalid(`${directory} has no key with this keyid. ${advice}`);
}

/** Without the query, which may hold a secret, since refusals are shown in the console. */
function nameOf(directory: string): string {
  return `The key directory ${identityAt(directory)}`;
}

function unavailable(cause: string, waitMs: number, advice = ""): Refusal {
  const retry_after = Math.max(1, Math.ceil(waitMs / SECOND));
  return refuse("identity_unavailable", `${cause} Try again later.${advice}`, { retry_after });
}

/** Never rejects, and gives plain data only: on Workers, other requests may be waiting for it. */
async function fetchDirectory(
  url: URL,
  options: { fetchPublic: FetchPublic; now: Clock; allowPrivate: boolean; signal: AbortSignal },
): Promise<Directory | FetchFailure> {
  try {
    const response = await options.fetchPublic(url.href, {
      allowPrivate: options.allowPrivate,
      signal: options.signal,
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
    if (!bytes) return { cause: `is larger than ${MAX_BYTES / 1024} KiB`, isTemporary: false };
    const jwks = keysIn(bytes);
    if (!jwks) return { cause: "is not a JSON Web Key Set", isTemporary: false };
    if (jwks.length > MAX_KEYS)
      return { cause: `has more than ${MAX_KEYS} keys`, isTemporary: false };
    return { ...usableKeys(jwks, url), lifetimeMs: lifetimeOf(response.headers, options.now()) };
  } catch (error) {
    return { ...UNREACHABLE, isUnknownHost: error instanceof UnknownHostError };
  }
}

function statusFailure({ status, headers }: Response, now: Instant): FetchFailure {
  if (status >= 300 && status < 400) {
    return { cause: "answered with a redirect, which is never followed", isTemporary: false };
  }
  const wait = headers.get("retry-after") ?? "";
  return {
    cause: `answered with status ${status}`,
    isTemporary: status >= 500 || status === 408 || status === 429,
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
function usableKeys(jwks: unknown[], url: URL): Pick<Directory, "keys" | "skippedKey"> {
  const keys: PublicKey[] = [];
  let skippedKey: string | undefined;
  for (const [index, jwk] of jwks.entries()) {
    const fault = keyFault(jwk);
    const key = fault ? undefined : publicKeyOf(jwk as object);
    const published = key && PUBLISHED_TEST_KEYS.has(key.thumbprint);
    if (key && !(published && reachOfHost(url) === "public")) keys.push(key);
    else skippedKey ??= `Its key ${index + 1} ${fault ?? "is a published test key"}.`;
  }
  return { keys, skippedKey };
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
