import type { Instant } from "../../lib/time.js";
import {
  type Call,
  type Exchange,
  type Finding,
  isRefusal,
  type Reply,
  Unchecked,
} from "./exchange.js";
import { type Facts, judge } from "./invariants.js";
import { at, textOf } from "./json.js";
import { mismatch } from "./match.js";
import type { Outage } from "./options.js";
import { AGENT_OPERATIONS, type DoorName, type Send } from "./suite.js";
import { gist } from "./survey.js";
import { resolve, type Scope } from "./values.js";
import { isBusy, type Visit } from "./visit.js";

const MAX_REPEATS = 150;

/** An offer ran out before its case was done, so the case says nothing about the store. */
export class Lapsed extends Unchecked {}

export interface Fault extends Required<Finding> {
  /** The case's exchanges, up to the one that shows the fault. */
  readonly exchanges: readonly Exchange[];
}

/** One run of one case through one door. */
export class Play {
  readonly held: Set<string> = new Set();
  readonly faults: Fault[] = [];
  readonly #exchanges: Exchange[] = [];
  /** The soonest expiry of an offer that the coming steps need alive. */
  #expiry: Instant = Number.POSITIVE_INFINITY;

  constructor(
    private readonly visit: Visit,
    private readonly facts: Facts,
    private readonly door: DoorName,
    readonly scope: Scope,
    private readonly outage?: Outage,
  ) {}

  /** False once an expectation fails: later steps would only echo that fault. */
  async run(steps: readonly Send[], waitedUntil: Instant = -Infinity): Promise<boolean> {
    // Steps that waited for an offer to lapse are not excused by it. Those meant to come before are.
    if (waitedUntil >= this.#expiry) this.#expiry = Number.POSITIVE_INFINITY;
    for (const step of steps) {
      if (this.visit.stopped) throw new Unchecked("a run that is not cut short");
      if (!(await this.#step(step))) return false;
    }
    return true;
  }

  async #step(step: Send): Promise<boolean> {
    const exchanges = await this.#exchangesOf(step);
    const replies = exchanges.map(({ reply }) => reply);
    const findings: Finding[] = [];
    for (const exchange of exchanges) {
      const found = Object.entries(step.expect ?? {}).map(([requirement, pattern]) => ({
        requirement,
        fault: this.#mismatch(exchange.reply, pattern),
      }));
      const isSetUp = !step.expect && !step.together && !step.until;
      if (isSetUp && (isRefusal(exchange.reply) || isDeclined(exchange))) this.#giveUp(exchange);
      // "Not an offer" is true of a busy store too, and proves nothing.
      const isMoot = isBusy(exchange.reply) && !(step.impatient && isProvoked(exchange.reply));
      if (isMoot || (found.some(({ fault }) => fault) && this.#isExcused(step, exchange)))
        this.#giveUp(exchange);
      findings.push(...found);
    }
    for (const [requirement, pattern] of Object.entries(step.together ?? {})) {
      const fault = mismatch(replies, pattern, this.scope, "answers");
      const isMoot = exchanges.every(isDeclined) || (fault && this.#hasLapsed());
      if (isMoot && exchanges[0]) this.#giveUp(exchanges[0]);
      findings.push({ requirement, fault });
    }
    this.#record(findings);
    return findings.every(({ fault }) => !fault);
  }

  async #exchangesOf(step: Send): Promise<Exchange[]> {
    if (step.until) return [await this.#repeat(step, step.until)];
    if (step.meanwhile) return [await this.#sendStalled(step, step.meanwhile)];
    return settle(Array.from({ length: step.copies ?? 1 }, () => this.#send(step)));
  }

  /** Takes the other steps while the store waits for the failing service. */
  async #sendStalled(step: Send, meanwhile: readonly Send[]): Promise<Exchange> {
    const stall = this.outage?.stall();
    const answer = this.#send(step);
    try {
      if (await Promise.race([answer, stall?.called ?? answer]))
        throw new Unchecked("a store that calls the fixture's failing service");
      for (const each of meanwhile) if (!(await this.#step(each))) break;
    } finally {
      stall?.end();
      await Promise.allSettled([answer]);
    }
    return answer;
  }

  async #repeat(step: Send, until: Record<string, unknown>): Promise<Exchange> {
    // A store that allows no counter-offer is at the end before the first step.
    const named = (): unknown => this.scope.names[step.as ?? ""];
    const before = { body: named(), text: "", replayed: false };
    const last = this.#exchanges.at(-1);
    if (last && before.body && !this.#mismatch(before, until)) return last;
    const countersLeft = (): number => Number(textOf(at(named(), "counters_left")));
    for (let count = 1; ; count++) {
      const left = countersLeft();
      const exchange = await this.#send(step);
      if (!this.#mismatch(exchange.reply, until)) return exchange;
      // A bid that was met, or that spent no round, would be repeated for ever.
      const isStuck = step.do === "counter_offer" && !(countersLeft() < left);
      if (count === MAX_REPEATS || isRefusal(exchange.reply) || isStuck) this.#giveUp(exchange);
    }
  }

  async #send(step: Send): Promise<Exchange> {
    const call = this.#callOf(step);
    const reply = await (step.impatient ? this.visit.sendOnce(call) : this.visit.send(call));
    const exchange = { call, reply };
    this.#exchanges.push(exchange);
    if (step.as) this.scope.names[step.as] = reply.body;
    if (at(reply.body, "type") === "Offer" && at(reply.body, "status") === "open")
      this.#expiry = Math.min(this.#expiry, Date.parse(textOf(at(reply.body, "expires_at"))));
    // A proxy in front of the store may refuse in its own words.
    const isProxys = isBusy(reply) && at(reply.body, "code") === undefined;
    if (!isProxys) this.#record(await judge(exchange, this.facts));
    return exchange;
  }

  #callOf(step: Send): Call {
    const { do: operation, raw, method, headers } = step;
    const isTool = [...AGENT_OPERATIONS, "list_tools"].includes(operation);
    const isMessage = operation.endsWith("_offer") && operation !== "get_offer";
    const written = {
      ...(isMessage && { id: "$new_id" }),
      ...(operation === "request_offer" && { items: [{ sku: "$product.sku", quantity: 1 }] }),
      ...step.message,
    };
    const fields = Object.entries(written).filter(([, value]) => value !== null);
    const filled = resolve(
      { on: step.on, message: Object.fromEntries(fields), signature: step.signature },
      this.scope,
    ) as Pick<Call, "on" | "message" | "signature">;
    return {
      ...filled,
      on: filled.on === undefined ? undefined : textOf(filled.on),
      operation,
      door: isTool ? (step.door ?? this.door) : "http",
      by: step.by ?? (["list_products", "fetch"].includes(operation) ? "nobody" : "agent"),
      raw,
      method,
      headers,
    };
  }

  /** A tool's result has no HTTP status or headers to compare. */
  #mismatch(
    reply: Reply,
    { status, headers, ...rest }: Record<string, unknown>,
  ): string | undefined {
    const comparable = reply.status !== undefined || Number(status) >= 400;
    const pattern = {
      ...(status !== undefined && comparable && { status }),
      ...rest,
      ...(headers !== undefined && reply.headers && { headers }),
    };
    return mismatch(reply, pattern, this.scope);
  }

  /** Whether an honest store may have given this answer in place of the expected one. */
  #isExcused(step: Send, exchange: Exchange): boolean {
    const { status = 200, body } = exchange.reply;
    const { id } = exchange.call.message ?? {};
    const isRepeat = this.#exchanges.filter(({ call }) => id && call.message?.id === id).length > 1;
    const expectsOffer = Object.values(step.expect ?? {}).some((pattern) => pattern.status === 201);
    if (isDeclined(exchange) && expectsOffer && !isRepeat) return true;
    if (at(body, "code") === "item_unavailable" && !isRepeat) return true;
    if (step.do === "fetch" && status >= 300 && status < 400) return true;
    return this.#hasLapsed();
  }

  #hasLapsed(): boolean {
    const { body } = this.#exchanges.at(-1)?.reply ?? {};
    const speaksOfExpiry =
      at(body, "code") === "offer_expired" ||
      at(body, "code") === "review_closed" ||
      at(body, "status") === "expired";
    return speaksOfExpiry && this.visit.clock.mayHavePassed(this.#expiry);
  }

  #giveUp({ call, reply }: Exchange): never {
    if (this.#hasLapsed()) throw new Lapsed("offers that last until the case is done");
    throw new Unchecked(`another answer to ${call.operation} than ${gist(reply)}`);
  }

  #record(findings: readonly Finding[]): void {
    for (const { requirement, fault } of findings) {
      if (!fault) this.held.add(requirement);
      else if (!this.faults.some((known) => known.requirement === requirement))
        this.faults.push({ requirement, fault, exchanges: [...this.#exchanges] });
    }
  }
}

/** Any store may give a signed agent list prices. */
function isDeclined({ call, reply }: Exchange): boolean {
  return call.by !== "nobody" && at(reply.body, "type") === "ListPrices";
}

/** A case can bring about any busy answer, except that the store itself or its proxy is down. */
function isProvoked({ body }: Reply): boolean {
  return at(body, "code") !== undefined && at(body, "code") !== "unavailable";
}

/** Waits for all, so that none is still running when the case is tidied up. */
async function settle<T>(tasks: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
