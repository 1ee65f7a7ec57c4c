// The gateway's clock. It follows the system's, because agents sign by the true time and a wrong
// clock is usually put right. It also remembers enough to make a wrong clock harmless:
//
// - Each step back is recorded with the time that had been reached, so what had expired stays so.
// - Pruning goes by the time that has been seen to pass, which a jump ahead hardly moves.

import type { Log } from "../../lib/log.js";
import { type Clock, DAY, HOUR, type Instant, MINUTE, SECOND } from "../../lib/time.js";

/** A step back of at most this is waited out. Instances' clocks may differ by as much. */
const SMALL_STEP_MS = 5 * SECOND;
/** After a step back of more than this, jobs are brought back too. */
const LATE_JOBS_MS = 10 * MINUTE;
/** A step back of more than this ends every earlier offer, since any may carry a wrong date. */
const LARGE_STEP_MS = DAY;

/** The job timer stores the time this often. A commit does only if the timer has missed a jump. */
const SAVE_EVERY_MS = { jobs: MINUTE, commits: 2 * HOUR };

/** Trusted time moves at most this far at one save. It is enough for a store that runs once a day. */
const TRUSTED_STEP_MS = DAY + MINUTE;
/** While trusted time is behind, it moves this many times as fast as the clock. */
const CATCH_UP_SPEED = 2;
/** A clock that has run this long without a jump is believed, however far ahead it is. */
const BELIEVED_AFTER_MS = 30 * DAY;

/** A stored format, shared by all instances. */
export interface ClockState {
  /** The latest reading. */
  readonly seen: Instant;
  readonly trusted: Instant;
  /** The first reading after the latest jump, ahead or back. */
  readonly steadySince: Instant;
  /** Oldest first. One is dropped when a later one has reached as far. */
  readonly setbacks: readonly { readonly number: number; readonly reached: Instant }[];
}

interface StepBack {
  readonly from: Instant;
  readonly to: Instant;
}

interface ClockChange {
  readonly state: ClockState;
  readonly stepBack?: StepBack;
  /** What is due later than the step's end must keep its wait, and not its date. */
  readonly movesJobs?: boolean;
}

export interface ClockStore {
  /** Before the first save, it is a state at the time when the store last ran, or else at `now`. */
  read(now: Instant): Promise<ClockState>;
  /** Atomic. `change` may be called more than once. */
  update(initial: ClockState, change: (state: ClockState) => ClockChange): Promise<ClockChange>;
}

export interface GatewayClock {
  readonly now: Clock;
  /** The time to delete by. */
  readonly trusted: Clock;
  /** How often the clock has been set back. */
  setbacks(): number;
  /** The furthest time that it had reached before any later setback than that many. */
  reachedSince(setbacks: number): Instant;
  /** For the job timer: learns what other instances have seen, and stores the time when that is due. */
  tick(): Promise<void>;
  /** Stores a step back, if one has just happened. */
  beforeRead(): Promise<void>;
  /** Stores a jump ahead too. */
  beforeCommit(): Promise<void>;
  /** Makes sure that a restart knows this time to have passed. */
  remember(passed: Instant): Promise<void>;
}

export async function openClock(system: Clock, store: ClockStore, log: Log): Promise<GatewayClock> {
  let state = await store.read(system());
  let latest = state.seen;
  /** Where the clock stood before a step back that is not stored yet. */
  let unsaved: Instant | undefined;
  let saving: Promise<void> | undefined;

  function now(): Instant {
    const reading = system();
    if (isStepBack(latest, reading)) {
      unsaved = Math.max(unsaved ?? latest, latest);
      latest = reading;
    }
    latest = Math.max(latest, reading);
    return latest;
  }

  async function save(): Promise<void> {
    const from = unsaved;
    const change = await store.update(state, (stored) => afterReading(stored, now(), from));
    state = change.state;
    if (unsaved === from) unsaved = undefined;
    if (!change.stepBack) return;
    const seconds = Math.round((change.stepBack.from - change.stepBack.to) / SECOND);
    log("warn", "clock_set_back", { seconds });
  }

  /** A save that is under way may have read the clock too early, so this asks again after it. */
  async function saveIf(isDue: (at: Instant) => boolean): Promise<void> {
    const isNeeded = (): boolean => isDue(now()) || unsaved !== undefined;
    if (saving && isNeeded()) await saving;
    if (!isNeeded()) return;
    saving ??= save().finally(() => {
      saving = undefined;
    });
    await saving;
  }

  const setbacks = (of = state): number => of.setbacks.at(-1)?.number ?? 0;
  // A full disk must not stop a start. Whatever depends on this save tries it again.
  await saveIf((at) => at !== state.seen).catch(() => undefined);

  return {
    now,
    trusted: () => Math.min(state.trusted, now()),
    setbacks,
    reachedSince: (count) =>
      state.setbacks.find(({ number }) => number > count)?.reached ?? Number.NEGATIVE_INFINITY,
    async tick() {
      const stored = await store.read(now());
      if (setbacks(stored) >= setbacks()) state = stored;
      await saveIf((at) => at - state.seen >= SAVE_EVERY_MS.jobs || isStepBack(state.seen, at));
    },
    beforeRead: () => saveIf(() => false),
    beforeCommit: () => saveIf((at) => at - state.seen >= SAVE_EVERY_MS.commits),
    remember: (passed) => saveIf(() => state.seen < passed),
  };
}

function isStepBack(from: Instant, to: Instant): boolean {
  return from - to > SMALL_STEP_MS;
}

function afterReading(state: ClockState, to: Instant, unsaved: Instant | undefined): ClockChange {
  const from = Math.max(state.seen, unsaved ?? state.seen);
  if (unsaved !== undefined || isStepBack(from, to)) return setBack(state, { from, to });
  return { state: movedOn(state, Math.max(from, to)) };
}

function movedOn(state: ClockState, seen: Instant): ClockState {
  const elapsed = seen - state.seen;
  const steadySince = elapsed > TRUSTED_STEP_MS ? seen : state.steadySince;
  const step = Math.min(TRUSTED_STEP_MS, elapsed * CATCH_UP_SPEED);
  const reach = seen - steadySince >= BELIEVED_AFTER_MS ? seen : state.trusted + step;
  return { ...state, seen, steadySince, trusted: Math.max(state.trusted, Math.min(seen, reach)) };
}

function setBack(state: ClockState, { from, to }: StepBack): ClockChange {
  const reached = from - to > LARGE_STEP_MS ? Number.MAX_SAFE_INTEGER : from;
  const number = (state.setbacks.at(-1)?.number ?? 0) + 1;
  const setbacks = [
    ...state.setbacks.filter((each) => each.reached > reached),
    { number, reached },
  ];
  // Give back what a jump ahead gained, but no more: this step may be the mistake.
  const trusted = Math.max(state.trusted - 2 * TRUSTED_STEP_MS, Math.min(state.trusted, to));
  const movesJobs = from - to > LATE_JOBS_MS;
  return {
    state: { seen: to, steadySince: to, trusted, setbacks },
    stepBack: { from, to },
    movesJobs,
  };
}
