import { canonicalJson } from "../../lib/json.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import type { Handoff } from "../../protocol/responses.js";
import { storeAddress } from "../client/discover.js";
import { breaches, type Quote } from "../mandate/compare.js";
import type { Mandate } from "../mandate/mandate.js";
import { Approval, type Matter } from "./approval.js";
import { Trail } from "./audit-trail.js";
import { Declined } from "./errors.js";
import { type HaggleOptions, haggle, SHORT_PATIENCE_MS, within } from "./haggle.js";
import { Negotiation, type Surroundings } from "./negotiation.js";
import type { Listing } from "./stores.js";

export const MAX_STORES = 50;
const NO_MANDATE =
  "The person has set no mandate yet. Propose one with request_mandate_change, or name the items in request_offer.";

export interface PurchaseOptions extends Omit<Surroundings, "trail"> {
  readonly mandate?: Mandate;
  readonly listings: readonly Listing[];
}

export interface Order {
  readonly quote: Quote;
  readonly handoff: Handoff;
}

/**
 * An agent's dealings with several stores for one person, and the only holder of authority: the
 * command, the MCP server and the desk all act through it. It emits `change` whenever a request
 * for approval, or the leave to accept, comes or goes.
 */
export class Purchase extends EventTarget {
  readonly around: Surroundings;
  readonly listings: readonly Listing[];
  readonly negotiations = new Map<string, Negotiation>();
  readonly orders: Order[] = [];
  #mandate?: Mandate;
  #pending?: Approval;
  #approved?: Quote;
  #accepting = false;

  constructor({ mandate, listings, ...around }: PurchaseOptions) {
    super();
    this.around = { ...around, trail: new Trail(around.now) };
    this.listings = listings;
    this.#mandate = mandate;
    if (mandate) this.#note("person", "mandate", "Set the mandate.", undefined, mandate);
  }

  get mandate(): Mandate | undefined {
    return this.#mandate;
  }

  /** The request that waits for the person. It lapses with the offer that it is about. */
  get pending(): Approval | undefined {
    const matter = this.#pending?.matter;
    const lapsed = matter && matter.kind !== "mandate" && !this.#stands(matter.quote);
    return lapsed || this.#pending?.locked ? undefined : this.#pending;
  }

  /** The one offer that may be accepted now. */
  get approved(): Quote | undefined {
    return this.#approved && this.#stands(this.#approved) ? this.#approved : undefined;
  }

  with(address: string): Negotiation {
    const store = knownAs(address);
    this.#makeRoom([store]);
    const negotiation = this.negotiations.get(store) ?? new Negotiation(store, this.around);
    this.negotiations.set(store, negotiation);
    return negotiation;
  }

  async negotiate(stores?: readonly string[], options?: HaggleOptions): Promise<void> {
    const first = this.#mandate;
    if (!first) throw new Declined("no_mandate", NO_MANDATE);
    const chosen = stores ?? this.listings.map(({ store }) => store);
    if (chosen.length === 0 || chosen.length > MAX_STORES) {
      const fault = `Name 1 to ${MAX_STORES} stores to negotiate with, not ${chosen.length}.`;
      throw new Declined("invalid_input", fault);
    }
    const distinct = [...new Set(chosen.map(knownAs))];
    this.#makeRoom(distinct);
    const negotiations = distinct.map((store) => this.with(store));
    await haggle(negotiations, () => this.#mandate ?? first, options);
  }

  /** Sends a bid within the mandate. One beyond it is only put to the person. */
  async bid(store: string, bid: Minor): Promise<"sent" | "needs_approval"> {
    const negotiation = this.with(store);
    const quote = negotiation.quote();
    if (breaches(quote, this.#mandate, bid).length > 0) {
      this.ask({ kind: "bid", quote, bid });
      return "needs_approval";
    }
    await negotiation.counter(quote, bid);
    return "sent";
  }

  /** One request at a time, so that none can be swapped while the person is reading it. */
  ask(matter: Matter, actor: "agent" | "person" = "agent"): Approval {
    const waiting = this.pending;
    if (waiting && canonicalJson(waiting.matter) === canonicalJson(matter)) return waiting;
    if (waiting) throw new Declined("approval_pending", "Another request awaits the person.");
    this.#pending = new Approval(matter);
    this.#noteMatter(actor, "approval_requested", "Asked for approval to", matter);
    return this.#pending;
  }

  async approve(id: string, code: string): Promise<void> {
    const approval = this.#waiting(id);
    const { matter } = approval;
    try {
      approval.check(code);
    } catch (error) {
      this.#note("agent", "wrong_code", "A wrong approval code was entered.");
      throw error;
    }
    this.#pending = undefined;
    this.#approved = matter.kind === "accept" ? matter.quote : undefined;
    if (matter.kind === "mandate") this.#mandate = matter.mandate;
    this.#noteMatter("person", "approved", "Gave approval to", matter);
    if (matter.kind === "bid")
      await this.with(matter.quote.store).counter(matter.quote, matter.bid);
  }

  /** Takes no code: refusing can only withhold authority. */
  refuse(id: string): void {
    const { matter } = this.#waiting(id);
    this.#pending = undefined;
    this.#noteMatter("person", "refused", "Refused to", matter);
  }

  revoke(): void {
    const store = this.approved?.store;
    this.#approved = undefined;
    if (store) this.#note("person", "revoked", "Took the approval back.", store);
  }

  /** Accepts the approved offer, once, and rejects its rivals. */
  async accept(store: string, offerId: string, handoffs?: string[]): Promise<Order> {
    const quote = this.approved;
    if (!quote || quote.store !== storeAddress(store) || quote.offer.offer_id !== offerId) {
      throw new Declined("not_approved", "The person has not approved this offer.");
    }
    if (this.#accepting) throw new Declined("busy", "An offer is being accepted already.");
    this.#accepting = true;
    try {
      // After a passing fault the approval stands: a second Accept gets the same handoff.
      const order = { quote, handoff: await this.with(store).accept(quote, handoffs) };
      this.orders.push(order);
      this.dispatchEvent(new Event("change"));
      await this.rejectAll((rival) => quote.goods !== undefined && rival.goods !== undefined);
      return order;
    } finally {
      this.#accepting = false;
    }
  }

  /** A store that cannot be told is left to let its offer expire. */
  rejectAll(chosen: (quote: Quote) => boolean = () => true): Promise<void> {
    return this.#withEachOpen((each, quote) => chosen(quote) && each.reject(quote));
  }

  /** Leaves a store out from now on. True if it took a Reject, and so holds no accepted offer. */
  async abandon(store: string): Promise<boolean> {
    const negotiation = this.with(store);
    await this.rejectAll((quote) => quote.store === negotiation.store);
    this.negotiations.delete(negotiation.store);
    return negotiation.status === "rejected";
  }

  /** Picks up what merchants have decided about bids under review, or decide within `wait` ms. */
  readReviews(wait = 0): Promise<void> {
    return this.#withEachOpen((each, quote) => each.awaitReview(quote, wait), wait);
  }

  async #withEachOpen(work: (each: Negotiation, quote: Quote) => unknown, wait = 0): Promise<void> {
    const open = [...this.negotiations.values()].filter(({ status }) => status === "open");
    await Promise.all(
      open.map((each) =>
        within(SHORT_PATIENCE_MS + wait, each, async () => work(each, each.quote())),
      ),
    );
  }

  /** Forgets other stores that have no open offer, the oldest first. */
  #makeRoom(stores: readonly string[]): void {
    const others = [...this.negotiations.values()].filter(({ store }) => !stores.includes(store));
    const idle = others.filter(({ status }) => status !== "open");
    const excess = Math.max(0, others.length + stores.length - MAX_STORES);
    if (excess > idle.length) {
      const fault = `At most ${MAX_STORES} offers can be open. Reject some, or name fewer stores.`;
      throw new Declined("too_many_stores", fault);
    }
    for (const { store } of idle.slice(0, excess)) this.negotiations.delete(store);
  }

  #stands(quote: Quote): boolean {
    return this.negotiations.get(quote.store)?.stands(quote) ?? false;
  }

  #waiting(id: string): Approval {
    const approval = this.pending;
    if (approval?.id === id) return approval;
    throw new Declined("no_such_request", "That request is no longer waiting.");
  }

  #noteMatter(actor: "agent" | "person", event: string, lead: string, matter: Matter): void {
    const store = matter.kind === "mandate" ? undefined : matter.quote.store;
    this.#note(actor, event, `${lead} ${matterInWords(matter)}.`, store, matter);
  }

  #note(
    actor: "agent" | "person",
    event: string,
    summary: string,
    store?: string,
    evidence?: unknown,
  ): void {
    this.around.trail.add({ actor, event, store, summary, evidence });
    this.dispatchEvent(new Event("change"));
  }
}

function knownAs(address: string): string {
  const store = storeAddress(address);
  if (store) return store;
  throw new Declined("invalid_input", "store: must be an http or https address.");
}

export function matterInWords(matter: Matter): string {
  if (matter.kind === "mandate") return "change the mandate";
  const { total, currency } = matter.quote.offer;
  if (matter.kind === "accept") return `accept ${total} ${currency}`;
  return `bid ${formatMoney(matter.bid, currency)} ${currency}`;
}
