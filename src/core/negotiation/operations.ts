import type { CatalogPage, ListedProduct } from "../../protocol/discovery.js";
import type { Minor } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { Expire, GtinQuery, Reject } from "../../protocol/requests.js";
import type { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { Caller } from "../agents/caller.js";
import { skuOfGtin } from "../catalog/gtins.js";
import { accept } from "./accept.js";
import type { Answer, Decision } from "./commit.js";
import { counterOffer } from "./counter-offer.js";
import { requireCurrency } from "./currencies.js";
import {
  type CurrentOffer,
  findOffer,
  type OfferOperation,
  offerOperation,
  requireStrong,
  runOnOffer,
} from "./follow-up.js";
import { advance, type Event, requireState, stateAt } from "./lifecycle.js";
import { listedProduct, listProducts } from "./list-prices.js";
import type { State } from "./negotiation.js";
import { type QuoteView, readQuote } from "./quotes.js";
import { renderClosed, renderHandoff, renderOffer } from "./render.js";
import { requestOffer } from "./request-offer.js";
import type { Services } from "./services.js";

export type { QuoteView };

type Reply<T> = Promise<Result<Answer<T>>>;

/**
 * All that an agent can do, through any channel. Messages arrive unchecked, so that no channel can forget
 * a rule. Arguments and results are plain data.
 */
export interface Operations {
  listProducts(query: unknown): Promise<Result<CatalogPage>>;
  /** Undefined too if it has no price in `currency`, which is by default the store's own. */
  getProduct(sku: string, currency?: string): Promise<Result<ListedProduct | undefined>>;
  /** The SKU of the one product that has this GTIN. */
  findSku(gtin: unknown): Promise<Result<string>>;
  requestOffer(caller: Caller, message: unknown): Reply<Offer | ListPrices>;
  getOffer(caller: Caller, offerId: string): Reply<Offer>;
  /** Every round of the negotiation that this offer is part of. It stores nothing, not even a nonce. */
  history(caller: Caller, offerId: string): Promise<Result<OfferHistory>>;
  /** The offer behind a quote's link, which needs no signature. */
  readQuote(token: string): Promise<Result<QuoteView>>;
  counterOffer(caller: Caller, offerId: string, message: unknown): Reply<Offer>;
  accept(caller: Caller, offerId: string, message: unknown): Reply<Handoff>;
  reject(caller: Caller, offerId: string, message: unknown): Reply<Closed>;
  expire(caller: Caller, offerId: string, message: unknown): Reply<Closed>;
}

export interface OfferHistory {
  /** Oldest first, each with the bid that it answered. */
  readonly rounds: readonly { readonly bid?: Minor; readonly offer: Offer }[];
  /** While the offer is accepted or redeemed. */
  readonly handoff?: Handoff;
}

export function createOperations(services: Services): Operations {
  return {
    listProducts: (query) => listProducts(services, query),
    async getProduct(sku, currency) {
      const view = requireCurrency(services, currency?.toUpperCase());
      if (!view.ok) return view;
      const [product] = await view.value.catalog.get([sku]);
      return ok(product && listedProduct(view.value.config.store, product, services.now()));
    },
    async findSku(gtin) {
      const query = parseInput(GtinQuery, { gtin });
      return query.ok ? skuOfGtin(services.catalog, query.value.gtin) : query;
    },
    requestOffer: (...args) => requestOffer(services, ...args),
    getOffer: (...args) => getOffer(services, ...args),
    history: (...args) => history(services, ...args),
    readQuote: (token) => readQuote(services, token),
    counterOffer: (...args) => counterOffer(services, ...args),
    accept: (...args) => accept(services, ...args),
    reject: (...args) => reject(services, ...args),
    expire: (...args) => expire(services, ...args),
  };
}

async function getOffer(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<Answer<Offer>>> {
  const caller = requireStrong(sender);
  if (!caller.ok) return caller;
  const identity = { operation: "get_offer", offerId };
  return runOnOffer<Offer>(services, caller.value, identity, (commit) =>
    commit(async ({ negotiation, round, now }) => {
      const message = await renderOffer(services, negotiation, round, now);
      return ok({ status: 200, message, negotiation });
    }),
  );
}

async function history(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<OfferHistory>> {
  const caller = requireStrong(sender);
  const found = caller.ok ? await findOffer(services, caller.value, offerId, true) : caller;
  if (!found.ok) return found;
  const { negotiation } = found.value;
  const now = services.now();
  const rounds = await Promise.all(
    negotiation.offers.map(async ({ bid }, round) => ({
      bid,
      offer: await renderOffer(services, negotiation, round, now),
    })),
  );
  const state = stateAt(negotiation, now);
  return ok({
    rounds,
    handoff: state === "accepted" || state === "redeemed" ? renderHandoff(negotiation) : undefined,
  });
}

const reject: OfferOperation<Closed> = offerOperation(
  "reject_offer",
  Reject,
  (_, { id, reason }, commit) =>
    commit(async (offer) => close(offer, id, ["open"], { type: "rejected", detail: reason })),
);

const expire: OfferOperation<Closed> = offerOperation("expire_offer", Expire, (_, { id }, commit) =>
  commit(async (offer) =>
    close(offer, id, ["open", "accepted"], { type: "expired", detail: "by the agent" }),
  ),
);

function close(
  { negotiation, round, now }: CurrentOffer,
  messageId: string,
  from: readonly State[],
  event: Omit<Event, "at">,
): Result<Decision<Closed>> {
  const refusal = requireState(negotiation, round, now, from);
  if (refusal) return refusal;
  const transition = advance(negotiation, { ...event, at: now });
  const message = renderClosed(transition.after, messageId);
  return ok({ status: 200, message, negotiation, transition });
}
