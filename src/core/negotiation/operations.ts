import type { CatalogPage, ListedProduct } from "../../protocol/discovery.js";
import type { Result } from "../../protocol/problems.js";
import type { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { Caller } from "../agents/caller.js";
import { accept } from "./accept.js";
import { expire, reject } from "./close.js";
import { counterOffer } from "./counter-offer.js";
import type { Answer } from "./exchange.js";
import { getOffer, type History, history } from "./get-offer.js";
import { listedProduct, listProducts } from "./list-prices.js";
import { requestOffer } from "./request-offer.js";
import type { Services } from "./services.js";

type Reply<T> = Promise<Result<Answer<T>>>;

/**
 * All that an agent can do, through any door. Messages arrive unchecked, so that no door can forget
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
