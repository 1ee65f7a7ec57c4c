import type { IdentityConfig } from "../config/identity.js";
import { type Caller, isStrong } from "../core/agents/caller.js";
import type { Verify } from "../core/agents/verify-signature.js";
import type { Operations } from "../core/negotiation/operations.js";
import { type Refusal, type Result, refuse } from "../protocol/problems.js";
import { namedAgents } from "../protocol/signatures/headers.js";

const ANONYMOUS = "";

/**
 * Work is counted only once its body has arrived, so slow senders take no place. A request that
 * names any stranger counts as the stranger's, so no slow directory holds up a listed agent's line.
 */
export function boundedVerify(stage: Stage, verify: Verify, { agents }: IdentityConfig): Verify {
  const lines = new Map(agents.map(({ url }) => [url, new Line(stage)]));
  return (request) => {
    const named = namedAgents(request.headers.get("signature-agent") ?? "");
    const stranger = named.find((agent) => !lines.has(agent));
    if (stranger) return stage.run(new URL(stranger).hostname, false, () => verify(request));
    return lines.get(named[0] ?? ANONYMOUS)?.run(() => verify(request)) ?? verify(request);
  };
}

/** Every channel leads here. The merchant's routes do not, so they are never shed. */
export function boundedOperations(
  stage: Stage,
  operations: Operations,
  { agents }: IdentityConfig,
): Operations {
  const listed = new Set(agents.map(({ url }) => url));

  function forCaller<Rest extends unknown[], T>(
    operation: (caller: Caller, ...rest: Rest) => Promise<Result<T>>,
  ): typeof operation {
    return (caller, ...rest) => {
      const who = isStrong(caller) ? caller.agent : ANONYMOUS;
      return stage.run(who, listed.has(who), () => operation(caller, ...rest));
    };
  }

  return {
    ...operations,
    listProducts: (search) => stage.run(ANONYMOUS, false, () => operations.listProducts(search)),
    requestOffer: forCaller(operations.requestOffer),
    getOffer: forCaller(operations.getOffer),
    history: forCaller(operations.history),
    counterOffer: forCaller(operations.counterOffer),
    accept: forCaller(operations.accept),
    reject: forCaller(operations.reject),
    expire: forCaller(operations.expire),
  };
}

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
