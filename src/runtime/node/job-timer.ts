import type { Gateway } from "../../gateway.js";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";

const IDLE_MS = 250;
const AFTER_FAILURE_MS = 5000;

/** Runs the gateway's jobs until it is stopped. It never keeps the process alive by itself. */
export function startJobTimer(gateway: Gateway, log: Log): { stop(): Promise<void> } {
  let isStopped = false;
  let running = Promise.resolve();
  let timer: NodeJS.Timeout;

  async function tick(): Promise<void> {
    let wait = IDLE_MS;
    try {
      if ((await gateway.runJobs()) > 0) wait = 0;
    } catch (error) {
      log("error", "jobs_unavailable", { cause: errorText(error) });
      wait = AFTER_FAILURE_MS;
    }
    if (!isStopped) schedule(wait);
  }

  function schedule(wait: number): void {
    timer = setTimeout(() => {
      running = tick();
    }, wait).unref();
  }

  schedule(0);
  return {
    stop() {
      isStopped = true;
      clearTimeout(timer);
      return running;
    },
  };
}
