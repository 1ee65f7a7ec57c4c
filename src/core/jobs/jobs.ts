import type { Instant } from "../../lib/time.js";

export interface Job {
  /** Scheduling an id again replaces its job. */
  readonly id: string;
  readonly kind: string;
  readonly runAt: Instant;
  /** Any JSON. */
  readonly payload: unknown;
}

export interface ClaimedJob extends Job {
  /** Counts this one. */
  readonly attempts: number;
  /** Changes whenever the job is claimed or replaced, so that a late runner cannot undo that. */
  readonly revision: number;
}

export interface FailingJob extends Omit<Job, "payload"> {
  readonly attempts: number;
  readonly lastError: string;
}

/** The durable queue. A job runs at least once. */
export interface Jobs {
  schedule(job: Job): Promise<void>;
  /** Schedules a recurring job, unless it is there already. */
  ensure(job: Job): Promise<void>;
  /** Takes due jobs. They fall due again at `leaseUntil`, in case this runner dies. */
  claim(now: Instant, leaseUntil: Instant, limit: number): Promise<ClaimedJob[]>;
  /** Removes the job, or sets its next run. */
  finish(job: ClaimedJob, next?: NextRun): Promise<void>;
  fail(job: ClaimedJob, runAt: Instant, error: string): Promise<void>;
  nextRunAt(): Promise<Instant | undefined>;
  failing(limit: number): Promise<FailingJob[]>;
  /** Makes a failing job due. False if there is no such job. */
  retry(id: string, now: Instant): Promise<boolean>;
}

export type NextRun = Pick<Job, "runAt" | "payload">;

/** Returns the job's next run, if it has one. Throws to be retried. */
export type JobHandler = (job: ClaimedJob, signal: AbortSignal) => Promise<NextRun | undefined>;

export type JobHandlers = Readonly<Record<string, JobHandler>>;
