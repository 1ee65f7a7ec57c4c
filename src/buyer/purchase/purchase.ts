import { canonicalJson } from "../../lib/json.js";
import type { Minor } from "../../protocol/money.js";
import { storeAddress } from "../client/discover.js";
import { breaches, type Quote } from "../mandate/compare.js";
import type { Mandate } from "../mandate/mandate.js";
import {
  type ApprovalOutcome,
  ApprovalRequest,
  type ApprovalSubject,
  describeSubject,
  newCode,
  type SavedApproval,
} from "./approval.js";
import { type AuditEntry, AuditTrail } from "./audit-trail.js";
import { DeclinedError } from "./errors.js";
import { type HaggleOptions, haggle } from "./haggle.js";
import {
  Negotiation,
  type PurchaseContext,
  type SavedNegotiation,
  SHORT_TIME_LIMIT_MS,
} from "./negotiation.js";
import { type Order, readOrder } from "./orders.js";
import { type Listing, parseAddress } from "./stores.js";

export const MAX_STORES = 50;
const MAX_ADDED_STORES = 20;
const NO_MANDATE =
  "The person has set no mandate yet. Give negotiate a query and their limit, or name the items in request_offer.";

export interface PurchaseOptions extends Omit<PurchaseContext, "auditTrail"> {
  readonly mandate?: Mandate;
  readonly listings: readonly Listing[];
}

/** A purchase as JSON. The hosted agent stores it, so add only optional fields. */
export interface SavedPurchase {
  readonly mandate?: Mandate;
  readonly isAssumed?: boolean;
  readonly added: readonly Listing[];
  readonly negotiations: readonly SavedNegotiation[];
  readonly orders: readonly Order[];
  readonly pending?: SavedApproval;
  readonly approved?: Quote;
  readonly answer?: ApprovalOutcome;
  readonly auditTrail: { readonly entries: readonly AuditEntry[]; readonly dropped: number };
}

/**
 * An agent's negotiations with several stores for one person. The mandate and the person's approval
 * are enforced here, so the command, the MCP server and the desk all act through it. It emits
 * `change` whenever an approval is requested, answered, revoked or used.
 */
export class Purchase extends EventTarget {
  readonly context: PurchaseContext;
  readonly negotiations = new Map<string, Negotiation>();
  readonly orders: Order[] = [];
  readonly #listed: readonly Listing[];
  #added: readonly Listing[] = [];
  #mandate?: Mandate;
  /** The mandate is the agent's own reading of the person's words. */
  #isAssumed = false;
  #pending?: ApprovalRequest;
  #approved?: Quote;
  #answer?: ApprovalOutcome;
  #accepting = false;

  constructor({ mandate, listings, ...context }: PurchaseOptions) {
    super();
    this.context = { ...context, auditTrail: new AuditTrail(context.now) };
    this.#listed = listings;
    this.#mandate = mandate;
    if (mandate) this.#audit("person", "mandate", "Set the mandate.", undefined, mandate);
  }

  static restore(saved: SavedPurchase, options: Omit<PurchaseOptions, "mandate">): Purchase {
    const purchase = new Purchase(options);
    const { context } = purchase;
    for (const each of saved.negotiations) {
      purchase.negotiations.set(each.store, Negotiation.restore(each, context));
    }
    purchase.orders.push(...saved.orders);
    purchase.#added = saved.added;
    purchase.#mandate = saved.mandate;
    purchase.#isAssumed = saved.isAssumed ?? false;
    purchase.#pending = saved.pending && new ApprovalRequest(saved.pending);
    purchase.#approved = saved.approved;
    purchase.#answer = saved.answer;
    context.auditTrail.entries.push(...saved.auditTrail.entries);
    context.auditTrail.dropped = saved.auditTrail.dropped;
    return purchase;
  }

  /** It holds the approval code, so it is never for an agent to read. */
  save(): SavedPurchase {
    const { entries, dropped } = this.context.auditTrail;
    return {
      mandate: this.#mandate,
      isAssumed: this.#isAssumed,
      added: this.#added,
      negotiations: [...this.negotiations.values()].map((each) => each.save()),
      orders: this.orders,
      pending: this.#pending?.save(),
      approved: this.#approved,
      answer: this.#answer,
      auditTrail: { entries, dropped },
    };
  }

  /** The stores that were listed at the start, and those found since. */
  get listings(): readonly Listing[] {
    return [...this.#added, ...this.#listed];
  }

  /** Remembers a store that was named later, for searches and negotiations. The oldest give way. */
  addStore(address: string): void {
    const store = parseAddress(address);
    if (this.listings.some((each) => each.store === store)) return;
    this.#added = [...this.#added, { store, about: "" }].slice(-MAX_ADDED_STORES);
  }

  get mandate(): Mandate | undefined {
    return this.#mandate;
  }

  /**
   * Lets the agent set its own limits, unless the person has set theirs. That needs no approval,
   * since with no mandate it could bid anything, and an Accept still waits for the person.
   */
  assumeMandate(mandate: Mandate): boolean {
    if (this.#mandate && !this.#isAssumed) return false;
    this.#mandate = mandate;
    this.#isAssumed = true;
    this.#audit("agent", "mandate", "Set a mandate from the person's words.", undefined, mandate);
    return true;
  }

  /** The request that waits for the person. It lapses with the offer that it is about. */
  get pending(): ApprovalRequest | undefined {
    const subject = this.#pending?.subject;
    const lapsed = subject && subject.kind !== "mandate" && !this.#isCurrent(subject.quote);
    return lapsed || this.#pending?.locked ? undefined : this.#pending;
  }

  /** The one offer that may be accepted now. */
  get approved(): Quote | undefined {
    return this.#approved && this.#isCurrent(this.#approved) ? this.#approved : undefined;
  }

  /** Undefined while a request waits, and before the first. */
  get outcome(): ApprovalOutcome | undefined {
    if (this.pending) return undefined;
    if (this.#pending?.locked) return "locked";
    const subject = this.#pending?.subject;
    const quote = subject && subject.kind !== "mandate" ? subject.quote : this.#approved;
    if (!quote || this.#isCurrent(quote)) return this.#answer;
    if (Date.parse(quote.offer.expires_at) <= this.context.now()) return "expired";
    return this.negotiations.get(quote.store)?.isLive ? "replaced" : "closed";
  }

  /** Starts one if there is none yet. */
  negotiationWith(address: string): Negotiation {
    const store = parseAddress(address);
    this.#makeRoom([store]);
    const negotiation = this.negotiations.get(store) ?? new Negotiation(store, this.context);
    this.negotiations.set(store, negotiation);
    return negotiation;
  }

  async negotiate(stores?: readonly string[], options?: HaggleOptions): Promise<void> {
    const first = this.#mandate;
    if (!first) throw new DeclinedError("no_mandate", NO_MANDATE);
    const chosen = stores ?? this.listings.map(({ store }) => store);
    if (chosen.length === 0 || chosen.length > MAX_STORES) {
      const message = `Name 1 to ${MAX_STORES} stores to negotiate with, not ${chosen.length}.`;
      throw new DeclinedError("invalid_input", message);
    }
    const distinct = [...new Set(chosen.map(parseAddress))];
    this.#makeRoom(distinct);
    const negotiations = distinct.map((store) => this.negotiationWith(store));
    await haggle(negotiations, () => this.#mandate ?? first, options);
  }

  /** Sends a bid within the mandate. A bid beyond it waits for the person's approval. */
  async bid(store: string, bid: Minor): Promise<"sent" | "needs_approval"> {
    const negotiation = this.negotiationWith(store);
    const quote = negotiation.quote();
    if (breaches(quote, this.#mandate, bid).length > 0) {
      this.requestApproval({ kind: "bid", quote, bid });
      return "needs_approval";
    }
    await negotiation.counter(quote, bid);
    return "sent";
  }

  /** One request at a time, so that none can be swapped while the person is reading it. */
  requestApproval(subject: ApprovalSubject, actor: "agent" | "person" = "agent"): ApprovalRequest {
    const waiting = this.pending;
    if (waiting && canonicalJson(waiting.subject) === canonicalJson(subject)) return waiting;
    if (waiting) throw new DeclinedError("approval_pending", "Another request awaits the person.");
    // An approval that has lapsed must not be taken for this request's outcome.
    this.#approved = this.approved;
    this.#pending = new ApprovalRequest({
      id: crypto.randomUUID(),
      code: newCode(),
      subject,
      wrongCodes: 0,
    });
    this.#auditSubject(actor, "approval_requested", "Asked for approval to", subject);
    return this.#pending;
  }

  async approve(id: string, code: string): Promise<void> {
    const approval = this.#pendingWithId(id);
    const { subject } = approval;
    try {
      approval.check(code);
    } catch (error) {
      this.#audit("agent", "wrong_code", "A wrong approval code was entered.");
      throw error;
    }
    this.#pending = undefined;
    this.#answer = "approved";
    this.#approved = subject.kind === "accept" ? subject.quote : undefined;
    if (subject.kind === "mandate") {
      this.#mandate = subject.mandate;
      this.#isAssumed = false;
    }
    this.#auditSubject("person", "approved", "Gave approval to", subject);
    if (subject.kind === "bid")
      await this.negotiationWith(subject.quote.store).counter(subject.quote, subject.bid);
  }

  /** Needs no code, since an agent gains nothing by refusing. */
  refuse(id: string): void {
    const { subject } = this.#pendingWithId(id);
    this.#pending = undefined;
    this.#answer = "refused";
    this.#auditSubject("person", "refused", "Refused to", subject);
  }

  revoke(): void {
    const store = this.approved?.store;
    this.#approved = undefined;
    if (!store) return;
    this.#answer = "revoked";
    this.#audit("person", "revoked", "Took the approval back.", store);
  }

  /** Accepts the approved offer, once, and rejects its rivals. */
  async accept(store: string, offerId: string, handoffs?: string[]): Promise<Order> {
    const quote = this.approved;
    if (!quote || quote.store !== storeAddress(store) || quote.offer.offer_id !== offerId) {
      throw new DeclinedError("not_approved", "The person has not approved this offer.");
    }
    return this.#placeOrder(quote, handoffs);
  }

  /** If a store cannot be reached, its offer is left to expire. */
  async rejectAll(chosen: (quote: Quote) => boolean = () => true): Promise<void> {
    const live = [...this.negotiations.values()].filter(({ isLive }) => isLive);
    await Promise.all(
      live.map((each) =>
        each.tryWithin(
          SHORT_TIME_LIMIT_MS,
          () => chosen(each.quote()) && each.reject(each.quote()),
        ),
      ),
    );
  }

  /** Leaves a store out. True if it confirmed a Reject, which shows that nothing was accepted. */
  async abandon(store: string): Promise<boolean> {
    const negotiation = this.negotiationWith(store);
    await this.rejectAll((quote) => quote.store === negotiation.store);
    this.negotiations.delete(negotiation.store);
    return negotiation.status === "rejected";
  }

  /**
   * Picks up what stores know and have not said: a withdrawal, a merchant's review, for which it waits
   * up to `wait` ms, and the fate of a message whose answer was lost. An Accept that arrived becomes an order.
   */
  async refreshOffers(
    wait = 0,
    chosen: (each: Negotiation) => boolean = () => true,
  ): Promise<void> {
    await Promise.all(
      [...this.negotiations.values()].filter(chosen).map((each) =>
        each.tryWithin(SHORT_TIME_LIMIT_MS + wait, async () => {
          if (await each.refresh(wait)) await this.#placeOrder(each.quote());
        }),
      ),
    );
  }

  /** Asks the stores whether the latest orders have been paid. */
  async refreshOrders(chosen: (order: Order) => boolean = () => true): Promise<void> {
    const orders = this.orders.slice(-MAX_STORES).filter(chosen);
    await Promise.all(orders.map((order) => readOrder(order, this.context)));
  }

  async #placeOrder(quote: Quote, handoffs?: string[]): Promise<Order> {
    if (this.#accepting) throw new DeclinedError("busy", "An offer is being accepted already.");
    this.#accepting = true;
    try {
      const negotiation = this.negotiationWith(quote.store);
      // If this fails for a moment, the approval is kept: a second Accept gets the same handoff.
      const handoff = await negotiation.accept(quote, handoffs);
      const order = { quote, handoff, name: negotiation.name };
      this.orders.push(order);
      if (this.#approved?.store === quote.store) this.#approved = undefined;
      this.dispatchEvent(new Event("change"));
      await this.rejectAll((rival) => quote.goods !== undefined && rival.goods !== undefined);
      return order;
    } finally {
      this.#accepting = false;
    }
  }

  /** Forgets other stores that have no open offer, the oldest first. */
  #makeRoom(stores: readonly string[]): void {
    const others = [...this.negotiations.values()].filter(({ store }) => !stores.includes(store));
    const idle = others.filter((each) => !each.isLive && !each.isUnsettled && !each.isWaiting);
    const excess = Math.max(0, others.length + stores.length - MAX_STORES);
    if (excess > idle.length) {
      const message = `At most ${MAX_STORES} offers can be open. Reject some, or name fewer stores.`;
      throw new DeclinedError("too_many_stores", message);
    }
    for (const { store } of idle.slice(0, excess)) this.negotiations.delete(store);
  }

  #isCurrent(quote: Quote): boolean {
    return this.negotiations.get(quote.store)?.isCurrent(quote) ?? false;
  }

  #pendingWithId(id: string): ApprovalRequest {
    const approval = this.pending;
    if (approval?.id === id) return approval;
    throw new DeclinedError("no_such_request", "That request is no longer waiting.");
  }

  #auditSubject(
    actor: "agent" | "person",
    event: string,
    lead: string,
    subject: ApprovalSubject,
  ): void {
    const store = subject.kind === "mandate" ? undefined : subject.quote.store;
    this.#audit(actor, event, `${lead} ${describeSubject(subject)}.`, store, subject);
  }

  #audit(
    actor: "agent" | "person",
    event: string,
    summary: string,
    store?: string,
    evidence?: unknown,
  ): void {
    this.context.auditTrail.add({ actor, event, store, summary, evidence });
    this.dispatchEvent(new Event("change"));
  }
}
