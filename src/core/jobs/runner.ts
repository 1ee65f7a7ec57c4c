import { withDeadline } from "../../lib/deadline.js";
import { errorText, type Log } from "../../lib/log.js";
import { type Clock, HOUR, SECOND } from "../../lib/time.js";
import type { ClaimedJob, JobHandlers, Jobs } from "./jobs.js";

const BATCH = 8;
const JOB_TIMEOUT_MS = 60 * SECOND;
const LEASE_MS = JOB_TIMEOUT_MS + 30 * SECOND;
const FIRST_RETRY_MS = 2 * SECOND;
const LONGEST_RETRY_MS = HOUR;
/** About a week, in which another instance or a mended configuration may still run the job. */
const MAX_ATTEMPTS_UNHANDLED = 7 * 24;

export interface Runner {
  readonly jobs: Jobs;
  readonly handlers: JobHandlers;
  readonly now: Clock;
  readonly log: Log;
}

/** Runs one batch of due jobs, and returns how many it ran. A job that throws is retried without end. */
export async function runDueJobs(runner: Runner): Promise<number> {
  const now = runner.now();
  const claimed = await runner.jobs.claim(now, now + LEASE_MS, BATCH);
  await Promise.all(claimed.map((job) => run(runner, job)));
  return claimed.length;
}

async function run({ jobs, handlers, now, log }: Runner, job: ClaimedJob): Promise<void> {
  try {
    const handler = handlers[job.kind];
    if (!handler && job.attempts > MAX_ATTEMPTS_UNHANDLED) {
      log("error", "job_dropped", { job: job.id });
      return await jobs.finish(job);
    }
    if (!handler) throw new Error(`nothing in this configuration runs "${job.kind}" jobs`);
    await jobs.finish(job, await withDeadline(JOB_TIMEOUT_MS, (signal) => handler(job, signal)));
  } catch (error) {
    const cause = errorText(error)
      .replace(/\p{Cc}/gu, " ")
      .slice(0, 500);
    log("warn", "job_failed", { job: job.id, attempts: job.attempts, cause });
    const wait = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (job.attempts - 1));
    await jobs.fail(job, now() + wait, cause);
  }
}
