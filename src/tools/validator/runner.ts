// Runs the conformance cases. It sends each step, asserts what the step expects, and tells a broken
// requirement from a case that could not be checked.
import { type Instant, SECOND } from "../../lib/time.js";
import type { Discovery, ListedProduct } from "../../protocol/discovery.js";
import { formatMoney } from "../../protocol/money.js";
import type { CatalogSample } from "./catalog-sample.js";
import {
  type Assertion,
  type Exchange,
  isBusy,
  isRefusal,
  NotCheckedError,
  type StoreRequest,
  type StoreResponse,
  summarize,
} from "./exchange.js";
import { at, textOf } from "./json.js";
import { mismatch, resolve, type Scope } from "./patterns.js";
import type { StoreSession } from "./session.js";
import type { StandingChecks } from "./standing-checks.js";
import {
  AGENT_OPERATIONS,
  type ChannelName,
  type Need,
  type Step,
  type TestCase,
} from "./suite.js";

/** How often a case is started, if its offer keeps expiring before the last step. */
const MAX_TRIES = 3;
/** How often a step with `until` is sent. */
const MAX_REPEATS = 150;
/** A wait may exceed `--wait` by this, to allow for the difference between the two clocks. */
const WAIT_SLACK_MS = 10 * SECOND;

/** For each need, what the user would have to supply. False if the need is met. */
export type UnmetNeeds = Readonly<Record<Need, string | false>>;

/** A service that answers every request with 503. The fixture store calls it. */
export interface Outage {
  readonly url: string;
  /** Delays its responses until `end`, so that a case can act while the store waits for one. */
  stall(): { readonly called: Promise<void>; end(): void };
}

interface RunContext {
  readonly session: StoreSession;
  readonly store: Discovery;
  readonly sample: CatalogSample;
  readonly unmetNeeds: UnmetNeeds;
  readonly checks: StandingChecks;
  /** The longest wait for offers to expire, in milliseconds. */
  readonly wait: number;
  readonly outage?: Outage;
}

interface FailedAssertion extends Required<Assertion> {
  /** The case's exchanges, up to the one that failed. */
  readonly exchanges: readonly Exchange[];
}

/** What became of one case, over one channel, for one product. */
export interface CaseResult {
  readonly testCase: TestCase;
  readonly channel: ChannelName;
  readonly product?: ListedProduct;
  /** The requirements for which an assertion passed. */
  readonly passed: Set<string>;
  readonly failures: FailedAssertion[];
  /** What the case lacked, if it could not be checked. */
  needs?: string[];
}

/** An offer expired before its case was done, so the case says nothing about the store. */
class OfferExpiredError extends NotCheckedError {}

export async function runCases(
  cases: readonly TestCase[],
  context: RunContext,
): Promise<CaseResult[]> {
  const { session, sample, wait } = context;
  const [first] = sample.products;
  const results = cases.flatMap((testCase) =>
    testCase.doors.flatMap((channel) =>
      (testCase.each_product && first ? sample.products : [first]).map(
        (product): CaseResult => ({ testCase, channel, product, passed: new Set(), failures: [] }),
      ),
    ),
  );

  for (const result of results.filter(({ testCase }) => !testCase.wait_until)) {
    await startCase(result, context);
    await session.cleanUp();
  }

  // Cases that wait for an expiry start together, after the others, so that they share one wait.
  const waiting: { result: CaseResult; runner: CaseRunner; until: Instant }[] = [];
  for (const result of results.filter(({ testCase }) => testCase.wait_until)) {
    const runner = await startCase(result, context);
    if (!runner) continue;
    await catchNotChecked(result, async () => {
      const until = Date.parse(textOf(resolve(result.testCase.wait_until, runner.scope)));
      // Negated, so that a time that does not parse is refused too.
      if (!(session.clock.timeUntil(until) <= wait + WAIT_SLACK_MS))
        throw new NotCheckedError("a longer --wait");
      waiting.push({ result, runner, until });
    });
  }
  for (const { result, runner, until } of waiting.sort((a, b) => a.until - b.until)) {
    await session.waitUntil(until);
    await catchNotChecked(result, () => runner.run(result.testCase.afterwards, until));
  }
  return results;
}

/** Runs a case's `steps` and fills in its result. Returns the runner if every step passed. */
async function startCase(result: CaseResult, context: RunContext): Promise<CaseRunner | undefined> {
  const { testCase, channel, product } = result;
  const { store, sample, unmetNeeds } = context;
  const { currency } = (testCase.needs.includes("currencies") && sample.abroad) || sample;
  const floor = sample.floorTable.get(product?.sku ?? "")?.floor;

  const needs: Need[] = channel === "mcp" ? [...testCase.needs, "mcp"] : testCase.needs;
  const unmet = [...new Set(needs.flatMap((need) => unmetNeeds[need] || []))];
  if (unmet.length === 0 && needs.includes("floors") && floor === undefined)
    unmet.push(`the floor of ${product?.sku} (--floors)`);
  if (unmet.length > 0) {
    result.needs = unmet;
    return undefined;
  }

  const variables = {
    store,
    product: { ...product, floor: floor === undefined ? undefined : formatMoney(floor, currency) },
    second: sample.products[1],
    abroad: sample.abroad,
    unit: formatMoney(1, currency),
    foreign_currency: ["CHF", "NZD", "MNT", "BWP"].find((code) => !store.currencies.includes(code)),
  };
  for (let tries = 1; ; tries++) {
    const scope = { currency, variables: { ...variables }, ids: new Map() };
    const runner = new CaseRunner(context, result, scope);
    const ending = await catchNotChecked(result, () => runner.run(testCase.steps));
    const mayRetry = tries < MAX_TRIES && result.failures.length === 0;
    if (ending === true) return runner;
    if (!(ending instanceof OfferExpiredError && mayRetry)) return undefined;
    result.passed.clear();
    result.needs = undefined;
  }
}

/** Records in the result why the task could not be checked, and returns that error. */
async function catchNotChecked<T>(
  result: CaseResult,
  task: () => Promise<T>,
): Promise<T | NotCheckedError> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof NotCheckedError)) throw error;
    result.needs = [error.message];
    return error;
  }
}

/** Runs the steps of one case once, and records their assertions in its result. */
class CaseRunner {
  readonly #exchanges: Exchange[] = [];
  /** When the first of the case's open offers expires. */
  #expiry: Instant = Infinity;

  constructor(
    private readonly context: RunContext,
    private readonly result: CaseResult,
    readonly scope: Scope,
  ) {}

  /** Stops and returns false at the first step that fails, since later ones depend on it. */
  async run(steps: readonly Step[], waitedUntil: Instant = -Infinity): Promise<boolean> {
    // After a deliberate wait for expiry, an expired offer is expected and no longer excuses a step.
    if (waitedUntil >= this.#expiry) this.#expiry = Infinity;
    for (const step of steps) {
      if (this.context.session.stopped) throw new NotCheckedError("a run that is not cut short");
      if (!(await this.#runStep(step))) return false;
    }
    return true;
  }

  async #runStep(step: Step): Promise<boolean> {
    const exchanges = await this.#sendStep(step);
    const isSetUp = !step.expect && !step.together && !step.until;
    const assertions: Assertion[] = [];
    for (const exchange of exchanges) {
      const { response } = exchange;
      const expected = Object.entries(step.expect ?? {}).map(([requirement, pattern]) => ({
        requirement,
        failure: this.#mismatch(response, pattern),
      }));
      if (isSetUp && (isRefusal(response) || isDeclined(exchange))) this.#skip(exchange);
      // A busy response would pass an assertion such as "is not an offer" without proving anything.
      if (isBusy(response) && !(step.impatient && isCausedByCase(response))) this.#skip(exchange);
      if (expected.some(({ failure }) => failure) && this.#isExcused(step, exchange))
        this.#skip(exchange);
      assertions.push(...expected);
    }
    const responses = exchanges.map(({ response }) => response);
    for (const [requirement, pattern] of Object.entries(step.together ?? {})) {
      const failure = mismatch(responses, pattern, this.scope, "answers");
      const provesNothing = exchanges.every(isDeclined) || (failure && this.#hasOfferExpired());
      if (provesNothing && exchanges[0]) this.#skip(exchanges[0]);
      assertions.push({ requirement, failure });
    }
    this.#record(assertions);
    return assertions.every(({ failure }) => !failure);
  }

  async #sendStep(step: Step): Promise<Exchange[]> {
    if (step.until) return [await this.#sendUntil(step, step.until)];
    if (step.meanwhile) return [await this.#sendStalled(step, step.meanwhile)];
    const copies = Array.from({ length: step.copies ?? 1 }, () => this.#send(step));
    // Even if one copy throws, the others must end before the case's offers are closed.
    await Promise.allSettled(copies);
    return Promise.all(copies);
  }

  async #sendUntil(step: Step, until: Record<string, unknown>): Promise<Exchange> {
    const latestBody = (): unknown => this.scope.variables[step.as ?? ""];
    const countersLeft = (): number => Number(textOf(at(latestBody(), "counters_left")));
    // The condition may hold already, as at a store that allows no counter-offer.
    const before = { body: latestBody(), text: "", replayed: false };
    const last = this.#exchanges.at(-1);
    if (last && before.body && !this.#mismatch(before, until)) return last;
    for (let count = 1; ; count++) {
      const left = countersLeft();
      const exchange = await this.#send(step);
      if (!this.#mismatch(exchange.response, until)) return exchange;
      // A bid that was met, or that used up no round, would be repeated for ever.
      const isStuck = step.do === "counter_offer" && !(countersLeft() < left);
      if (count === MAX_REPEATS || isRefusal(exchange.response) || isStuck) this.#skip(exchange);
    }
  }

  /** Sends the step, and runs the `meanwhile` steps while the store waits for the failing service. */
  async #sendStalled(step: Step, meanwhile: readonly Step[]): Promise<Exchange> {
    const stall = this.context.outage?.stall();
    const pending = this.#send(step);
    try {
      const answeredFirst = await Promise.race([pending, stall?.called ?? pending]);
      if (answeredFirst)
        throw new NotCheckedError("a store that calls the fixture's failing service");
      for (const each of meanwhile) if (!(await this.#runStep(each))) break;
    } finally {
      stall?.end();
      await Promise.allSettled([pending]);
    }
    return pending;
  }

  async #send(step: Step): Promise<Exchange> {
    const { session, checks } = this.context;
    const request = this.#requestFor(step);
    const response = await (step.impatient ? session.sendOnce(request) : session.send(request));
    const exchange = { request, response };
    const { body } = response;
    this.#exchanges.push(exchange);
    if (step.as) this.scope.variables[step.as] = body;
    if (at(body, "type") === "Offer" && at(body, "status") === "open")
      this.#expiry = Math.min(this.#expiry, Date.parse(textOf(at(body, "expires_at"))));
    // A proxy in front of the store sends error pages of its own, which the protocol does not govern.
    const isFromProxy = isBusy(response) && at(body, "code") === undefined;
    if (!isFromProxy) this.#record(await checks.check(exchange));
    return exchange;
  }

  #requestFor(step: Step): StoreRequest {
    const { do: operation, raw, method, headers } = step;
    const isTool = [...AGENT_OPERATIONS, "list_tools"].includes(operation);
    const isMessage = operation.endsWith("_offer") && operation !== "get_offer";
    const withDefaults = {
      ...(isMessage && { id: "$new_id" }),
      ...(operation === "request_offer" && { items: [{ sku: "$product.sku", quantity: 1 }] }),
      ...step.message,
    };
    const fields = Object.entries(withDefaults).filter(([, value]) => value !== null);
    const resolved = resolve(
      { on: step.on, message: Object.fromEntries(fields), signature: step.signature },
      this.scope,
    ) as Pick<StoreRequest, "on" | "message" | "signature">;
    return {
      ...resolved,
      on: resolved.on === undefined ? undefined : textOf(resolved.on),
      operation,
      channel: isTool ? (step.door ?? this.result.channel) : "http",
      by: step.by ?? (["list_products", "fetch"].includes(operation) ? "nobody" : "agent"),
      raw,
      method,
      headers,
    };
  }

  /** Leaves out of the pattern what an MCP result cannot have: headers, and a status under 400. */
  #mismatch(
    response: StoreResponse,
    { status, headers, ...rest }: Record<string, unknown>,
  ): string | undefined {
    const comparesStatus = response.status !== undefined || Number(status) >= 400;
    const pattern = {
      ...(status !== undefined && comparesStatus && { status }),
      ...rest,
      ...(headers !== undefined && response.headers && { headers }),
    };
    return mismatch(response, pattern, this.scope);
  }

  /** Whether a conforming store may send this response in place of the expected one. */
  #isExcused(step: Step, exchange: Exchange): boolean {
    const { status = 200, body } = exchange.response;
    const { id } = exchange.request.message ?? {};
    const isReplay =
      this.#exchanges.filter(({ request }) => id && request.message?.id === id).length > 1;
    const expectsOffer = Object.values(step.expect ?? {}).some((pattern) => pattern.status === 201);
    if (isDeclined(exchange) && expectsOffer && !isReplay) return true;
    if (at(body, "code") === "item_unavailable" && !isReplay) return true;
    if (step.do === "fetch" && status >= 300 && status < 400) return true;
    return this.#hasOfferExpired();
  }

  /** Whether the last response says that an offer expired, at a time when one really may have. */
  #hasOfferExpired(): boolean {
    const { body } = this.#exchanges.at(-1)?.response ?? {};
    const saysExpired =
      at(body, "code") === "offer_expired" ||
      at(body, "code") === "review_closed" ||
      at(body, "status") === "expired";
    return saysExpired && this.context.session.clock.mayHavePassed(this.#expiry);
  }

  /** Ends the case as not checked, because of this exchange. */
  #skip({ request, response }: Exchange): never {
    if (this.#hasOfferExpired())
      throw new OfferExpiredError("offers that last until the case is done");
    throw new NotCheckedError(`another answer to ${request.operation} than ${summarize(response)}`);
  }

  #record(assertions: readonly Assertion[]): void {
    const { passed, failures } = this.result;
    for (const { requirement, failure } of assertions) {
      if (!failure) passed.add(requirement);
      else if (!failures.some((known) => known.requirement === requirement))
        failures.push({ requirement, failure, exchanges: [...this.#exchanges] });
    }
  }
}

/** Whether a signed agent got list prices in place of an offer, which any store may do. */
function isDeclined({ request, response }: Exchange): boolean {
  return request.by !== "nobody" && at(response.body, "type") === "ListPrices";
}

/** A case can cause any busy response, except one that says that the store or its proxy is down. */
function isCausedByCase({ body }: StoreResponse): boolean {
  return at(body, "code") !== undefined && at(body, "code") !== "unavailable";
}
