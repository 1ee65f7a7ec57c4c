import { z } from "zod";
import type { ClaimedJob, Job, JobHandlers, NextRun } from "../../../core/jobs/jobs.js";
import { errorText } from "../../../lib/errors.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import type { Refusal } from "../../../protocol/problems.js";
import type { PlatformContext } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import type { ShopifyConfig } from "./settings.js";
import { noProgress, notesOf, Progress, readBatch } from "./sync-step.js";

// The sync job exists only while a sync is under way. The other two ask for one by `ensure`, so
// that neither the schedule nor a stream of webhooks ever restarts it.
const SYNC = "shopify-sync";
const SCHEDULE = "shopify-sync-schedule";
const CHANGED = "shopify-catalog-changed";

const SOURCE = "Shopify";
const STEP_GAP_MS = SECOND;
/** Webhooks within one such period share a sync. */
const GATHER_MS = 2 * SECOND;
const LOOK_AGAIN_MS = 10 * SECOND;
/** Every sale changes a product, so a large catalog rests between syncs. */
const REST_PER_PRODUCT_MS = 20;
/** After this many, the stored cursor may be what is failing. */
const MAX_ATTEMPTS_TO_RESUME = 5;

const Change = z.object({ at: z.number() });

export interface CatalogSync {
  readonly handlers: JobHandlers;
  readonly recurring: readonly Job[];
  /** Notes that the shop's products have changed. */
  changed(): Promise<void>;
}

export function catalogSync(
  admin: Admin,
  settings: ShopifyConfig,
  { config, catalog, jobs, now, log }: PlatformContext,
): CatalogSync {
  if (config.catalog !== undefined) {
    // The file is the catalog. Jobs that an earlier configuration left are dropped.
    const drop = async (): Promise<undefined> => undefined;
    const handlers = { [SYNC]: drop, [SCHEDULE]: drop, [CHANGED]: drop };
    return { handlers, recurring: [], changed: drop };
  }

  const start = (): Promise<void> =>
    jobs.ensure({ id: SYNC, kind: SYNC, runAt: now(), payload: null });

  async function resume({ payload, attempts }: ClaimedJob): Promise<Progress> {
    const { data: saved } = Progress.safeParse(payload);
    if (saved && attempts <= MAX_ATTEMPTS_TO_RESUME) return saved;
    return noProgress(await catalog.begin(SOURCE), now());
  }

  async function step(job: ClaimedJob, signal: AbortSignal): Promise<NextRun | undefined> {
    const from = await resume(job);
    const { importId, startedAt } = from;
    const { store } = config;
    const { products, progress, more } = await readBatch(admin, from, { store, signal });
    const staleAt = startedAt + settings.stale_after;
    if (now() >= staleAt) return afterTooLong();
    const staged = await catalog.stage(importId, from.batch, products);
    if (!staged.ok) return afterRefusal(staged);
    if (more) return { runAt: now() + STEP_GAP_MS, payload: progress };

    // The catalog is as old as its first page.
    const activated = await catalog.activate(importId, {
      now: startedAt,
      staleAt,
      notes: notesOf(progress),
    });
    if (!activated.ok) return afterRefusal(activated);
    const { products: count, added, changed, removed } = activated.value;
    log("info", "shopify_catalog_synced", { products: count, added, changed, removed });
    return undefined;
  }

  /** It does not throw, because a retry would resume the same sync. */
  async function afterTooLong(): Promise<NextRun> {
    const cause = "The sync outlasted stale_after, and begins again. If this repeats, raise it.";
    log("warn", "shopify_sync_too_slow", { cause });
    await catalog.recordFailure({ at: now(), source: SOURCE, cause });
    return { runAt: now() + STEP_GAP_MS, payload: null };
  }

  function afterRefusal({ problem }: Refusal): NextRun {
    if (problem.code !== "import_conflict") throw new Error(problem.detail);
    return { runAt: now() + MINUTE, payload: null };
  }

  return {
    recurring: [{ id: SCHEDULE, kind: SCHEDULE, runAt: now(), payload: null }],
    changed() {
      const at = now();
      const runAt = at - (at % GATHER_MS) + GATHER_MS;
      return jobs.schedule({ id: CHANGED, kind: CHANGED, runAt, payload: { at } });
    },
    handlers: {
      [SYNC]: (job, signal) =>
        step(job, signal).catch(async (error: unknown) => {
          await catalog.recordFailure({ at: now(), source: SOURCE, cause: errorText(error) });
          throw error;
        }),
      async [SCHEDULE]() {
        await start();
        return { runAt: now() + settings.sync_every, payload: null };
      },
      // Stays until a sync that began after the change has finished.
      async [CHANGED]({ payload }) {
        const { last } = await catalog.status();
        if (last && last.at > Change.parse(payload).at) return undefined;
        const rested = last ? last.at + last.products * REST_PER_PRODUCT_MS : 0;
        if (now() < rested) return { runAt: rested, payload };
        await start();
        return { runAt: now() + LOOK_AGAIN_MS, payload };
      },
    },
  };
}
