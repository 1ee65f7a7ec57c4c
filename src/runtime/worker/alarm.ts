import { errorText } from "../../lib/errors.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import type { AlarmStorage } from "./bindings.js";
import { consoleLog } from "./log.js";

const AFTER_FAILURE_MS = 5 * MINUTE;

export interface Alarm {
  /** Makes sure that the alarm rings by this time. */
  ringBy(at: Instant | undefined): Promise<void>;
  /** Runs the alarm's work, and only then arms it again. */
  ring(work: () => Promise<unknown>, next: () => Promise<Instant | undefined>): Promise<void>;
}

/** Setting the alarm is billed as a row written, so it is only ever brought forward. */
export function createAlarm(storage: AlarmStorage): Alarm {
  let armedFor: Instant | undefined;
  let isRinging = false;

  async function ringBy(at: Instant | undefined): Promise<void> {
    if (at === undefined || isRinging) return;
    armedFor ??= (await storage.getAlarm()) ?? Number.POSITIVE_INFINITY;
    if (at >= armedFor) return;
    armedFor = Math.max(at, Date.now());
    await storage.setAlarm(armedFor);
  }

  return {
    ringBy,
    async ring(work, next) {
      isRinging = true;
      try {
        await work().finally(() => {
          isRinging = false;
          armedFor = Number.POSITIVE_INFINITY;
        });
        await ringBy(await next());
      } catch (error) {
        // The runtime would give up on an alarm that throws, after six tries.
        consoleLog("error", "jobs_unavailable", { cause: errorText(error) });
        await ringBy(Date.now() + AFTER_FAILURE_MS);
      }
    },
  };
}
