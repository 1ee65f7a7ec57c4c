import { z } from "zod";
import type { CatalogStore } from "../../core/catalog/catalog-store.js";
import { type WireSummary, wireSummary } from "../../core/catalog/wire.js";
import { type FailingJob, NEVER } from "../../core/jobs/jobs.js";
import { negotiationIdIn } from "../../core/negotiation/ids.js";
import { unknownTaxWarnings } from "../../core/pricing/unknown-tax.js";
import { timestamp } from "../../lib/time.js";
import { identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { type BudgetHealth, budgetHealth, budgetWarnings } from "./budget.js";
import { type ChangesHealth, changesHealth } from "./changes.js";
import { currencyHealth } from "./currencies.js";
import { noticeWarnings, showNotices } from "./notices.js";
import { checkoutsWarning } from "./platform-failures.js";
import { rotationWarnings } from "./rotation.js";
import type { MerchantServices } from "./state.js";
import { type LimitsHealth, limitsHealth, limitsWarnings } from "./withdrawals.js";

const MAX_JOBS = 50;

const JobId = z.strictObject({ id: identifier(512) });

interface ImportStatus {
  /** The import that is in force. */
  readonly last_import?: WireSummary;
  /** The latest import, if it was refused. */
  readonly failed_import?: { readonly at: string; readonly source: string; readonly cause: string };
}

/** What needs the merchant's attention. */
export interface Health extends ChangesHealth, LimitsHealth {
  /** You have paused offers. */
  readonly paused: boolean;
  /** A sentence for each thing that is wrong. It is empty if nothing is. */
  readonly warnings: readonly string[];
  /** The state of the catalog. While a synced one is stale, agents get list prices. */
  readonly catalog: ImportStatus & { readonly stale: boolean };
  /**
   * Today's discount budget, if the policy has one. A refusal is reported until something is given
   * back, the budget is raised or the day ends.
   */
  readonly budget?: BudgetHealth;
  /** The Accepts that have failed since a checkout was last made. */
  readonly failed_checkouts?: {
    readonly count: number;
    readonly since: string;
    readonly negotiation_id: string;
  };
  /**
   * Why signatures were refused, on this instance since it started. After 50 causes the rest are
   * counted together.
   */
  readonly refused_signatures: {
    readonly since: string;
    readonly causes: readonly {
      readonly code: string;
      readonly detail: string;
      readonly count: number;
      readonly last_at: string;
    }[];
  };
  /** Up to 50 pieces of background work that have failed, such as a sync or a revocation. */
  readonly stuck_jobs: readonly {
    readonly id: string;
    readonly kind: string;
    readonly negotiation_id?: string;
    readonly attempts: number;
    readonly error: string;
    /** Absent if the job has stopped, because it cannot succeed. */
    readonly next_try_at?: string;
  }[];
}

export async function health(services: MerchantServices): Promise<Health> {
  const { catalog, controls, catalogStore, jobs, refusedSignatures, now } = services;
  const fault = await services.databaseFault();
  const [paused, imports, stale = false, failing, changes, budget] = await Promise.all([
    controls.isPaused(),
    importStatus(catalogStore),
    catalog.isStale?.(now()),
    jobs.failing(MAX_JOBS),
    changesHealth(services),
    budgetHealth(services),
  ]);
  const limits = await limitsHealth(services);
  const failed = await services.reports.checkoutFailures();
  const checkouts = checkoutsWarning(failed);
  return {
    paused,
    ...changes.fields,
    ...limits,
    warnings: [
      ...(fault === undefined ? [] : [databaseWarning(fault)]),
      ...stoppedWarnings(failing),
      ...(checkouts ? [checkouts] : []),
      ...changes.warnings,
      ...limitsWarnings(limits),
      ...budgetWarnings(budget),
      ...noticeWarnings(await showNotices(services)),
      ...rotationWarnings(services),
      ...((await services.chatModel?.warnings()) ?? []),
      ...(await unknownTaxWarnings(services.config.store, services)),
      ...(await currencyHealth(services)),
    ],
    catalog: { stale, ...imports },
    budget,
    failed_checkouts: failed && {
      count: failed.count,
      since: timestamp(failed.since),
      negotiation_id: failed.negotiationId,
    },
    refused_signatures: {
      since: timestamp(refusedSignatures.since),
      causes: refusedSignatures
        .causes()
        .map(({ lastAt, ...cause }) => ({ ...cause, last_at: timestamp(lastAt) })),
    },
    stuck_jobs: failing.map(({ id, kind, attempts, lastError, runAt }) => ({
      id,
      kind,
      negotiation_id: negotiationIdIn(id),
      attempts,
      error: lastError,
      next_try_at: runAt === NEVER ? undefined : timestamp(runAt),
    })),
  };
}

/**
 * The rest of health is read from the database. If that fails, the refusal says why.
 *
 * @route GET /agent-offers/merchant/health
 * Says what needs your attention, as {@link Health}.
 */
export function healthOrCause(services: MerchantServices): Promise<Result<Health>> {
  return health(services).then(ok, async (error: unknown) => {
    const fault = await services.databaseFault();
    if (fault === undefined) throw error;
    return refuse("unavailable", databaseWarning(fault));
  });
}

function stoppedWarnings(failing: readonly FailingJob[]): string[] {
  const causes = failing.filter(({ runAt }) => runAt === NEVER).map(({ lastError }) => lastError);
  if (causes.length === 0) return [];
  return [
    `The gateway has stopped trying to withdraw a checkout link or code, which may still be paid. Mend the cause, and retry it under Stuck work. The cause: ${causes[0]}`,
  ];
}

function databaseWarning(fault: string): string {
  return `Agents get no new offers, because the database cannot store them: ${fault}`;
}

export async function importStatus(store: CatalogStore): Promise<ImportStatus> {
  const { last, failed } = await store.status();
  return {
    last_import: last && wireSummary({ ...last, held: undefined }),
    failed_import: failed && { ...failed, at: timestamp(failed.at) },
  };
}

/**
 * @route POST /agent-offers/merchant/jobs/retry
 * Tries one of health's `stuck_jobs` now. It answers `{id}`, or 404 if the job is no longer stuck.
 */
export async function retryJob(
  { jobs, now }: MerchantServices,
  input: unknown,
): Promise<Result<{ id: string }>> {
  const parsed = parseInput(JobId, input);
  if (!parsed.ok) return parsed;
  if (await jobs.retry(parsed.value.id, now())) return parsed;
  return refuse("not_found", "No such job is stuck. It may have gone through since.");
}

/**
 * @route POST /agent-offers/merchant/jobs/dismiss
 * Forgets a job that has stopped. It answers `{id}`, or 404 if no such job has stopped.
 */
export async function dismissJob(
  { jobs, log }: MerchantServices,
  input: unknown,
): Promise<Result<{ id: string }>> {
  const parsed = parseInput(JobId, input);
  if (!parsed.ok) return parsed;
  const { id } = parsed.value;
  if (!(await jobs.dismiss(id))) return refuse("not_found", "No such job has stopped.");
  log("info", "job_dismissed", { job: id });
  return parsed;
}
