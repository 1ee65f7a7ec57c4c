import type { JWK } from "jose";
import { z } from "zod";
import { type Clock, SECOND } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import { VERSION } from "../../protocol/constants.js";
import { CatalogPage, type Discovery } from "../../protocol/discovery.js";
import { skusWithGtin } from "../../protocol/gtin.js";
import type { CatalogQuery, CounterOffer, OfferRequest } from "../../protocol/requests.js";
import { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { createSigner, type Signer } from "../../protocol/signatures/sign.js";
import { discover, storeAddress } from "./discover.js";
import { StoreError } from "./errors.js";
import { type Fetch, fetchDocument, parseResponse, send, type Transport } from "./transport.js";
import {
  checkArithmetic,
  checkHandoff,
  checkMatchesRequest,
  checkSuccessor,
  createProofVerifier,
  fetchCurrentOffer,
} from "./verify.js";

const OfferOrListPrices = z.discriminatedUnion("type", [Offer, ListPrices]);

/**
 * How to sign, and how to reach the store.
 *
 * @example
 * ```ts
 * import { readFile } from "node:fs/promises";
 * import { type ConnectOptions, connect } from "agent-offers/client";
 *
 * const options: ConnectOptions = {
 *   key: JSON.parse(await readFile("agent-key.json", "utf8")),
 *   agent: "https://agent.example",
 *   timeout: 5000,
 * };
 * const store = await connect("https://shop.example", options);
 * ```
 */
export interface ConnectOptions {
  /** The agent's private key. Without one, a store gives list prices only. */
  readonly key?: JWK;
  /** Where the agent's key directory is hosted. Required with `key`. */
  readonly agent?: string;
  /** Replaces the global `fetch`, such as with one that refuses private addresses. */
  readonly fetch?: Fetch;
  /** Replaces `Date.now`. */
  readonly now?: Clock;
  /** Milliseconds for each attempt at a request. 15,000 by default. */
  readonly timeout?: number;
  /** Ends every call of this client, and every wait between attempts. */
  readonly signal?: AbortSignal;
}

interface MessageOptions {
  /** Random by default. Give your own to repeat a message safely after your process restarts. */
  readonly id?: string;
}

type ItemInput = ({ sku: string; gtin?: string } | { sku?: undefined; gtin: string }) & {
  quantity: number;
};

type OfferRequestInput = Omit<z.input<typeof OfferRequest>, "id" | "type" | "version" | "items"> &
  MessageOptions & { items: ItemInput[] };

/** A bid, new terms, or both. A term that is left out stays as it was. */
export type CounterInput = Omit<
  z.input<typeof CounterOffer>,
  "id" | "type" | "version" | "requires" | "items"
> & {
  items?: ItemInput[];
};

/**
 * A connection to one store, made by `connect`. Each offer that it returns has a verified proof.
 * A call throws `ProblemError` if the store refuses, and `StoreError` if it has no usable answer.
 *
 * @example
 * ```ts
 * import type { StoreClient } from "agent-offers/client";
 *
 * async function haggle(store: StoreClient) {
 *   const first = await store.requestOffer({ items: [{ sku: "V15", quantity: 1 }] });
 *   return first.type === "Offer" ? store.counter(first, "590.00") : first;
 * }
 * ```
 */
export interface StoreClient {
  /** The store's discovery document, as it was when the client connected. */
  readonly discovery: Discovery;

  /**
   * Searches the store's products, a page at a time. It needs no key.
   *
   * @example
   * ```ts
   * import { connect } from "agent-offers/client";
   *
   * const store = await connect("https://shop.example");
   * const { products } = await store.listProducts({ query: "vacuum", limit: 10 });
   * for (const { sku, list_price } of products) console.log(sku, list_price);
   * ```
   */
  listProducts(query?: Partial<CatalogQuery>): Promise<CatalogPage>;

  /**
   * Opens a negotiation. A store that will make no offer gives its list prices, with the reason.
   *
   * @example
   * ```ts
   * import { connect } from "agent-offers/client";
   *
   * const store = await connect("https://shop.example");
   * const answer = await store.requestOffer({ items: [{ sku: "V15", quantity: 2 }] });
   * console.log(answer.type === "Offer" ? answer.total : answer.reasons);
   * ```
   */
  requestOffer(request: OfferRequestInput): Promise<Offer | ListPrices>;

  /**
   * Reads an offer with its present status, even after it has expired.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function isOpen(store: StoreClient, offer: Offer) {
   *   return (await store.getOffer(offer.offer_id)).status === "open";
   * }
   * ```
   */
  getOffer(offerId: string): Promise<Offer>;

  /**
   * Bids a total, in major units, for the whole basket. An object changes terms as well or instead,
   * such as `{ perks: [], total: "590.00" }`, and the price may then rise. The answer replaces `offer`.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function bid(store: StoreClient, offer: Offer) {
   *   return offer.counters_left > 0 ? store.counter(offer, "590.00") : offer;
   * }
   * ```
   */
  counter(
    offer: Offer,
    bid: string | number | CounterInput,
    options?: MessageOptions,
  ): Promise<Offer>;

  /**
   * Accepts the offer, and returns the way to check out at its price. Accepting it again gives the
   * same handoff. `handoffs` lists the kinds that you can use, best first.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function buy(store: StoreClient, offer: Offer) {
   *   const { handoff } = await store.accept(offer, { handoffs: ["discount_code"] });
   *   console.log(`Enter ${handoff.code} at checkout.`);
   * }
   * ```
   */
  accept(offer: Offer, options?: MessageOptions & { handoffs?: string[] }): Promise<Handoff>;

  /**
   * Turns the offer down, which ends the negotiation. The store sees `reason`.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function decline(store: StoreClient, offer: Offer) {
   *   await store.reject(offer, "Bought elsewhere.");
   * }
   * ```
   */
  reject(offer: Offer, reason?: string): Promise<Closed>;

  /**
   * Gives up an open or accepted offer, as if its time had run out.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function giveUp(store: StoreClient, offer: Offer) {
   *   const { status } = await store.expire(offer);
   *   console.log(status); // "expired"
   * }
   * ```
   */
  expire(offer: Offer): Promise<Closed>;

  /**
   * Waits while the merchant looks at the request, and returns the offer that then stands.
   * Reads it every `interval` ms (5,000), until the review ends or `timeout` ms have passed.
   *
   * @example
   * ```ts
   * import type { Offer, StoreClient } from "agent-offers/client";
   *
   * async function bidAndWait(store: StoreClient, offer: Offer) {
   *   const answer = await store.counter(offer, "2400.00");
   *   return store.waitForReview(answer, { timeout: 60_000 });
   * }
   * ```
   */
  waitForReview(offer: Offer, options?: { interval?: number; timeout?: number }): Promise<Offer>;
}

/**
 * Discovers the store at `url`, and returns a client for it. `url` is any address at the store, or
 * its bare host name. Throws `StoreError` if no store can be found there.
 *
 * @example
 * ```ts
 * import { readFile } from "node:fs/promises";
 * import { connect } from "agent-offers/client";
 *
 * const store = await connect("https://shop.example", {
 *   key: JSON.parse(await readFile("agent-key.json", "utf8")), // from `agent-offers keygen`
 *   agent: "https://agent.example", // where its key directory is hosted
 * });
 * const answer = await store.requestOffer({ items: [{ sku: "V15", quantity: 1 }] });
 * console.log(answer.total, answer.currency);
 * ```
 */
export async function connect(url: string, options: ConnectOptions = {}): Promise<StoreClient> {
  const store = storeAddress(url);
  if (store === undefined) throw new TypeError(`"${url}" is not the address of a store.`);
  const { key, agent, signal, now = Date.now, timeout = 15 * SECOND } = options;
  const transport = { fetch: options.fetch ?? fetch, now, timeout, signal };
  if (key === undefined) return createClient(transport, await discover(transport, store), "");

  const identity = agent && agentIdentity(agent);
  if (!identity) throw new TypeError("With `key`, `agent` must be the URL of its key directory.");
  const sign = await createSigner({ key, agent, now });
  return createClient(transport, await discover(transport, store), agentName(identity), sign);
}

function createClient(
  transport: Transport,
  discovery: Discovery,
  agent: string,
  sign?: Signer,
): StoreClient {
  const verifyProof = createProofVerifier(transport, discovery, agent);
  const offerUrl = (offerId: string): string =>
    `${discovery.offer_endpoint.replace(/\/$/, "")}/${pathSegment(offerId)}`;

  async function post<T>(
    url: string,
    message: MessageOptions & Record<string, unknown>,
    schema: z.ZodType<T>,
  ): Promise<T> {
    const id = message.id ?? crypto.randomUUID();
    const body = JSON.stringify({ ...message, version: VERSION, id });
    return parseResponse(await send(transport, { url, body, sign }), schema);
  }

  async function verified<T extends Offer | ListPrices>(answer: T): Promise<T> {
    if (answer.type === "Offer") await verifyProof(answer);
    checkArithmetic(answer);
    return answer;
  }

  async function getOffer(offerId: string): Promise<Offer> {
    const offer = parseResponse(await send(transport, { url: offerUrl(offerId), sign }), Offer);
    if (offer.offer_id === offerId) return verified(offer);
    throw new StoreError("offer_mismatch", "The store answered with another offer.");
  }

  async function listProducts(query: Partial<CatalogQuery> = {}): Promise<CatalogPage> {
    const url = new URL(discovery.catalog_endpoint);
    for (const [name, value] of Object.entries(query)) {
      if (value) url.searchParams.set(name, String(value));
    }
    const page = parseResponse(await fetchDocument(transport, url.href), CatalogPage);
    // A store from before this parameter ignores it.
    const wanted = query.currency?.toUpperCase();
    if (wanted && page.products.some(({ currency }) => currency !== wanted))
      throw new StoreError("offer_mismatch", "The store listed its products in another currency.");
    return page;
  }

  /** An answer names only SKUs, so the catalog must show that each GTIN is that of the goods. */
  async function withSkus(items: ItemInput[]): Promise<{ sku: string; quantity: number }[]> {
    const resolved = [];
    for (const { sku, gtin = "", quantity } of items) {
      const [found] = sku ? [sku] : await skusWithGtin(gtin, (query) => listProducts({ query }));
      if (!found)
        throw new StoreError("offer_mismatch", `The store's catalog lacks the GTIN ${gtin}.`);
      resolved.push({ sku: found, quantity });
    }
    return resolved;
  }

  return {
    discovery,
    getOffer,
    listProducts,

    async requestOffer(request) {
      const message = { ...request, type: "OfferRequest" };
      const answer = await post(discovery.offer_endpoint, message, OfferOrListPrices);
      await verified(answer);
      checkMatchesRequest(answer, { ...request, items: await withSkus(request.items) });
      return answer;
    },

    async counter(offer, bid, { id } = {}) {
      const { total, ...terms }: CounterInput = typeof bid === "object" ? bid : { total: bid };
      const namesTerm = Object.values(terms).some((term) => term !== undefined);
      // A store that knows no terms would ignore them, and could meet the bid for other goods.
      const requires = namesTerm ? ["terms"] : undefined;
      const message = { type: "CounterOffer", id, requires, total, ...terms };
      const next = await verified(
        await post(`${offerUrl(offer.offer_id)}/counter`, message, Offer),
      );
      if (!namesTerm) checkSuccessor(next, offer);
      else {
        // The same offer comes back if any term cannot be had, and that need not be the basket.
        const hasNewGoods =
          terms.items && !next.reasons.some(({ code }) => code === "offer_unchanged");
        const items = hasNewGoods ? await withSkus(terms.items ?? []) : offer.lines;
        checkMatchesRequest(next, { items, currency: offer.currency });
      }
      return next;
    },

    async accept(offer, { id, handoffs } = {}) {
      const message = { type: "Accept", id, handoffs };
      const handoff = await post(`${offerUrl(offer.offer_id)}/accept`, message, Handoff);
      checkHandoff(handoff, offer);
      return handoff;
    },

    reject: (offer, reason) =>
      post(`${offerUrl(offer.offer_id)}/reject`, { type: "Reject", reason }, Closed),

    expire: (offer) => post(`${offerUrl(offer.offer_id)}/expire`, { type: "Expire" }, Closed),

    async waitForReview(offer, { interval = 5 * SECOND, timeout = Infinity } = {}) {
      if (offer.review?.status !== "pending") return offer;
      const end = Math.min(Date.parse(offer.review.until), transport.now() + timeout);
      for (;;) {
        const read = await fetchCurrentOffer(offer, getOffer);
        if (read.offer_id !== offer.offer_id) return read;
        const left = end - transport.now();
        // A review outlasts its offer, so an expired one is still worth waiting on.
        if (read.review?.status !== "pending" || left <= 0) return read;
        await sleep(Math.min(interval, left), transport.signal);
      }
    },
  };
}

/** A URL parser would resolve an id of only dots, and half a surrogate pair cannot be encoded. */
function pathSegment(offerId: string): string {
  if (!/^\.*$|\p{Surrogate}/u.test(offerId)) return encodeURIComponent(offerId);
  throw new StoreError("bad_response", "The offer's id cannot be part of a URL.");
}
