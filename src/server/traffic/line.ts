import { type Caller, isStrong } from "../../core/agents/caller.js";
import type { Result } from "../../protocol/problems.js";
import { CAPACITY, type Stage } from "./stage.js";

/** The most of one line's signatures that another agent's can find ahead of it in the thread pool. */
export const VERIFIED_AT_ONCE = 64;
/** So many good signatures in a row show that a flood is the agent's own. */
const PROOF = 32;

/**
 * The requests that name one listed agent, waiting to be verified. Anyone can name it, so their
 * number alone sheds nothing: among forgeries, the agent's own request waits its turn.
 */
export class Line {
  readonly #waiting: ((isAdmitted: boolean) => void)[] = [];
  #verifying = 0;
  #goodInARow = 0;

  constructor(readonly stage: Stage) {}

  async run(verify: () => Promise<Result<Caller>>): Promise<Result<Caller>> {
    if (this.#verifying < VERIFIED_AT_ONCE) this.#verifying++;
    else if (!(await this.#turn())) return this.stage.turnAway();
    let isGood = false;
    try {
      const caller = await verify();
      isGood = caller.ok && isStrong(caller.value);
      return caller;
    } finally {
      this.#leave(isGood);
    }
  }

  #turn(): Promise<boolean> {
    return new Promise((resolve) => {
      // The agent's past says nothing about a queue that is only now forming.
      if (this.#waiting.length === 0) this.#goodInARow = 0;
      this.#waiting.push(resolve);
    });
  }

  #leave(isGood: boolean): void {
    this.#goodInARow = isGood ? this.#goodInARow + 1 : 0;
    if (this.#goodInARow >= PROOF) {
      const excess = this.#waiting.splice(CAPACITY.eachCaller - VERIFIED_AT_ONCE);
      for (const settle of excess) settle(false);
    }
    const next = this.#waiting.shift();
    if (next) next(true);
    else this.#verifying--;
  }
}
