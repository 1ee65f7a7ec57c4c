// Shows what the policy allows: how low each product can go, and a trial of one basket.

import { z } from "zod";
import { currenciesOfStore } from "../../config/currencies.js";
import { reputationSettings } from "../../config/identity.js";
import { counterOffer } from "../../core/negotiation/counter-offer.js";
import { requireCurrency } from "../../core/negotiation/currencies.js";
import type { Ledger } from "../../core/negotiation/ledger.js";
import type { Event } from "../../core/negotiation/lifecycle.js";
import type { Negotiation } from "../../core/negotiation/negotiation.js";
import { requestOffer } from "../../core/negotiation/request-offer.js";
import type { Services } from "../../core/negotiation/services.js";
import { type Allowance, type LimitCause, policyTable } from "../../core/pricing/policy-table.js";
import { policyWarnings } from "../../core/pricing/warnings.js";
import { MoneyInput } from "../../protocol/fields.js";
import { formatMoney } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { CatalogQuery, OfferRequest } from "../../protocol/requests.js";
import { Agent, pageSize } from "./inputs.js";
import type { MerchantServices } from "./state.js";
import { optionalMoney, type TimelineStep, timelineOf } from "./views.js";

const ANY_AGENT = "https://trial.invalid/";

const PolicyQuery = z.strictObject({ ...CatalogQuery.shape, limit: pageSize(50) });

const TrialRequest = z.strictObject({
  ...OfferRequest.pick({
    items: true,
    buyer_type: true,
    market: true,
    currency: true,
    delivery_window: true,
  }).shape,
  agent: Agent.optional(),
  reputation: z.number().min(0).max(1).optional(),
  bids: z.array(MoneyInput).max(10).default([]),
});

/** Amounts are for one unit. */
export interface AllowanceView {
  readonly limit: string;
  readonly lowest_offer: string;
  readonly set_by: LimitCause;
  readonly rule?: string;
  readonly min_quantity: number;
}

export interface PolicyView {
  readonly currency: string;
  /** Those that can be asked for, the store's own first. */
  readonly currencies: readonly string[];
  readonly products: readonly {
    readonly sku: string;
    readonly title: string;
    readonly list_price: string;
    readonly cost?: string;
    readonly ordinary: AllowanceView;
    readonly deepest: AllowanceView;
  }[];
  readonly warnings: readonly string[];
  readonly next_cursor?: string;
}

export interface Trial {
  readonly currency: string;
  readonly timeline: readonly TimelineStep[];
  /** Why there is no offer, or why a bid brought no new one. */
  readonly remarks: readonly string[];
  readonly would_wait_for_review: boolean;
}

/**
 * @route GET /agent-offers/merchant/policy
 * Gives `warnings`, and `products` with the `deepest` and the `ordinary` allowance of each. The
 * warnings cover products only if the whole catalog fits one page.
 */
export async function showPolicy(
  services: MerchantServices,
  input: unknown,
): Promise<Result<PolicyView>> {
  const search = parseInput(PolicyQuery, input);
  if (!search.ok) return search;
  const { currency: asked, ...wanted } = search.value;
  const inCurrency = requireCurrency(services, asked);
  if (!inCurrency.ok) return inCurrency;
  const { config, catalog, now, storeSecret } = inCurrency.value;
  const { currency, exchange } = config.store;
  const { products, nextCursor } = await catalog.search(wanted);
  const rows = products.map(policyTable(config, storeSecret, now()));
  const isWholeCatalog = !(search.value.query ?? search.value.cursor ?? nextCursor ?? exchange);
  const view = ({ limit, lowest, bound, rule, quantity }: Allowance): AllowanceView => ({
    limit: formatMoney(limit, currency),
    lowest_offer: formatMoney(lowest.min, currency),
    set_by: bound,
    rule,
    min_quantity: quantity,
  });
  return ok({
    currency,
    currencies: currenciesOfStore(services.config.store),
    products: rows.map(({ product, listPrice, ordinary, deepest }) => ({
      sku: product.sku,
      title: product.title,
      list_price: formatMoney(listPrice, currency),
      cost: optionalMoney(product.cost || undefined, currency),
      ordinary: view(ordinary),
      deepest: view(deepest),
    })),
    warnings: policyWarnings(config, isWholeCatalog ? rows : [], now()),
    next_cursor: nextCursor,
  });
}

/**
 * Runs the real operations on a throwaway ledger, so that a trial shows what an agent would get.
 *
 * @route POST /agent-offers/merchant/policy/try
 * Plays a basket and `bids` through the code that answers agents, and stores nothing. It answers
 * with `currency`, `timeline`, `remarks` and `would_wait_for_review`. It ignores pauses, blocks,
 * rate limits, the daily budget, `identity.unlisted_agents` and `identity.min_reputation`.
 */
export async function tryBasket(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Trial>> {
  const parsed = parseInput(TrialRequest, input);
  if (!parsed.ok) return parsed;
  const { config } = services;
  const newcomer = reputationSettings(config.identity)?.newcomer;
  const { agent = ANY_AGENT, reputation = newcomer, bids, ...request } = parsed.value;
  const caller = { strength: "bound", agent } as const;
  const ledger = new ScratchLedger();
  const scratch: Services = {
    ...services,
    ledger,
    observers: [],
    admission: {
      admit: async () => ({ reputation }),
      limit: async () => undefined,
      limitFollowUp: async () => undefined,
      limitStorage: () => undefined,
      chargeStorage: () => undefined,
    },
  };

  const first = await requestOffer(scratch, caller, { ...request, id: crypto.randomUUID() });
  if (!first.ok) return first;
  let answer = first.value.message;
  const remarks: string[] = [];
  if (answer.type === "ListPrices") {
    remarks.push(`An agent would get list prices: ${answer.reasons[0]?.message}`);
  } else {
    for (const total of bids) {
      const message = { id: crypto.randomUUID(), total };
      const reply = await counterOffer(scratch, caller, answer.offer_id, message);
      if (reply.ok) answer = reply.value.message;
      if (!reply.ok) remarks.push(`The bid of ${total} is refused. ${reply.problem.detail}`);
      else if (reply.value.status === 200)
        remarks.push(`The bid of ${total} is not below the offer, so the offer stands.`);
    }
  }
  const { negotiation, events } = ledger;
  return ok({
    currency: answer.currency,
    timeline: negotiation ? timelineOf({ negotiation, events }) : [],
    remarks,
    would_wait_for_review: negotiation?.review !== undefined,
  });
}

/** Holds one negotiation, and forgets its answers, jobs and budget. */
class ScratchLedger implements Ledger {
  negotiation?: Negotiation;
  readonly events: Event[] = [];

  load: Ledger["load"] = async () => this.negotiation;
  completeId: Ledger["completeId"] = async () => undefined;
  loadByCode: Ledger["loadByCode"] = async () => undefined;
  loadByOrder: Ledger["loadByOrder"] = async () => undefined;
  eventsOf: Ledger["eventsOf"] = async () => this.events;
  findReplay: Ledger["findReplay"] = async () => ({});
  commit: Ledger["commit"] = async ({ transition }) => {
    if (transition) {
      this.negotiation = transition.after;
      this.events.push(transition.event);
    }
    return "committed";
  };
}
