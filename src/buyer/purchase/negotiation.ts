import { hashOf } from "../../lib/crypto.js";
import { canonicalJson } from "../../lib/json.js";
import { plainText } from "../../lib/plain-text.js";
import { type Clock, type Instant, MINUTE, SECOND } from "../../lib/time.js";
import { OFFER_STATUSES, type OfferStatus } from "../../protocol/fields.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import type { StoreClient } from "../client/connect.js";
import { ProblemError, StoreError } from "../client/errors.js";
import { fetchCurrentOffer, isSameBasket, isWithdrawn } from "../client/verify.js";
import type { Quote } from "../mandate/compare.js";
import type { Mandate, MandateItem } from "../mandate/mandate.js";
import type { Terms } from "../mandate/terms.js";
import type { AuditTrail } from "./audit-trail.js";
import { type Basket, findBasket } from "./basket.js";
import { DeclinedError, describeFailure, NEVER_ACCEPTED, type StepFailure } from "./errors.js";
import { requestUnder } from "./request.js";
import { MIN_SCORE, type StoreScores } from "./stores.js";

/** For a single message that the purchase can do without, such as a Reject. */
export const SHORT_TIME_LIMIT_MS = 5 * SECOND;

/** An offer reads as open while its checkout is being made, but not for longer than this. */
const ACCEPT_IN_FLIGHT_MS = 2 * MINUTE;

const WITHDRAWN = { code: "offer_withdrawn", message: "The store has withdrawn the offer." };

export interface PurchaseContext {
  readonly connect: (store: string, signal: AbortSignal) => Promise<StoreClient>;
  readonly scores: StoreScores;
  readonly auditTrail: AuditTrail;
  readonly now: Clock;
  /** Stores the purchase as it stands, where it must outlast the process. */
  readonly checkpoint?: () => void;
  /** An open offer holds part of a store's budget, which an agent with many users must give back. */
  readonly rejectsReplaced?: boolean;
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
  /** When it was last sent. */
  readonly at: Instant;
}

/** What a store is told of the buyer. */
export type Buyer = Partial<Pick<Mandate, "buyer_type" | "market" | "language" | "currency">>;

type PublicState = Pick<
  Negotiation,
  | "store"
  | "name"
  | "offer"
  | "goods"
  | "rounds"
  | "lastBid"
  | "failure"
  | "fault"
  | "readFault"
  | "unansweredAccept"
>;

export interface SavedNegotiation extends PublicState {
  readonly unansweredBid?: Minor;
  readonly request?: string;
  readonly askedUnder?: string;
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
  /** Why the last step failed, where the offer outlived that. */
  fault?: StepFailure;
  /** Why the offer could not be read again, the last time that was tried. */
  readFault?: StepFailure;
  unansweredAccept?: SentAccept;
  readonly #context: PurchaseContext;
  #client?: StoreClient;
  #stop = new AbortController();
  #running?: "haggling" | "closing";
  #reading?: Promise<unknown>;
  /** A bid that the store may have taken, though no answer came. */
  #unansweredBid?: Minor;
  /** Names the last request for an offer. */
  #request?: string;
  /** A hash of the mandate at that request. */
  #askedUnder?: string;

  constructor(store: string, context: PurchaseContext) {
    this.store = store;
    this.#context = context;
  }

  static restore(saved: SavedNegotiation, context: PurchaseContext): Negotiation {
    const { unansweredBid, request, askedUnder, ...fields } = saved;
    const negotiation = Object.assign(new Negotiation(saved.store, context), fields);
    negotiation.#unansweredBid = unansweredBid;
    negotiation.#request = request;
    negotiation.#askedUnder = askedUnder;
    return negotiation;
  }

  save(): SavedNegotiation {
    const { store, name, offer, goods, rounds, lastBid, failure, fault, readFault } = this;
    return {
      ...{ store, name, offer, goods, rounds, lastBid, failure, fault, readFault },
      unansweredAccept: this.unansweredAccept,
      unansweredBid: this.#unansweredBid,
      request: this.#request,
      askedUnder: this.#askedUnder,
    };
  }

  /** `accepting` lasts from an Accept until the store says what became of it. */
  get status(): OfferStatus | "accepting" | "dropped" | "no_offer" {
    if (this.failure) return "dropped";
    if (!this.offer) return "no_offer";
    if (this.unansweredAccept) return "accepting";
    const { status, expires_at } = this.offer;
    if (status === "open" && Date.parse(expires_at) <= this.#context.now()) return "expired";
    return knownStatus(status);
  }

  /** Whether there is an offer that an Accept could take. */
  get isLive(): boolean {
    return this.status === "open" || this.status === "accepting";
  }

  /** Whether a request or a bid is waiting for the store's answer. */
  get isWaiting(): boolean {
    return this.#running === "haggling";
  }

  /** A review outlasts its offer: the merchant's approval brings a new one. */
  get isUnderReview(): boolean {
    return this.offer?.review?.status === "pending" && ["open", "expired"].includes(this.status);
  }

  /** Whether the store may know more about the offer than was last heard. */
  get isUnsettled(): boolean {
    const hasFailed = this.status === "open" && this.fault !== undefined;
    return hasFailed || this.status === "accepting" || this.isUnderReview;
  }

  /** Even a settled offer can change while it is open, since its store may withdraw it. */
  get mayChange(): boolean {
    return this.isUnsettled || this.status === "open";
  }

  wasAskedUnder(mandate: Mandate | undefined): boolean {
    return this.#askedUnder === mandateHash(mandate);
  }

  /** The offer that can be countered or accepted now. */
  quote(): Quote {
    const { store, offer, goods, status } = this;
    if (offer && this.isLive) return { store, offer, goods, request: this.#request };
    const why =
      status === "expired" ? `The offer at ${store} has expired` : `${store} has no open offer`;
    throw new DeclinedError("no_open_offer", `${why}. Ask for a new one.`);
  }

  /**
   * Whether the quote is still this store's open offer. A new request ends every earlier quote,
   * or a store could revive an old approval by sending the same offer again.
   */
  isCurrent({ offer, request }: Quote): boolean {
    return this.isLive && request === this.#request && this.offer?.proof === offer.proof;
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

  /** Runs `work`, and aborts its calls to the store after `timeLimit` ms. */
  async within<T>(timeLimit: number, work: () => T | Promise<T>): Promise<T> {
    const timer = setTimeout(() => {
      this.#stop.abort(new DeclinedError("too_slow", "The store takes too long to answer."));
      this.#stop = new AbortController();
      this.#client = undefined;
    }, timeLimit);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * The same, but an expected failure is not thrown, so that one store cannot stop the others. The
   * step that failed has recorded it.
   */
  async tryWithin(timeLimit: number, work: () => unknown): Promise<void> {
    await this.within(timeLimit, work).catch(describeFailure);
  }

  /** Asks for `chosen`, or else for the mandate's goods. The store is told no limit. */
  async request(
    mandate: Mandate | undefined,
    chosen?: Basket,
    buyer?: Buyer,
    terms?: Terms,
  ): Promise<void> {
    // Once the offer has expired, a store that stays silent must not hold the purchase up.
    if (this.offer && Date.parse(this.offer.expires_at) > this.#context.now()) {
      this.#refuseWhileAccepting();
    }
    return this.#step("haggling", undefined, async () => {
      const replaced = this.#context.rejectsReplaced && this.status === "open" && this.offer;
      this.offer = this.goods = this.lastBid = this.#unansweredBid = this.failure = undefined;
      this.unansweredAccept = undefined;
      this.#request = crypto.randomUUID();
      this.#askedUnder = mandateHash(mandate);
      this.rounds = [];
      const client = await this.client();
      if (replaced) await client.reject(replaced).catch(describeFailure);
      const wanted = await this.#findMandateGoods(client, mandate, chosen);
      const items = chosen ?? wanted;
      if (!items) throw new DeclinedError("no_mandate", "There is no mandate, so name the items.");
      this.#audit("agent", "request", "Asked for an offer.", items);
      const { buyer_type, market, language, currency: preferred } = buyer ?? mandate ?? {};
      const currency = client.discovery.currencies.find((code) => code === preferred);
      const request = { ...terms, items, currency, buyer_type, market, language };
      const answer = await requestUnder(mandate, client, request);
      if (answer.type === "ListPrices") return this.#drop(listPricesOnly(answer));
      this.#context.scores.record(this.store, "proof_verified");
      this.goods = wanted && isSameBasket(items, wanted) ? mandate?.items : undefined;
      this.#setOffer(answer);
    });
  }

  async counter(quote: Quote, bid: Minor | undefined, terms?: Terms): Promise<void> {
    const { offer } = quote;
    this.#refuseWhileAccepting();
    return this.#step("haggling", quote, async () => {
      const total = bid === undefined ? undefined : formatMoney(bid, offer.currency);
      const summary = total ? `Bid ${total} ${offer.currency}.` : "Asked for other terms.";
      this.#audit("agent", "bid", summary);
      this.#unansweredBid = bid;
      this.#setOffer(await (await this.client()).counter(offer, { ...terms, total }), bid);
      if (this.offer && !isSameBasket(this.offer.lines, offer.lines)) this.lastBid = bid;
    });
  }

  /**
   * Reads the offer again, and waits up to `wait` ms for a review to end. True if the store
   * has taken an Accept whose answer was lost, so that sending it again only fetches the checkout.
   */
  async refresh(wait = 0): Promise<boolean> {
    const { offer } = this;
    if (!offer || !this.mayChange || this.#running || this.#reading) return false;
    const reading = this.#read(offer, wait).finally(() => {
      this.#reading = undefined;
    });
    this.#reading = reading;
    return reading;
  }

  accept(quote: Quote, handoffs = defaultHandoffs(quote.offer)): Promise<Handoff> {
    const { offer } = quote;
    return this.#step("closing", quote, async () => {
      const client = await this.client();
      const earlier = this.unansweredAccept;
      const message = earlier ?? { id: crypto.randomUUID(), handoffs };
      this.#audit("agent", "accept", `Sent an Accept for ${offer.total} ${offer.currency}.`);
      this.unansweredAccept = { ...message, at: this.#context.now() };
      // Stored before it is sent, so that even after a restart the same message is sent again.
      this.#context.checkpoint?.();
      const handoff = await client.accept(offer, message).catch((error: unknown) => {
        const { code } = describeFailure(error);
        const wasNotSent = error instanceof DeclinedError && code !== "too_slow";
        if (wasNotSent) this.unansweredAccept = earlier;
        if (NEVER_ACCEPTED.test(code)) this.unansweredAccept = undefined;
        throw error;
      });
      this.unansweredAccept = undefined;
      this.#context.scores.record(this.store, "handoff_matched");
      this.offer = { ...offer, status: "accepted" };
      this.#audit("store", "handoff", "Handed over to its checkout.", handoff);
      return handoff;
    });
  }

  /** Gives no reason, since the true one would tell the store about the mandate. */
  reject(quote: Quote): Promise<void> {
    const { offer } = quote;
    return this.#step("closing", quote, async () => {
      await (await this.client()).reject(offer);
      this.unansweredAccept = undefined;
      this.offer = { ...offer, status: "rejected" };
      this.#audit("agent", "reject", `Rejected ${offer.total} ${offer.currency}.`);
    });
  }

  async #read(offer: Offer, wait: number): Promise<boolean> {
    try {
      const client = await this.client();
      const read = this.isUnderReview
        ? await client.waitForReview(offer, { timeout: wait, interval: 2000 })
        : await fetchCurrentOffer(offer, client.getOffer);
      this.readFault = undefined;
      return this.#takeReading(offer, read);
    } catch (error) {
      // A settled offer is not given up for one garbled answer, such as a proxy's own page.
      const isTelling = this.isUnsettled || error instanceof ProblemError;
      if (isTelling && this.#isFatal(error)) this.#recordFailure(error);
      else this.readFault = describeFailure(error);
      return false;
    }
  }

  #takeReading(offer: Offer, read: Offer): boolean {
    if (isWithdrawn(read)) {
      this.#drop(WITHDRAWN);
      return false;
    }
    if (read.offer_id !== offer.offer_id) {
      this.#setOffer(read, this.#unansweredBid);
      return false;
    }
    if (this.unansweredAccept) {
      if (read.status === "accepted") return true;
      const isRecent = this.#context.now() - this.unansweredAccept.at < ACCEPT_IN_FLIGHT_MS;
      if (read.status === "open" && isRecent) return false;
      this.unansweredAccept = this.fault = undefined;
    }
    if (read.status !== offer.status || read.review?.status !== offer.review?.status) {
      this.offer = read;
    }
    return false;
  }

  #refuseWhileAccepting(): void {
    if (this.status !== "accepting") return;
    const message = `${this.store} may have taken the Accept. Accept again, or reject the offer.`;
    throw new DeclinedError("accept_unconfirmed", message);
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

  /** Runs one step at a time, on `quote` if it has one, and records its failure. */
  async #step<T>(
    kind: "haggling" | "closing",
    quote: Quote | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    if (this.#reading) {
      await this.#reading;
      if (quote && !this.isCurrent(quote)) {
        throw new DeclinedError("no_open_offer", `The offer at ${this.store} has just changed.`);
      }
    }
    if (this.#running) {
      throw new DeclinedError("busy", `Another call to ${this.store} is still running.`);
    }
    this.#running = kind;
    this.fault = this.readFault = undefined;
    try {
      return await work();
    } catch (error) {
      this.#recordFailure(error);
      throw error;
    } finally {
      this.#running = undefined;
    }
  }

  #recordFailure(error: unknown): void {
    const failure = describeFailure(error);
    const { scores } = this.#context;
    if (failure.code === "proof_invalid") scores.record(this.store, "proof_failed");
    if (failure.code === "handoff_mismatch") scores.record(this.store, "handoff_differed");
    if (error instanceof ProblemError) this.#unansweredBid = undefined;
    if (!this.offer || this.#isFatal(error)) {
      this.#drop(this.#isWithdrawal(failure) ? WITHDRAWN : failure);
    } else {
      this.fault = failure;
      this.#audit("store", "fault", failure.message, failure);
    }
  }

  /** A store refuses a withdrawn offer as expired. The minute allows for clocks that differ. */
  #isWithdrawal({ code }: StepFailure): boolean {
    if (code !== "offer_expired" || !this.offer) return false;
    return Date.parse(this.offer.expires_at) > this.#context.now() + MINUTE;
  }

  /** A lost connection or a refused bid keeps the offer. A store that cheats is dropped. */
  #isFatal(error: unknown): boolean {
    if (error instanceof StoreError) return error.code !== "unreachable";
    if (!(error instanceof ProblemError)) return false;
    // The next reading finds what became of a lost Accept, or the offer that a review has brought.
    const { offer_status: status } = error.problem;
    if (this.unansweredAccept && status === "accepted") return false;
    if (this.offer?.review?.status === "pending" && status === "superseded") return false;
    return /^offer_|^item_/.test(error.code);
  }

  #drop(failure: StepFailure): void {
    this.failure = failure;
    this.unansweredAccept = undefined;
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

/**
 * Asks a store something apart from the purchase's own negotiation with it, so that a slow answer
 * cannot end a call there.
 */
export async function askStore<T>(
  store: string,
  context: PurchaseContext,
  timeLimit: number,
  ask: (client: StoreClient, negotiation: Negotiation) => Promise<T>,
): Promise<{ readonly answer: T } | { readonly failure: StepFailure }> {
  const negotiation = new Negotiation(store, context);
  try {
    const work = async (): Promise<T> => ask(await negotiation.client(), negotiation);
    return { answer: await negotiation.within(timeLimit, work) };
  } catch (error) {
    return { failure: describeFailure(error) };
  }
}

/** A person cannot pay an x402 address in a browser, so it comes last unless it is asked for. */
function defaultHandoffs({ handoffs }: Offer): string[] | undefined {
  if (!handoffs.includes("x402")) return undefined;
  return [...handoffs.filter((kind) => kind !== "x402"), "x402"];
}

function mandateHash(mandate: Mandate | undefined): string | undefined {
  return mandate && hashOf(canonicalJson(mandate));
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
