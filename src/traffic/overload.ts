import type { IdentityConfig } from "../config/identity.js";
import { type Caller, isStrong } from "../identity/caller.js";
import type { Verify } from "../identity/verify.js";
import type { Operations } from "../negotiation/operations.js";
import { type Result, refuse } from "../protocol/problems.js";

/** How much work may be under way at once. More would only wait longer. */
export const CAPACITY = { eachCaller: 256, allStrangers: 512 };

const ANONYMOUS = "";

/** Counts the work in one stage. It holds an entry only for a caller who has some. */
export class Stage {
  readonly #running = new Map<string, number>();
  #strangers = 0;
  shed = 0;

  async run<T>(who: string, isListed: boolean, work: () => Promise<Result<T>>): Promise<Result<T>> {
    const own = this.#running.get(who) ?? 0;
    if (own >= CAPACITY.eachCaller || (!isListed && this.#strangers >= CAPACITY.allStrangers)) {
      this.shed++;
      return refuse("unavailable", "The store is busy. Send the same message again shortly.");
    }
    this.#count(who, isListed, 1);
    try {
      return await work();
    } finally {
      this.#count(who, isListed, -1);
    }
  }

  #count(who: string, isListed: boolean, change: 1 | -1): void {
    const own = (this.#running.get(who) ?? 0) + change;
    if (own === 0) this.#running.delete(who);
    else this.#running.set(who, own);
    if (!isListed) this.#strangers += change;
  }
}

/**
 * Work is counted only once its body has arrived, so slow senders take no place. A request that
 * names a listed agent is always verified: were it counted, a forger could use up that agent's share.
 */
export function boundedVerify(stage: Stage, verify: Verify, { agents }: IdentityConfig): Verify {
  const listed = new Set(agents.map(({ url }) => hostIn(url)));
  return (request) => {
    const host = hostIn(request.headers.get("signature-agent") ?? "");
    if (host === ANONYMOUS || listed.has(host)) return verify(request);
    return stage.run(host, false, () => verify(request));
  };
}

function hostIn(text: string): string {
  return /\/\/([^/":]+)/.exec(text)?.[1]?.toLowerCase() ?? ANONYMOUS;
}

/** Every door leads here. The merchant's routes do not, so they are never shed. */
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
