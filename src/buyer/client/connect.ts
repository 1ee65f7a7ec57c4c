import type { JWK } from "jose";
import { z } from "zod";
import { type Clock, SECOND } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import { VERSION } from "../../protocol/constants.js";
import { CatalogPage, type Discovery } from "../../protocol/discovery.js";
import type { CatalogQuery, OfferRequest } from "../../protocol/requests.js";
import { Closed, Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { createSigner, type Signer } from "../../protocol/signatures/sign.js";
import { discover, storeAddress } from "./discover.js";
import { StoreError } from "./errors.js";
import { type Fetch, fetchDocument, readAnswer, send, type Transport } from "./transport.js";
import {
  checkAnswers,
  checkArithmetic,
  checkHandoff,
  checkSuccessor,
  createProofVerifier,
  reread,
} from "./verify.js";

export interface ConnectOptions {
  /** The agent's private key. Without one, a store gives list prices only. */
  readonly key?: JWK;
  /** Where the agent's key directory is hosted. Required with `key`. */
  readonly agent?: string;
  readonly fetch?: Fetch;
  readonly now?: Clock;
  /** Milliseconds for each attempt at a request. 15,000 by default. */
  readonly timeout?: number;
  /** Ends every call of this client, and every wait between attempts. */
  readonly signal?: AbortSignal;
}

/** Give the message's `id` yourself to repeat it safely after your own process has restarted. */
interface MessageOptions {
  readonly id?: string;
}

type OfferWish = Omit<z.input<typeof OfferRequest>, "id" | "type" | "version"> & MessageOptions;

/** One store. Each offer that it returns has a verified proof. */
export interface StoreClient {
  readonly discovery: Discovery;
  listProducts(query?: Partial<CatalogQuery>): Promise<CatalogPage>;
  requestOffer(request: OfferWish): Promise<Offer | ListPrices>;
  getOffer(offerId: string): Promise<Offer>;
  /** Bids `total`, in major units, for the whole basket. */
  counter(offer: Offer, total: string | number, options?: MessageOptions): Promise<Offer>;
  accept(offer: Offer, options?: MessageOptions & { handoffs?: string[] }): Promise<Handoff>;
  reject(offer: Offer, reason?: string): Promise<Closed>;
  expire(offer: Offer): Promise<Closed>;
  /**
   * Waits while the merchant looks at the last bid, and returns the offer that then stands.
   * Reads it every `interval` ms (5,000), until the review ends or `timeout` ms have passed.
   */
  waitForReview(offer: Offer, options?: { interval?: number; timeout?: number }): Promise<Offer>;
}

const OfferOrListPrices = z.discriminatedUnion("type", [Offer, ListPrices]);

/**
 * Discovers the store at `url`. Its refusals throw `ProblemError`; a store that is silent or
 * cannot be relied on throws `StoreError`.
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
    return readAnswer(await send(transport, { url, body, sign }), schema);
  }

  async function verified<T extends Offer | ListPrices>(answer: T): Promise<T> {
    if (answer.type === "Offer") await verifyProof(answer);
    checkArithmetic(answer);
    return answer;
  }

  async function getOffer(offerId: string): Promise<Offer> {
    const offer = readAnswer(await send(transport, { url: offerUrl(offerId), sign }), Offer);
    if (offer.offer_id === offerId) return verified(offer);
    throw new StoreError("offer_mismatch", "The store answered with another offer.");
  }

  return {
    discovery,
    getOffer,

    async listProducts(query = {}) {
      const url = new URL(discovery.catalog_endpoint);
      for (const [name, value] of Object.entries(query)) {
        if (value) url.searchParams.set(name, String(value));
      }
      return readAnswer(await fetchDocument(transport, url.href), CatalogPage);
    },

    async requestOffer(request) {
      const message = { ...request, type: "OfferRequest" };
      const answer = await post(discovery.offer_endpoint, message, OfferOrListPrices);
      checkAnswers(await verified(answer), request);
      return answer;
    },

    async counter(offer, total, { id } = {}) {
      const message = { type: "CounterOffer", id, total };
      const next = await post(`${offerUrl(offer.offer_id)}/counter`, message, Offer);
      checkSuccessor(await verified(next), offer);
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
        const read = await reread(offer, getOffer);
        if (read.offer_id !== offer.offer_id) return read;
        const left = end - transport.now();
        if (read.status !== "open" || read.review?.status !== "pending" || left <= 0) return read;
        await sleep(Math.min(interval, left), transport.signal);
      }
    },
  };
}

function pathSegment(offerId: string): string {
  if (!/^\.*$|\p{Surrogate}/u.test(offerId)) return encodeURIComponent(offerId);
  throw new StoreError("bad_response", "The offer's id cannot be part of a URL.");
}
