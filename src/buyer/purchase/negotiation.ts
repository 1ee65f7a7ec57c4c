import { plainText } from "../../lib/plain-text.js";
import type { Clock } from "../../lib/time.js";
import { OFFER_STATUSES, type OfferStatus } from "../../protocol/fields.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { StoreClient } from "../client/connect.js";
import { ProblemError, StoreError } from "../client/errors.js";
import { fetchCurrentOffer, isSameBasket } from "../client/verify.js";
import type { Quote } from "../mandate/compare.js";
import type { Mandate, MandateItem } from "../mandate/mandate.js";
import type { AuditTrail } from "./audit-trail.js";
import { type Basket, findBasket } from "./basket.js";
import { DeclinedError, describeFailure, type StepFailure } from "./errors.js";
import { MIN_SCORE, type StoreScores } from "./stores.js";

export interface PurchaseContext {
  readonly connect: (store: string, signal: AbortSignal) => Promise<StoreClient>;
  readonly scores: StoreScores;
  readonly auditTrail: AuditTrail;
  readonly now: Clock;
  /** Stores the purchase as it stands, where it must outlast the process. */
  readonly checkpoint?: () => void;
}

export interface Round {
  /** Absent where the store moved first. */
  readonly bid?: string;
  readonly ask: string;
}

/** An Accept that the store may have taken, though no answer came. */
interface SentAccept {
  readonly id: string;
  readonly handoffs?: string[];
}

export interface SavedNegotiation
  extends Pick<
    Negotiation,
    "store" | "name" | "offer" | "goods" | "rounds" | "lastBid" | "failure" | "unansweredAccept"
  > {
  readonly unansweredBid?: Minor;
  readonly request?: string;
}

/** The negotiation with one store. It checks no approval: `Purchase` decides what may be sent. */
export class Negotiation {
  readonly store: string;
  name?: string;
  offer?: Offer;
  goods?: readonly MandateItem[];
  rounds: Round[] = [];
  lastBid?: Minor;
  /** Why there is no offer to take. */
  failure?: StepFailure;
  unansweredAccept?: SentAccept;
  readonly #context: PurchaseContext;
  #client?: StoreClient;
  #stop = new AbortController();
  #busy = false;
  /** A bid that the store may have taken, though no answer came. */
  #unansweredBid?: Minor;
  /** Names the last request for an offer. */
  #request?: string;

  constructor(store: string, context: PurchaseContext) {
    this.store = store;
    this.#context = context;
  }

  static restore(saved: SavedNegotiation, context: PurchaseContext): Negotiation {
    const { unansweredBid, request, ...fields } = saved;
    const negotiation = Object.assign(new Negotiation(saved.store, context), fields);
    negotiation.#unansweredBid = unansweredBid;
    negotiation.#request = request;
    return negotiation;
  }

  save(): SavedNegotiation {
    const { store, name, offer, goods, rounds, lastBid, failure, unansweredAccept } = this;
    return {
      ...{ store, name, offer, goods, rounds, lastBid, failure, unansweredAccept },
      unansweredBid: this.#unansweredBid,
      request: this.#request,
    };
  }

  get status(): OfferStatus | "dropped" | "no_offer" {
    if (this.failure) return "dropped";
    if (!this.offer) return "no_offer";
    const { status, expires_at } = this.offer;
    if (status === "open" && Date.parse(expires_at) <= this.#context.now()) return "expired";
    return knownStatus(status);
  }

  /** The offer that can be countered or accepted now. */
  quote(): Quote {
    const { store, offer, goods, status } = this;
    if (!offer || status !== "open") {
      throw new DeclinedError("no_open_offer", `${store} has no open offer. Request one.`);
    }
    return { store, offer, goods, request: this.#request };
  }

  /**
   * Whether the quote is still this store's open offer. A new request ends every earlier quote,
   * or a store could revive an old approval by sending the same offer again.
   */
  isCurrent({ offer, request }: Quote): boolean {
    return this.status === "open" && request === this.#request && this.offer?.proof === offer.proof;
  }

  async client(): Promise<StoreClient> {
    const score = this.#context.scores.of(this.store);
    if (score < MIN_SCORE) {
      const figure = (Math.floor(score * 100) / 100).toFixed(2);
      throw new DeclinedError(
        "low_score",
        `Skipped: its score of ${figure} is below ${MIN_SCORE}.`,
      );
    }
    this.#client ??= await this.#context.connect(this.store, this.#stop.signal);
    this.name = plainText(this.#client.discovery.store.name, 80);
    return this.#client;
  }

  /**
   * Runs `work`, and aborts its calls to the store after `timeLimit` ms. An expected failure is not
   * thrown, so that one store cannot stop the others. The step that failed has recorded it.
   */
  async tryWithin(timeLimit: number, work: () => unknown): Promise<void> {
    const timer = setTimeout(() => {
      this.#stop.abort(new DeclinedError("too_slow", "The store takes too long to answer."));
      this.#stop = new AbortController();
      this.#client = undefined;
    }, timeLimit);
    try {
      await work();
    } catch (error) {
      describeFailure(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Asks for `chosen`, or else for the mandate's goods. The store is told no limit or deadline. */
  request(mandate: Mandate | undefined, chosen?: Basket): Promise<void> {
    return this.#step(async () => {
      this.offer = this.goods = this.lastBid = this.#unansweredBid = this.failure = undefined;
      this.unansweredAccept = undefined;
      this.#request = crypto.randomUUID();
      this.rounds = [];
      const client = await this.client();
      const wanted = await this.#findMandateGoods(client, mandate, chosen);
      const items = chosen ?? wanted;
      if (!items) throw new DeclinedError("no_mandate", "There is no mandate, so name the items.");
      this.#audit("agent", "request", "Asked for an offer.", items);
      const { buyer_type, market, language } = mandate ?? {};
      const currency = client.discovery.currencies.find((code) => code === mandate?.currency);
      const answer = await client.requestOffer({ items, currency, buyer_type, market, language });
      if (answer.type === "ListPrices") return this.#drop(listPricesOnly(answer));
      this.#context.scores.record(this.store, "proof_verified");
      this.goods = wanted && isSameBasket(items, wanted) ? mandate?.items : undefined;
      this.#setOffer(answer);
    });
  }

  counter({ offer }: Quote, bid: Minor): Promise<void> {
    return this.#step(async () => {
      const total = formatMoney(bid, offer.currency);
      this.#audit("agent", "bid", `Bid ${total} ${offer.currency}.`);
      this.#unansweredBid = bid;
      this.#setOffer(await (await this.client()).counter(offer, total), bid);
    });
  }

  /** If the answer to a bid was lost, the store may have replaced the offer, so read it again. */
  async recoverLostAnswer(): Promise<void> {
    const bid = this.#unansweredBid;
    if (bid === undefined || this.status !== "open") return;
    const { offer } = this.quote();
    return this.#step(async () => {
      const read = await fetchCurrentOffer(offer, (await this.client()).getOffer);
      if (read.offer_id !== offer.offer_id) this.#setOffer(read, bid);
    });
  }

  /** Reads the outcome of the merchant's review, waiting up to `timeout` ms for one. */
  async awaitReview({ offer }: Quote, timeout: number): Promise<void> {
    if (offer.review?.status !== "pending") return;
    return this.#step(async () => {
      const read = await (await this.client()).waitForReview(offer, { timeout, interval: 2000 });
      if (read.offer_id !== offer.offer_id) this.#setOffer(read);
      else if (read.status !== offer.status || read.review?.status !== "pending") this.offer = read;
    });
  }

  accept({ offer }: Quote, handoffs = defaultHandoffs(offer)): Promise<Handoff> {
    return this.#step(async () => {
      this.#audit("agent", "accept", `Sent an Accept for ${offer.total} ${offer.currency}.`);
      const client = await this.client();
      this.unansweredAccept ??= { id: crypto.randomUUID(), handoffs };
      // Stored before it is sent, so that even after a restart the same message is sent again.
      this.#context.checkpoint?.();
      const handoff = await client.accept(offer, this.unansweredAccept);
      this.unansweredAccept = undefined;
      this.#context.scores.record(this.store, "handoff_matched");
      this.offer = { ...offer, status: "accepted" };
      this.#audit("store", "handoff", "Handed over to its checkout.", handoff);
      return handoff;
    });
  }

  /** Gives no reason, since the true one would tell the store about the mandate. */
  reject({ offer }: Quote): Promise<void> {
    return this.#step(async () => {
      await (await this.client()).reject(offer);
      this.offer = { ...offer, status: "rejected" };
      this.#audit("agent", "reject", `Rejected ${offer.total} ${offer.currency}.`);
    });
  }

  /** Asks the store, which alone knows whether an accepted offer has been paid. */
  async statusOf(offer: Offer): Promise<string> {
    return knownStatus((await (await this.client()).getOffer(offer.offer_id)).status);
  }

  async #findMandateGoods(
    client: StoreClient,
    mandate?: Mandate,
    chosen?: Basket,
  ): Promise<Basket | undefined> {
    try {
      return mandate && (await findBasket(client, mandate.items));
    } catch (error) {
      if (chosen && error instanceof DeclinedError) return undefined;
      throw error;
    }
  }

  /** Runs one step at a time, and records its failure. */
  async #step<T>(work: () => Promise<T>): Promise<T> {
    if (this.#busy)
      throw new DeclinedError("busy", `Another call to ${this.store} is still running.`);
    this.#busy = true;
    try {
      return await work();
    } catch (error) {
      this.#recordFailure(error);
      throw error;
    } finally {
      this.#busy = false;
    }
  }

  /** A lost connection or a refused bid keeps the offer. A store that cheats is dropped. */
  #recordFailure(error: unknown): void {
    const failure = describeFailure(error);
    const { scores } = this.#context;
    if (failure.code === "proof_invalid") scores.record(this.store, "proof_failed");
    if (failure.code === "handoff_mismatch") scores.record(this.store, "handoff_differed");
    if (error instanceof ProblemError) this.#unansweredBid = this.unansweredAccept = undefined;
    const cheated = error instanceof StoreError && error.code !== "unreachable";
    const gone = error instanceof ProblemError && /^offer_|^item_/.test(error.code);
    if (!this.offer || cheated || gone) this.#drop(failure);
    else this.#audit("store", "fault", failure.message, failure);
  }

  #drop(failure: StepFailure): void {
    this.failure = failure;
    this.#audit("store", "dropped", failure.message, failure);
  }

  #setOffer(offer: Offer, bid?: Minor): void {
    this.offer = offer;
    this.lastBid = bid ?? this.lastBid;
    this.#unansweredBid = this.unansweredAccept = undefined;
    const ours = bid === undefined ? undefined : formatMoney(bid, offer.currency);
    this.rounds.push({ bid: ours, ask: offer.total });
    this.#audit("store", "offer", `Offered ${offer.total} ${offer.currency}.`, offer);
  }

  #audit(actor: "agent" | "store", event: string, summary: string, evidence?: unknown): void {
    this.#context.auditTrail.add({ actor, event, store: this.store, summary, evidence });
  }
}

/** A person cannot pay an x402 address in a browser, so it comes last unless it is asked for. */
function defaultHandoffs({ handoffs }: Offer): string[] | undefined {
  if (!handoffs.includes("x402")) return undefined;
  return [...handoffs.filter((kind) => kind !== "x402"), "x402"];
}

function knownStatus(status: string): OfferStatus | "dropped" {
  return OFFER_STATUSES.find((known) => known === status) ?? "dropped";
}

function listPricesOnly({ total, currency, reasons }: ListPrices): StepFailure {
  return {
    code: "list_prices",
    message: `The store makes no offer, and lists these goods at ${total} ${currency}.`,
    untrusted: { detail: plainText(reasons.map(({ message }) => message).join(" ")) },
  };
}
