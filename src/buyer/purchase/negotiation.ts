import { plainText } from "../../lib/plain-text.js";
import type { Clock } from "../../lib/time.js";
import { OFFER_STATUSES, type OfferStatus } from "../../protocol/fields.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { StoreClient } from "../client/connect.js";
import { ProblemError, StoreError } from "../client/errors.js";
import { isBasket, reread } from "../client/verify.js";
import type { Quote } from "../mandate/compare.js";
import type { Item, Mandate } from "../mandate/mandate.js";
import type { Trail } from "./audit-trail.js";
import { type Basket, findBasket } from "./basket.js";
import { Declined, type Fault, faultOf } from "./errors.js";
import { MIN_SCORE, type Scores } from "./stores.js";

export interface Surroundings {
  readonly connect: (store: string, signal: AbortSignal) => Promise<StoreClient>;
  readonly scores: Scores;
  readonly trail: Trail;
  readonly now: Clock;
}

export interface Round {
  /** Absent where the store moved first. */
  readonly bid?: string;
  readonly ask: string;
}

/** The dealings with one store. It asks nobody's leave: `Purchase` decides what may be sent. */
export class Negotiation {
  readonly store: string;
  name?: string;
  offer?: Offer;
  goods?: readonly Item[];
  rounds: Round[] = [];
  lastBid?: Minor;
  /** Why there is no offer to take. */
  fault?: Fault;
  readonly #around: Surroundings;
  #client?: StoreClient;
  #stop = new AbortController();
  #busy = false;
  /** A bid that the store may have taken, though no answer came. */
  #unanswered?: Minor;
  #quoted = new WeakSet<Offer>();

  constructor(store: string, around: Surroundings) {
    this.store = store;
    this.#around = around;
  }

  get status(): OfferStatus | "dropped" | "no_offer" {
    if (this.fault) return "dropped";
    if (!this.offer) return "no_offer";
    const { status, expires_at } = this.offer;
    if (status === "open" && Date.parse(expires_at) <= this.#around.now()) return "expired";
    return knownStatus(status);
  }

  /** The offer that can be countered or accepted now. */
  quote(): Quote {
    const { store, offer, goods, status } = this;
    if (!offer || status !== "open") {
      throw new Declined("no_open_offer", `${store} has no open offer. Request one.`);
    }
    this.#quoted.add(offer);
    return { store, offer, goods };
  }

  /** No quote outlives a new request, since a store could answer that with an old offer. */
  stands({ offer }: Quote): boolean {
    return this.status === "open" && this.#quoted.has(offer) && this.offer?.proof === offer.proof;
  }

  async client(): Promise<StoreClient> {
    const score = this.#around.scores.of(this.store);
    if (score < MIN_SCORE) {
      const figure = (Math.floor(score * 100) / 100).toFixed(2);
      throw new Declined("low_score", `Skipped: its score of ${figure} is below ${MIN_SCORE}.`);
    }
    this.#client ??= await this.#around.connect(this.store, this.#stop.signal);
    this.name = plainText(this.#client.discovery.store.name, 80);
    return this.#client;
  }

  /** Ends whatever is being sent or awaited. */
  interrupt(reason: Declined): void {
    this.#stop.abort(reason);
    this.#stop = new AbortController();
    this.#client = undefined;
  }

  /** Asks for `chosen`, or else for the mandate's goods. Of the mandate, no limit or date is sent. */
  request(mandate: Mandate | undefined, chosen?: Basket): Promise<void> {
    return this.#step(async () => {
      this.offer = this.goods = this.lastBid = this.#unanswered = this.fault = undefined;
      this.#quoted = new WeakSet();
      this.rounds = [];
      const client = await this.client();
      const wanted = await this.#wanted(client, mandate, chosen);
      const items = chosen ?? wanted;
      if (!items) throw new Declined("no_mandate", "There is no mandate, so name the items.");
      this.#note("agent", "request", "Asked for an offer.", items);
      const { buyer_type, market, language } = mandate ?? {};
      const currency = client.discovery.currencies.find((code) => code === mandate?.currency);
      const answer = await client.requestOffer({ items, currency, buyer_type, market, language });
      if (answer.type === "ListPrices") return this.#drop(listPricesOnly(answer));
      this.#around.scores.record(this.store, "proof_verified");
      this.goods = wanted && isBasket(items, wanted) ? mandate?.items : undefined;
      this.#take(answer);
    });
  }

  counter({ offer }: Quote, bid: Minor): Promise<void> {
    return this.#step(async () => {
      const total = formatMoney(bid, offer.currency);
      this.#note("agent", "bid", `Bid ${total} ${offer.currency}.`);
      this.#unanswered = bid;
      this.#take(await (await this.client()).counter(offer, total), bid);
    });
  }

  /** A bid whose answer was lost may have replaced the offer in hand, which no Accept would then get. */
  async catchUp(): Promise<void> {
    const bid = this.#unanswered;
    if (bid === undefined || this.status !== "open") return;
    const { offer } = this.quote();
    return this.#step(async () => {
      const read = await reread(offer, (await this.client()).getOffer);
      if (read.offer_id !== offer.offer_id) this.#take(read, bid);
    });
  }

  /** Reads the outcome of the merchant's review, waiting up to `timeout` ms for one. */
  async awaitReview({ offer }: Quote, timeout: number): Promise<void> {
    if (offer.review?.status !== "pending") return;
    return this.#step(async () => {
      const read = await (await this.client()).waitForReview(offer, { timeout, interval: 2000 });
      if (read.offer_id !== offer.offer_id) this.#take(read);
      else if (read.status !== offer.status || read.review?.status !== "pending") this.offer = read;
    });
  }

  accept({ offer }: Quote, handoffs = handoffsByHand(offer)): Promise<Handoff> {
    return this.#step(async () => {
      this.#note("agent", "accept", `Sent an Accept for ${offer.total} ${offer.currency}.`);
      const handoff = await (await this.client()).accept(offer, { handoffs });
      this.#around.scores.record(this.store, "handoff_matched");
      this.offer = { ...offer, status: "accepted" };
      this.#note("store", "handoff", "Handed over to its checkout.", handoff);
      return handoff;
    });
  }

  /** Gives no reason, since the true one would tell the store about the mandate. */
  reject({ offer }: Quote): Promise<void> {
    return this.#step(async () => {
      await (await this.client()).reject(offer);
      this.offer = { ...offer, status: "rejected" };
      this.#note("agent", "reject", `Rejected ${offer.total} ${offer.currency}.`);
    });
  }

  /** Asks the store, which alone knows whether an accepted offer has been paid. */
  async statusOf(offer: Offer): Promise<string> {
    return knownStatus((await (await this.client()).getOffer(offer.offer_id)).status);
  }

  async #wanted(
    client: StoreClient,
    mandate?: Mandate,
    chosen?: Basket,
  ): Promise<Basket | undefined> {
    try {
      return mandate && (await findBasket(client, mandate.items));
    } catch (error) {
      if (chosen && error instanceof Declined) return undefined;
      throw error;
    }
  }

  async #step<T>(work: () => Promise<T>): Promise<T> {
    if (this.#busy) throw new Declined("busy", `Another call to ${this.store} is still running.`);
    this.#busy = true;
    try {
      return await work();
    } catch (error) {
      this.#learnFrom(error);
      throw error;
    } finally {
      this.#busy = false;
    }
  }

  /** A verified offer outlives a refusal or a lost connection, but not a store that cheats. */
  #learnFrom(error: unknown): void {
    const fault = faultOf(error);
    const { scores } = this.#around;
    if (fault.code === "proof_invalid") scores.record(this.store, "proof_failed");
    if (fault.code === "handoff_mismatch") scores.record(this.store, "handoff_differed");
    if (error instanceof ProblemError) this.#unanswered = undefined;
    const cheated = error instanceof StoreError && error.code !== "unreachable";
    const gone = error instanceof ProblemError && /^offer_|^item_/.test(error.code);
    if (!this.offer || cheated || gone) this.#drop(fault);
    else this.#note("store", "fault", fault.message, fault);
  }

  #drop(fault: Fault): void {
    this.fault = fault;
    this.#note("store", "dropped", fault.message, fault);
  }

  #take(offer: Offer, bid?: Minor): void {
    this.offer = offer;
    this.lastBid = bid ?? this.lastBid;
    this.#unanswered = undefined;
    const ours = bid === undefined ? undefined : formatMoney(bid, offer.currency);
    this.rounds.push({ bid: ours, ask: offer.total });
    this.#note("store", "offer", `Offered ${offer.total} ${offer.currency}.`, offer);
  }

  #note(actor: "agent" | "store", event: string, summary: string, evidence?: unknown): void {
    this.#around.trail.add({ actor, event, store: this.store, summary, evidence });
  }
}

/** A person cannot pay an x402 address in a browser, so it comes last unless it is asked for. */
function handoffsByHand({ handoffs }: Offer): string[] | undefined {
  if (!handoffs.includes("x402")) return undefined;
  return [...handoffs.filter((kind) => kind !== "x402"), "x402"];
}

function knownStatus(status: string): OfferStatus | "dropped" {
  return OFFER_STATUSES.find((known) => known === status) ?? "dropped";
}

function listPricesOnly({ total, currency, reasons }: ListPrices): Fault {
  return {
    code: "list_prices",
    message: `The store makes no offer, and lists these goods at ${total} ${currency}.`,
    untrusted: { detail: plainText(reasons.map(({ message }) => message).join(" ")) },
  };
}
