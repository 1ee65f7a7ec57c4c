import QuickLRU from "quick-lru";
import { type FetchPublic, urlFault } from "../../lib/fetch-public.js";
import { type Clock, DAY, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { invalid } from "../../protocol/signatures/headers.js";
import { findKey, type PublicKey } from "../../protocol/signatures/keys.js";
import { createFetchBudget } from "./fetch-budget.js";
import {
  type Directory,
  FETCH_TIMEOUT_MS,
  type FetchFailure,
  fetchDirectory,
  UNREACHABLE,
} from "./fetch-directory.js";

const MAX_STALE_MS = DAY;
const UNKNOWN_KEY_COOLDOWN_MS = MINUTE;
const BACKOFF_MS = { first: SECOND, most: 5 * MINUTE };
const CACHE_SIZE = 1000;

interface KeyQuery {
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

interface Entry {
  held?: Directory & { readonly fetchedAt: Instant };
  /** How the latest fetch failed, if it did. */
  failure?: FetchFailure & { readonly backoffMs: number; readonly retryAt: Instant };
  /** Until then, an unknown keyid is no reason to fetch a fresh directory again. */
  quietUntil?: Instant;
  pending?: { readonly done: Promise<void>; readonly deadline: Instant };
}

export function createDirectories(options: { fetchPublic: FetchPublic; now: Clock }): Directories {
  const { now } = options;
  // Kept apart, so that made-up URLs evict and starve only each other.
  const cache = (): QuickLRU<string, Entry> => new QuickLRU({ maxSize: CACHE_SIZE });
  const caches = { listed: cache(), answered: cache(), unproven: cache() };
  const budgets = { answered: createFetchBudget(now), unproven: createFetchBudget(now) };

  /** Starts a fetch, or says why not. */
  function start(entry: Entry, query: KeyQuery): Refusal | undefined {
    const { agent, listed, allowPrivate } = query;
    const url = new URL(agent);
    const fault = urlFault(url, allowPrivate);
    if (fault) return invalid(`The key directory ${agent} ${fault}, so it is not fetched.`);
    const wait = listed ? 0 : budgets[entry.held ? "answered" : "unproven"](url);
    if (wait > 0) return unavailable("The store is fetching too many key directories.", wait);

    const id = cacheKey(query);
    if (!entry.held) caches[listed ? "listed" : "unproven"].set(id, entry);
    const done = fetchDirectory(url, { ...options, allowPrivate }).then((outcome) => {
      if (entry.pending?.done !== done) return;
      record(entry, outcome, now());
      if (listed || !entry.held) return;
      caches.unproven.delete(id);
      caches.answered.set(id, entry);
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
          : (caches.answered.get(id) ?? caches.unproven.get(id))) ?? {};
      const at = now();
      const key = heldKey(entry, query.keyid, at);
      const fresh = entry.held && at < entry.held.fetchedAt + entry.held.lifetimeMs;
      if (key && fresh) return ok(key);

      if (entry.pending && at < entry.pending.deadline) {
        // While a directory is down, only the request that tries it again waits.
        if (key && entry.failure) return ok(key);
      } else {
        const resting = Math.max(entry.failure?.retryAt ?? 0, (fresh && entry.quietUntil) || 0);
        if (at < resting) return answer(entry, query, at);
        const refusal = start(entry, query);
        if (refusal) return key ? ok(key) : refusal;
        if (fresh) entry.quietUntil = at + UNKNOWN_KEY_COOLDOWN_MS;
      }
      await settle(entry, now);
      return answer(entry, query, now());
    },
  };
}

/** What was fetched from loopback is forgotten when a reload closes loopback. */
function cacheKey({ agent, allowPrivate }: KeyQuery): string {
  return allowPrivate ? `private ${agent}` : agent;
}

function heldKey({ held }: Entry, keyid: string, at: Instant): PublicKey | undefined {
  return held && at < held.fetchedAt + MAX_STALE_MS ? findKey(held.keys, keyid) : undefined;
}

/** A directory replaces the keys that were held, removals included. A failure leaves them. */
function record(entry: Entry, outcome: Directory | FetchFailure, at: Instant): void {
  entry.pending = undefined;
  if ("keys" in outcome) {
    entry.held = { ...outcome, fetchedAt: at };
    entry.failure = undefined;
    return;
  }
  const doubled = entry.failure ? entry.failure.backoffMs * 2 : BACKOFF_MS.first;
  const backoffMs = Math.min(Math.max(doubled, outcome.retryAfterMs ?? 0), BACKOFF_MS.most);
  entry.failure = { ...outcome, backoffMs, retryAt: at + backoffMs };
}

/**
 * Waits for the pending fetch under a timer of this request's own. On Workers a fetch dies with
 * the request that began it, and would otherwise leave the others waiting for ever.
 */
async function settle(entry: Entry, now: Clock): Promise<void> {
  const { pending } = entry;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, FETCH_TIMEOUT_MS);
  });
  await Promise.race([pending?.done, timeout]);
  clearTimeout(timer);
  if (entry.pending === pending) record(entry, UNREACHABLE, now());
}

function answer(entry: Entry, { agent, keyid }: KeyQuery, at: Instant): Result<PublicKey> {
  const key = heldKey(entry, keyid, at);
  if (key) return ok(key);
  const { held, failure } = entry;
  const directory = `The key directory ${agent}`;
  if (failure?.passing) return unavailable(`${directory} ${failure.cause}.`, failure.retryAt - at);
  if (failure) return invalid(`${directory} ${failure.cause}.`);
  if (!held) return unavailable(`${directory} ${UNREACHABLE.cause}.`, SECOND);
  return invalid(`${directory} has no key with this keyid. ${held.unfit ?? ""}`.trimEnd());
}

function unavailable(cause: string, waitMs: number): Refusal {
  const retry_after = Math.max(1, Math.ceil(waitMs / SECOND));
  return refuse("identity_unavailable", `${cause} Try again later.`, { retry_after });
}
