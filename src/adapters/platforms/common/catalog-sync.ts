// Keeps the stored catalog in step with a platform's: all of it on a schedule, a few pages in each run
// of a job, and single products as webhooks name them.

import { z } from "zod";
import { duration } from "../../../config/values.js";
import type { Product } from "../../../core/catalog/catalog.js";
import type { ClaimedJob, Job, JobHandler, JobHandlers, NextRun } from "../../../core/jobs/jobs.js";
import { errorText } from "../../../lib/errors.js";
import { type Instant, MINUTE, SECOND } from "../../../lib/time.js";
import type { Refusal } from "../../../protocol/problems.js";
import { type CatalogSource, named, TakenNames } from "./catalog-source.js";
import { updateProducts } from "./catalog-updates.js";
import type { PlatformServices } from "./platform.js";

/** One run of the job reads pages until it reaches one of these, well within a Worker's limits. */
const STEP = { pages: 4, variants: 1000, milliseconds: 15 * SECOND };
/** Keeps the progress under the 2 MB that a Durable Object stores in a row. */
export const MAX_VARIANTS = 200_000;
const STEP_GAP_MS = SECOND;
/** Webhooks within this time of the first are followed up together. */
const DEBOUNCE_MS = 2 * SECOND;
const POLL_MS = 10 * SECOND;
/** Without a pause, a shop that keeps asking for a full sync would never stop syncing. */
const REST_PER_PRODUCT_MS = 20;
/** After this many failures a job starts over, because its cursor or one product may be the cause. */
const MAX_ATTEMPTS_TO_RESUME = 5;

/** The keys that a platform's settings need. Refine them with `staleAfterSync`. */
export const SYNC_SETTINGS = {
  /** How often the whole catalog is read from the shop. Raise it for a very large one. */
  sync_every: duration("1min", "7d").prefault("1h"),
  /**
   * If no sync has succeeded for this long, new requests get list prices. It must be longer than
   * `sync_every`.
   */
  stale_after: duration("5min", "30d").prefault("1d"),
};

interface SyncSettings {
  readonly sync_every: number;
  readonly stale_after: number;
}

export const staleAfterSync = z.refine<SyncSettings>(
  ({ sync_every, stale_after }) => stale_after > sync_every,
  {
    path: ["stale_after"],
    error: "must be longer than sync_every, or offers would stop between syncs",
  },
);

const Change = z.object({ at: z.number() });

/** How far a sync has come. It is the job's payload. */
const Progress = z.object({
  importId: z.string(),
  startedAt: z.number(),
  batch: z.int(),
  after: z.string().nullable(),
  taken: z.string(),
  renamed: z.int(),
  leftOut: z.int(),
  hasCosts: z.boolean().optional(),
});
type Progress = z.output<typeof Progress>;

export interface CatalogSync {
  readonly handlers: JobHandlers;
  readonly recurring: readonly Job[];
  /** Notes that these products have changed in the shop. Without ids, any may have. */
  changed(ids?: readonly string[]): Promise<void>;
}

/**
 * The sync job exists only while a sync is under way. The others start it with `ensure`, which
 * leaves a running sync alone, so neither the schedule nor a stream of webhooks restarts it.
 */
function jobKinds(name: string): Record<"sync" | "schedule" | "changed" | "update", string> {
  return {
    sync: `${name}-sync`,
    schedule: `${name}-sync-schedule`,
    changed: `${name}-catalog-changed`,
    update: `${name}-update`,
  };
}

/** For the descriptor's `jobLabels`. */
export function syncJobLabels(name: string, title: string): Record<string, string> {
  const { sync, update } = jobKinds(name);
  return {
    [sync]: `Read the catalog from ${title}`,
    [update]: `Read changed products from ${title}`,
  };
}

export function catalogSync(
  source: CatalogSource,
  settings: SyncSettings,
  services: PlatformServices,
): CatalogSync {
  const { config, catalogStore, jobs, now } = services;
  const kinds = jobKinds(source.name);
  if (config.catalog !== undefined) {
    // The file is the catalog. Jobs that an earlier configuration left are dropped.
    const drop = async (): Promise<undefined> => undefined;
    const handlers = Object.fromEntries(Object.values(kinds).map((kind) => [kind, drop]));
    return { handlers, recurring: [], changed: drop };
  }

  const dueNow = (kind: string): Job => ({ id: kind, kind, runAt: now(), payload: null });

  // Each webhook replaces its job, and a stream of them must not keep putting it off.
  const dueAt = new Map<string, Instant>();
  function soon(kind: string): Promise<void> {
    const at = now();
    const runAt = Math.min(dueAt.get(kind) ?? Number.POSITIVE_INFINITY, at + DEBOUNCE_MS);
    dueAt.set(kind, runAt);
    return jobs.schedule({ id: kind, kind, runAt, payload: { at } });
  }

  return {
    recurring: [dueNow(kinds.schedule)],
    async changed(ids) {
      await soon(ids && (await catalogStore.changeNotices.add(ids)) ? kinds.update : kinds.changed);
    },
    handlers: {
      [kinds.sync]: syncHandler(source, settings, services),
      async [kinds.schedule]() {
        await jobs.ensure(dueNow(kinds.sync));
        return { runAt: now() + settings.sync_every, payload: null };
      },
      // Repeats until a sync that began after the change has finished.
      async [kinds.changed]({ payload }) {
        dueAt.delete(kinds.changed);
        // A time in the future was stored while the clock ran ahead, so it is not trusted.
        const { at } = Change.parse(payload);
        const changedAt = Math.min(at, now());
        const { last: newest } = await catalogStore.status();
        const last = newest && newest.at <= now() ? newest : undefined;
        if (last && last.at > changedAt) return undefined;
        const rested = last ? last.at + last.products * REST_PER_PRODUCT_MS : 0;
        if (now() < rested) return { runAt: rested, payload: { at: changedAt } };
        await jobs.ensure(dueNow(kinds.sync));
        return { runAt: now() + POLL_MS, payload: { at: changedAt } };
      },
      async [kinds.update]({ attempts }, signal) {
        dueAt.delete(kinds.update);
        const waiting = await catalogStore.changeNotices.waiting();
        const isWorthTrying = attempts <= MAX_ATTEMPTS_TO_RESUME;
        const read = isWorthTrying && (await updateProducts(source, waiting, services, signal));
        if (!read) await soon(kinds.changed);
        await catalogStore.changeNotices.remove(read || waiting);
        const isDone = !read || read.length === waiting.length;
        return isDone ? undefined : { runAt: now() + STEP_GAP_MS, payload: null };
      },
    },
  };
}

function syncHandler(
  source: CatalogSource,
  settings: SyncSettings,
  { catalogStore, now, log }: PlatformServices,
): JobHandler {
  const fail = (cause: string): Promise<void> =>
    catalogStore.recordFailure({ at: now(), source: source.title, cause });

  async function resume({ payload, attempts }: ClaimedJob): Promise<Progress> {
    const { data: saved } = Progress.safeParse(payload);
    // One that began later than now began while the clock ran ahead, and would never go stale.
    if (saved && saved.startedAt <= now() && attempts <= MAX_ATTEMPTS_TO_RESUME) return saved;
    const importId = await catalogStore.begin(source.title);
    return { importId, startedAt: now(), batch: 0, after: null, taken: "", renamed: 0, leftOut: 0 };
  }

  async function readBatch(
    from: Progress,
    signal: AbortSignal,
  ): Promise<{ products: Product[]; progress: Progress }> {
    const progress = { ...from, batch: from.batch + 1 };
    const taken = new TakenNames(from.taken);
    const products: Product[] = [];
    const deadline = now() + STEP.milliseconds;
    for (let pages = 0; pages < STEP.pages && products.length < STEP.variants; pages++) {
      const { variants, leftOut, next = null } = await source.readPage(progress.after, signal);
      progress.leftOut += leftOut;
      for (const variant of variants) {
        const product = named(variant, taken.claim);
        if (product) products.push(product);
        else progress.leftOut++;
        if (product && variant.sku && product.sku !== variant.sku) progress.renamed++;
      }
      progress.after = next;
      if (next === null || now() >= deadline) break;
    }
    progress.hasCosts ||= products.some(({ cost }) => cost);
    if (taken.size > MAX_VARIANTS) {
      throw new Error(
        `The shop has more than ${MAX_VARIANTS} variants. Use a catalog file instead.`,
      );
    }
    return { products, progress: { ...progress, taken: taken.toString() } };
  }

  async function step(job: ClaimedJob, signal: AbortSignal): Promise<NextRun | undefined> {
    const from = await resume(job);
    const { importId, startedAt } = from;
    const { products, progress } = await readBatch(from, signal);
    const staleAt = startedAt + settings.stale_after;
    if (now() >= staleAt) return afterTooLong();
    const staged = await catalogStore.stage(importId, from.batch, products);
    if (!staged.ok) return afterRefusal(staged);
    if (progress.after !== null) return { runAt: now() + STEP_GAP_MS, payload: progress };

    // The catalog's age counts from when its first page was read.
    const activated = await catalogStore.activate(importId, {
      now: startedAt,
      staleAt,
      limits: progress.hasCosts ? ["cost"] : [],
      notes: notesOf(source, progress),
    });
    if (!activated.ok) return afterRefusal(activated);
    const { products: count, added, changed, removed } = activated.value;
    log("info", `${source.name}_catalog_synced`, { products: count, added, changed, removed });
    return undefined;
  }

  /** Starts over. Throwing would make the queue retry, which resumes the same outdated sync. */
  async function afterTooLong(): Promise<NextRun> {
    const cause = "The sync outlasted stale_after, and begins again. If this repeats, raise it.";
    log("warn", `${source.name}_sync_too_slow`, { cause });
    await fail(cause);
    return { runAt: now() + STEP_GAP_MS, payload: null };
  }

  function afterRefusal({ problem }: Refusal): NextRun {
    if (problem.code !== "import_conflict") throw new Error(problem.detail);
    return { runAt: now() + MINUTE, payload: null };
  }

  return (job, signal) =>
    step(job, signal).catch(async (error: unknown) => {
      await fail(errorText(error));
      throw error;
    });
}

function notesOf(source: CatalogSource, { renamed, leftOut }: Progress): string[] {
  const counts = {
    "Variants given another name, because their SKU is repeated or unusable": renamed,
    [`${source.leftOut}, left out`]: leftOut,
  };
  return Object.entries(counts).flatMap(([what, count]) => (count ? [`${what}: ${count}`] : []));
}
