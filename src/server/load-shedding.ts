// Under overload, refuses some requests at once with 503, so that the rest stay fast.

import type { IdentityConfig } from "../config/identity.js";
import { type Caller, isStrong } from "../core/agents/caller.js";
import type { Verify } from "../core/agents/verify-signature.js";
import type { Payments } from "../core/negotiation/checkout.js";
import type { Operations } from "../core/negotiation/operations.js";
import { ConcurrencyLimiter } from "../lib/concurrency.js";
import { ok, type Refusal, type Result, refuse } from "../protocol/problems.js";
import { namedAgents } from "../protocol/signatures/headers.js";

/** How many requests may be in one step at once. More would only wait longer. */
export const CAPACITY = { eachCaller: 256, allStrangers: 512 };
/** The most of one listed agent's signatures that can be ahead of another's in the thread pool. */
export const VERIFIED_AT_ONCE = 64;
/** This many good signatures in a row show that a flood is the agent's own, and not forged. */
const GOOD_IN_A_ROW = 32;

const ANONYMOUS = "";
/** It has a space, so no host or URL can be mistaken for it. */
const ALL_STRANGERS = "all strangers";

/** One for each step that can be overloaded. The keys are the `stage` label of the metrics. */
export type LoadShedders = Readonly<Record<"verify" | "negotiate", LoadShedder>>;

/** Limits the requests in one step. A stranger is a caller that the configuration does not list. */
export class LoadShedder {
  readonly #limiter = new ConcurrencyLimiter();
  /** How many requests it has refused. */
  shed = 0;

  async run<T>(who: string, isListed: boolean, work: () => Promise<Result<T>>): Promise<Result<T>> {
    const own = [who, CAPACITY.eachCaller] as const;
    const release = isListed
      ? this.#limiter.tryAcquire(own)
      : this.#limiter.tryAcquire(own, [ALL_STRANGERS, CAPACITY.allStrangers]);
    if (!release) return this.refuse();
    try {
      return await work();
    } finally {
      release();
    }
  }

  refuse(): Refusal {
    this.shed++;
    return refuse("unavailable", "The store is busy. Send the same message again shortly.");
  }
}

/** Every channel calls these. The merchant's routes do not, so they are never shed. */
export function boundedOperations(
  shedder: LoadShedder,
  operations: Operations,
  { agents }: IdentityConfig,
): Operations {
  const listed = new Set(agents.map(({ url }) => url));

  function forCaller<Rest extends unknown[], T>(
    operation: (caller: Caller, ...rest: Rest) => Promise<Result<T>>,
  ): typeof operation {
    return (caller, ...rest) => {
      const who = isStrong(caller) ? caller.agent : ANONYMOUS;
      return shedder.run(who, listed.has(who), () => operation(caller, ...rest));
    };
  }

  return {
    getProduct: (...args) => shedder.run(ANONYMOUS, false, () => operations.getProduct(...args)),
    listProducts: (search) => shedder.run(ANONYMOUS, false, () => operations.listProducts(search)),
    findSku: (gtin) => shedder.run(ANONYMOUS, false, () => operations.findSku(gtin)),
    readQuote: (token) => shedder.run(ANONYMOUS, false, () => operations.readQuote(token)),
    requestOffer: forCaller(operations.requestOffer),
    getOffer: forCaller(operations.getOffer),
    history: forCaller(operations.history),
    counterOffer: forCaller(operations.counterOffer),
    accept: forCaller(operations.accept),
    reject: forCaller(operations.reject),
    expire: forCaller(operations.expire),
  };
}

/**
 * Anyone can call a checkout's routes, and so make it look up a payment. Each checkout has a limit of
 * its own on those, so that a flood of agents cannot keep a buyer from paying. Recording a payment is
 * never refused.
 */
export async function withBoundedPayments<T>(
  shedder: LoadShedder,
  checkout: string,
  payments: Payments,
  handle: (payments: Payments) => Promise<T>,
): Promise<Result<T>> {
  let refusal: Refusal | undefined;

  async function lookUp<Found>(read: () => Promise<Found>): Promise<Found> {
    const found = await shedder.run(`checkout ${checkout}`, true, () => read().then(ok));
    if (found.ok) return found.value;
    refusal = found;
    // A checkout knows no refusal here, but it must already survive a read that fails.
    throw new Error(found.problem.detail);
  }

  try {
    return ok(
      await handle({
        ...payments,
        find: (reference) => lookUp(() => payments.find(reference)),
        referenceOf: (code) => lookUp(() => payments.referenceOf(code)),
      }),
    );
  } catch (error) {
    if (refusal) return refusal;
    throw error;
  }
}

/**
 * A request is counted only once its body has arrived, so slow senders use no capacity. One that
 * names any stranger counts as the stranger's, so a slow key directory never delays a listed agent.
 */
export function boundedVerify(
  shedder: LoadShedder,
  verify: Verify,
  { agents }: IdentityConfig,
): Verify {
  const queues = new Map(agents.map(({ url }) => [url, new VerificationQueue(shedder)]));
  return (request) => {
    const named = namedAgents(request.headers.get("signature-agent") ?? "");
    if (named.some((agent) => !queues.has(agent))) {
      // Counted under all its hosts as one key. Otherwise a request could use up one host's places
      // while it waits for another host's slow directory.
      const hosts = named.map((agent) => new URL(agent).hostname).join();
      return shedder.run(hosts, false, () => verify(request));
    }
    return queues.get(named[0] ?? ANONYMOUS)?.run(() => verify(request)) ?? verify(request);
  };
}

type Release = () => void;

/**
 * The requests that claim to come from one listed agent, waiting to be verified. Anyone can make
 * that claim, so a long queue is shed only when its signatures prove to be good. Otherwise forgeries
 * could get the agent's real requests refused.
 */
class VerificationQueue {
  readonly #limiter = new ConcurrencyLimiter();
  /** Each is called with the place of a request that has finished, or with none if it is shed. */
  readonly #waiting: ((place?: Release) => void)[] = [];
  readonly #shedder: LoadShedder;
  #goodInARow = 0;

  constructor(shedder: LoadShedder) {
    this.#shedder = shedder;
  }

  async run(verify: () => Promise<Result<Caller>>): Promise<Result<Caller>> {
    const release =
      this.#limiter.tryAcquire(["verifying", VERIFIED_AT_ONCE]) ?? (await this.#wait());
    if (!release) return this.#shedder.refuse();
    let isGood = false;
    try {
      const caller = await verify();
      isGood = caller.ok && isStrong(caller.value);
      return caller;
    } finally {
      this.#finish(isGood, release);
    }
  }

  #wait(): Promise<Release | undefined> {
    // Reset the count when a queue begins, so that earlier traffic cannot trigger shedding.
    if (this.#waiting.length === 0) this.#goodInARow = 0;
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #finish(isGood: boolean, release: Release): void {
    this.#goodInARow = isGood ? this.#goodInARow + 1 : 0;
    if (this.#goodInARow >= GOOD_IN_A_ROW) {
      for (const shed of this.#waiting.splice(CAPACITY.eachCaller - VERIFIED_AT_ONCE)) shed();
    }
    const next = this.#waiting.shift();
    if (next) next(release);
    else release();
  }
}
