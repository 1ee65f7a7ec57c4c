import { type Refusal, type Result, refuse } from "../../protocol/problems.js";

/** How much work may be under way at once. More would only wait longer. */
export const CAPACITY = { eachCaller: 256, allStrangers: 512 };

/** Counts the work in one stage. It holds an entry only for a caller who has some. */
export class Stage {
  readonly #running = new Map<string, number>();
  #strangers = 0;
  shed = 0;

  async run<T>(who: string, isListed: boolean, work: () => Promise<Result<T>>): Promise<Result<T>> {
    const own = this.#running.get(who) ?? 0;
    if (own >= CAPACITY.eachCaller || (!isListed && this.#strangers >= CAPACITY.allStrangers)) {
      return this.turnAway();
    }
    this.#count(who, isListed, 1);
    try {
      return await work();
    } finally {
      this.#count(who, isListed, -1);
    }
  }

  turnAway(): Refusal {
    this.shed++;
    return refuse("unavailable", "The store is busy. Send the same message again shortly.");
  }

  #count(who: string, isListed: boolean, change: 1 | -1): void {
    const own = (this.#running.get(who) ?? 0) + change;
    if (own === 0) this.#running.delete(who);
    else this.#running.set(who, own);
    if (!isListed) this.#strangers += change;
  }
}
