import type { Gateway } from "../../gateway.js";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";

/** How often the job timer looks for due jobs, and how long it waits after a failure. */
const JOB_WAIT_MS = { idle: 250, failed: 5000 };

/** Runs the gateway's jobs until it is stopped. It never keeps the process alive by itself. */
export function startJobTimer(gateway: Gateway, log: Log): { stop(): Promise<void> } {
  const running = new Set<Promise<void>>();
  let isStopped = false;
  let timer: NodeJS.Timeout | undefined;

  function track(work: Promise<unknown>, waitAfter: number): void {
    const tracked = work
      .then(
        () => schedule(waitAfter),
        (error) => {
          log("error", "jobs_unavailable", { cause: errorText(error) });
          schedule(JOB_WAIT_MS.failed);
        },
      )
      .finally(() => running.delete(tracked));
    running.add(tracked);
  }

  /** The timer goes on while batches run, and each one that ends brings it forward. */
  async function tick(): Promise<void> {
    for (const { done } of await gateway.startJobs()) track(done, 0);
  }

  function schedule(wait: number): void {
    // The idle wait must not put off a run that a finished batch has asked for.
    if (isStopped || (timer && wait === JOB_WAIT_MS.idle)) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      track(tick(), JOB_WAIT_MS.idle);
    }, wait).unref();
  }

  schedule(0);
  return {
    async stop() {
      isStopped = true;
      clearTimeout(timer);
      while (running.size > 0) await Promise.all(running);
    },
  };
}
