// The assertions that apply to every response, whatever its case expects: a valid message,
// prices between floor and list, the disclosure, the proof and no leak.

import { StoreError } from "../../buyer/client/errors.js";
import type { Transport } from "../../buyer/client/transport.js";
import { createProofVerifier } from "../../buyer/client/verify.js";
import { errorText } from "../../lib/errors.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import type { Discovery, ListedProduct } from "../../protocol/discovery.js";
import { isWithin } from "../../protocol/labels.js";
import { formatMoney, isCurrency, type Minor } from "../../protocol/money.js";
import type { DocumentName } from "../../protocol/openapi.js";
import { homesOf } from "../../protocol/places.js";
import { PROBLEMS, type Problem } from "../../protocol/problems.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { type CatalogSample, listProducts } from "./catalog-sample.js";
import { arithmeticError, schemaErrors } from "./document.js";
import {
  type Assertion,
  type Exchange,
  isRefusal,
  type StoreRequest,
  type StoreResponse,
} from "./exchange.js";
import { at, minorOf, show, textOf } from "./json.js";
import { checkLeaks } from "./leaks.js";
import type { StoreSession } from "./session.js";
import { AGENT_OPERATIONS, type Agents, type Operation } from "./suite.js";

/** What each operation may answer with. Responses to other operations get no standing checks. */
const RESPONSE_KINDS: Partial<Record<Operation, readonly DocumentName[]>> = {
  list_products: ["CatalogPage"],
  request_offer: ["Offer", "ListPrices"],
  get_offer: ["Offer"],
  counter_offer: ["Offer"],
  accept_offer: ["Handoff"],
  reject_offer: ["Closed"],
  expire_offer: ["Closed"],
  hold: ["Redemption"],
  confirm: ["RedemptionStatus"],
  release: ["RedemptionStatus"],
};

/** From a price that is this close to the floor, a store may step onto the floor by chance. */
const NEAR_FLOOR: Minor = 100;

export class StandingChecks {
  readonly #listPrices = new Map<string, Minor | undefined>();
  /** Amounts that the store has given as prices. Repeating one is no leak. */
  readonly #publicAmounts: Set<Minor>;
  readonly #proofVerifiers = new Map<string, (offer: Offer) => Promise<void>>();

  constructor(
    private readonly session: StoreSession,
    private readonly sample: CatalogSample,
    { transport, store, agents }: { transport: Transport; store: Discovery; agents: Agents },
  ) {
    this.#rememberListPrices(sample.listed);
    this.#publicAmounts = new Set([...this.#listPrices.values()].flatMap((price) => price ?? []));
    if (sample.abroad) this.#rememberListPrices([sample.abroad]);
    for (const [sender, identity] of Object.entries(agents)) {
      if (!identity) continue;
      const name = agentName(agentIdentity(identity.agent) ?? "");
      this.#proofVerifiers.set(sender, createProofVerifier(transport, store, name));
    }
  }

  async check(exchange: Exchange): Promise<Assertion[]> {
    const { request, response } = exchange;
    const kinds = RESPONSE_KINDS[request.operation];
    if (!kinds) return [];
    const isToAgent = (AGENT_OPERATIONS as readonly string[]).includes(request.operation);
    const assertions = isToAgent ? checkLeaks(exchange, this.sample, this.#publicAmounts) : [];
    if (isRefusal(response)) return [...assertions, ...checkProblem(response)];

    const earlier = this.session.offers.get(request.on ?? "");
    const type = at(response.body, "type");
    // This comes before the schema, so that a missing disclosure breaks its own requirement too.
    if (type === "Offer" || type === "Handoff")
      assertions.push(...checkDisclosure(exchange, earlier));
    const kind = kinds.find((name) => name === type) ?? kinds[0] ?? "Offer";
    const [invalid] = schemaErrors(kind, response.body);
    const failure = invalid && `not a valid ${kind}: ${invalid}`;
    assertions.push({ requirement: "MESSAGE-1", failure });
    if (invalid || !["Offer", "ListPrices", "Handoff"].includes(kind)) return assertions;

    const message = response.body as Offer | ListPrices | Handoff;
    assertions.push({ requirement: "MESSAGE-2", failure: arithmeticError(message) });
    assertions.push(...(await this.#checkPrices(request, message, earlier)));
    if (message.type !== "Offer") return assertions;
    return [
      ...assertions,
      ...checkTerms(request, message),
      ...(await this.#checkProof(request, message)),
    ];
  }

  /** `earlier` is the offer that the request was about, if any. */
  async #checkPrices(
    request: StoreRequest,
    message: Offer | ListPrices | Handoff,
    earlier: Offer | undefined,
  ): Promise<Assertion[]> {
    const { currency } = message;
    if (!isCurrency(currency)) return [];
    // The merchant's floors are in the store's first currency, and its rates are not known.
    const floorTable = currency === this.sample.currency ? this.sample.floorTable : undefined;
    const amount = (text: unknown): Minor => minorOf(text, currency) ?? Number.NaN;
    const money = (minor: Minor): string => formatMoney(minor, currency);
    const isConsumer = isForConsumer(request, earlier);
    // The catalog gives consumer prices in the store's own market. Others may differ from them.
    const followsCatalog =
      request.operation === "request_offer" && !request.message?.market && isConsumer;

    const assertions: Assertion[] = [];
    for (const { sku, quantity, unit_price, list_unit_price } of message.lines) {
      const expect = (requirement: string, holds: boolean, why: string): void => {
        assertions.push(assertion(requirement, holds, `${sku} is priced at ${unit_price}, ${why}`));
      };
      const [price, statedList] = [amount(unit_price), amount(list_unit_price)];
      if (Number.isNaN(price + statedList)) continue;
      // By lowering the list price that it states, a store could hide a price under the floor.
      const earlierList = earlier?.lines.find((line) => line.sku === sku)?.list_unit_price;
      const asksCatalog = followsCatalog || statedList < amount(earlierList);
      const list = asksCatalog ? await this.#listPrice(sku, currency, statedList) : statedList;
      if (message.type === "ListPrices") {
        expect("UNSIGNED-2", price === list, `but its list price is ${money(list)}`);
        continue;
      }
      const most = Math.min(list, statedList);
      if (isConsumer) expect("LIST-1", price <= most, `above its list price of ${money(most)}`);

      const floor = floorTable?.get(sku)?.floor;
      if (floor === undefined || request.operation === "get_offer") continue;
      expect("FLOOR-1", price >= Math.min(floor, list), `below its floor of ${money(floor)}`);
      const isLowball = amount(request.message?.total) * 2 < floor * quantity;
      const room = amount(earlier?.lines[0]?.unit_price) - floor;
      if (message.lines.length === 1 && isLowball && room > NEAR_FLOOR)
        expect("LEAK-3", price !== floor, "its very floor, in answer to a derisory bid");
    }
    return assertions;
  }

  /** The catalog's price, which is read again if it is not the stated one, in case it has changed. */
  async #listPrice(sku: string, currency: string, stated: Minor): Promise<Minor> {
    const key = `${currency} ${sku}`;
    const other = currency === this.sample.currency ? undefined : currency;
    if (this.#listPrices.has(key) && this.#listPrices.get(key) !== stated)
      this.#rememberListPrices(await listProducts(this.session, sku, other));
    return this.#listPrices.get(key) ?? stated;
  }

  #rememberListPrices(products: readonly ListedProduct[]): void {
    for (const { sku, list_price, currency } of products)
      this.#listPrices.set(`${currency} ${sku}`, minorOf(list_price, currency));
  }

  async #checkProof({ by }: StoreRequest, offer: Offer): Promise<Assertion[]> {
    const verify = this.#proofVerifiers.get(by);
    if (!verify) return [];
    try {
      await verify(offer);
      return [{ requirement: "OFFER-5" }];
    } catch (error) {
      // If the store's keys cannot be fetched, the proof is neither right nor wrong.
      if (error instanceof StoreError && error.code === "unreachable") return [];
      return [{ requirement: "OFFER-5", failure: errorText(error) }];
    }
  }
}

function checkProblem({ status, headers, body }: StoreResponse): Assertion[] {
  const [invalid] = schemaErrors("Problem", body);
  if (invalid) return [{ requirement: "PROBLEM-1", failure: `not a valid problem: ${invalid}` }];
  const { code, status: stated } = body as Problem;
  const expected = at(PROBLEMS, `${code}.0`) ?? stated;
  const failure = [
    (status !== expected || stated !== expected) && `${code} must have status ${expected}`,
    headers &&
      !headers["content-type"]?.startsWith("application/problem+json") &&
      "a problem must be sent as application/problem+json",
  ].find(Boolean);
  const assertions: Assertion[] = [{ requirement: "PROBLEM-1", failure: failure || undefined }];
  const needsRetryAfter = status === 503 || code === "rate_limited";
  const header = status === 403 ? "accept-signature" : needsRetryAfter && "retry-after";
  if (headers && header)
    assertions.push(assertion("PROBLEM-2", !!headers[header], `${code} came without ${header}`));
  return assertions;
}

/** A bid counts as met only on the terms that came with it. */
function checkTerms({ operation, message }: StoreRequest, offer: Offer): Assertion[] {
  const has = (code: string): boolean => offer.reasons.some((reason) => reason.code === code);
  if (operation !== "counter_offer" || !has("bid_met")) return [];
  const perks = offer.terms.perks?.map(({ code }) => code) ?? [];
  const lacks = [message?.perks ?? []].flat().some((code) => !perks.includes(textOf(code)));
  return [
    assertion("TERMS-3", !has("term_declined"), "bid_met stands beside term_declined"),
    assertion("TERMS-3", !lacks, "bid_met, but the offer lacks a perk that was asked for"),
  ];
}

function checkDisclosure({ request, response }: Exchange, earlier?: Offer): Assertion[] {
  const { body, text } = response;
  const statement = at(body, "disclosure.statement");
  const isStated = typeof statement === "string" && statement.trim() !== "";
  const isMarked = at(body, "type") !== "Offer" || at(body, "pricing") === "rule-based";
  const mustShow = at(body, "disclosure.must_show") === true;
  const listed = at(body, "disclosure.labels");
  const labels = Array.isArray(listed) ? listed.map((label) => textOf(at(label, "text"))) : [];
  const isInText = (label: string): boolean =>
    text.includes(label) || text.includes(JSON.stringify(label));
  return [
    assertion("DISCLOSE-1", isStated, "the disclosure has no statement"),
    assertion("DISCLOSE-1", isMarked, 'the offer does not say "pricing": "rule-based"'),
    ...(isForConsumer(request, earlier)
      ? [assertion("DISCLOSE-2", mustShow, "must_show is not true")]
      : []),
    ...(isForConsumer(request, earlier) && isAtHomeInEu(body)
      ? [assertion("DISCLOSE-3", labels.length > 0, "an offer with no market has no EU label")]
      : []),
    ...(earlier?.disclosure.labels ?? []).map(({ text: label }) =>
      assertion("DISCLOSE-4", labels.includes(label), `the label ${show(label)} was dropped`),
    ),
    ...(request.channel === "mcp" ? labels : []).map((label) =>
      assertion("DISCLOSE-5", isInText(label), `the text content lacks the label ${show(label)}`),
    ),
  ];
}

/** Whether an Offer that names no market is in a currency of the EU, whose label every store owes. */
function isAtHomeInEu(body: unknown): boolean {
  if (at(body, "type") !== "Offer" || at(body, "market") !== undefined) return false;
  return homesOf(textOf(at(body, "currency"))).some((place) => isWithin(place, "EU"));
}

function isForConsumer(request: StoreRequest, earlier: Offer | undefined): boolean {
  return (earlier?.buyer_type ?? request.message?.buyer_type) !== "business";
}

function assertion(requirement: string, holds: boolean, failure: string): Assertion {
  return { requirement, failure: holds ? undefined : failure };
}
