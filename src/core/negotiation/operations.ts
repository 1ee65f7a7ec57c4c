import type { CatalogPage, ListedProduct } from "../../protocol/discovery.js";
import type { Minor } from "../../protocol/money.js";
import { ok, type Result } from "../../protocol/problems.js";
import { Expire, Reject } from "../../protocol/requests.js";
import type { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { Caller } from "../agents/caller.js";
import { accept } from "./accept.js";
import { type Answer, requireStrong } from "./commit.js";
import { counterOffer } from "./counter-offer.js";
import { type DecideOn, findOffer, followUp, type OnOffer, onOffer } from "./follow-up.js";
import { advance, type Event, requireState, stateAt } from "./lifecycle.js";
import { listedProduct, listProducts } from "./list-prices.js";
import type { State } from "./negotiation.js";
import { renderClosed, renderHandoff, renderOffer } from "./render.js";
import { requestOffer } from "./request-offer.js";
import type { Services } from "./services.js";

type Reply<T> = Promise<Result<Answer<T>>>;

/**
 * All that an agent can do, through any channel. Messages arrive unchecked, so that no channel can forget
 * a rule. Arguments and results are plain data.
 */
export interface Operations {
  listProducts(query: unknown): Promise<Result<CatalogPage>>;
  getProduct(sku: string): Promise<ListedProduct | undefined>;
  requestOffer(caller: Caller, message: unknown): Reply<Offer | ListPrices>;
  getOffer(caller: Caller, offerId: string): Reply<Offer>;
  /** Every round of the negotiation that this offer is part of. It stores nothing, not even a nonce. */
  history(caller: Caller, offerId: string): Promise<Result<History>>;
  counterOffer(caller: Caller, offerId: string, message: unknown): Reply<Offer>;
  accept(caller: Caller, offerId: string, message: unknown): Reply<Handoff>;
  reject(caller: Caller, offerId: string, message: unknown): Reply<Closed>;
  expire(caller: Caller, offerId: string, message: unknown): Reply<Closed>;
}

export function createOperations(services: Services): Operations {
  return {
    listProducts: (query) => listProducts(services, query),
    async getProduct(sku) {
      const [product] = await services.catalog.get([sku]);
      return product && listedProduct(services.config.store, product, services.now());
    },
    requestOffer: (...args) => requestOffer(services, ...args),
    getOffer: (...args) => getOffer(services, ...args),
    history: (...args) => history(services, ...args),
    counterOffer: (...args) => counterOffer(services, ...args),
    accept: (...args) => accept(services, ...args),
    reject: (...args) => reject(services, ...args),
    expire: (...args) => expire(services, ...args),
  };
}

export async function getOffer(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<Answer<Offer>>> {
  const caller = requireStrong(sender);
  if (!caller.ok) return caller;
  return followUp(
    services,
    caller.value,
    { operation: "get_offer", offerId },
    async ({ negotiation, round, now }) =>
      ok({
        status: 200,
        message: await renderOffer(services, negotiation, round, now),
        negotiation,
      }),
  );
}

export interface History {
  /** Oldest first, each with the bid that it answered. */
  readonly rounds: readonly { readonly bid?: Minor; readonly offer: Offer }[];
  /** While the offer is accepted or redeemed. */
  readonly handoff?: Handoff;
}

export async function history(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<History>> {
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

export const reject: OnOffer<Closed> = onOffer("reject_offer", Reject, (_, { id, reason }) =>
  close(id, ["open"], { type: "rejected", detail: reason }),
);

export const expire: OnOffer<Closed> = onOffer("expire_offer", Expire, (_, { id }) =>
  close(id, ["open", "accepted"], { type: "expired", detail: "by the agent" }),
);

function close(
  messageId: string,
  from: readonly State[],
  event: Omit<Event, "at">,
): DecideOn<Closed> {
  return async ({ negotiation, round, now }) => {
    const refusal = requireState(negotiation, round, now, from);
    if (refusal) return refusal;
    const transition = advance(negotiation, { ...event, at: now });
    return ok({
      status: 200,
      message: renderClosed(transition.after, messageId),
      negotiation,
      transition,
    });
  };
}
