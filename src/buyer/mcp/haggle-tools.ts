// The tools that get offers, bid and compare.
import { z } from "zod";
import { canonicalJson } from "../../lib/json.js";
import { LIMITS } from "../../protocol/constants.js";
import { MoneyInput, Quantity, Sku } from "../../protocol/fields.js";
import { type Minor, parsePaddedMoney } from "../../protocol/money.js";
import { CounterOffer } from "../../protocol/requests.js";
import { breaches, type Quote, totalOf } from "../mandate/compare.js";
import { limitsOf, Mandate } from "../mandate/mandate.js";
import { type Terms, termsFault } from "../mandate/terms.js";
import { DeclinedError } from "../purchase/errors.js";
import { isNegotiable } from "../purchase/haggle.js";
import type { Purchase } from "../purchase/purchase.js";
import { searchProducts } from "../purchase/search.js";
import { type Comparison, comparison, type StoreView, storeView } from "../purchase/view-models.js";
import {
  failuresOf,
  mandateFor,
  productMeant,
  Query,
  searchResult,
  type Wish,
} from "./products.js";
import { AtStore, needsApproval, Store, type Tool, tool, waitArgument } from "./tool.js";

const Items = z
  .array(z.object({ sku: Sku, quantity: Quantity }))
  .min(1)
  .max(LIMITS.lines)
  .describe("What to buy. Repeated SKUs are summed.");

/** A longer comparison is cut to its best offer, since each one is some 300 tokens. */
const MAX_IN_FULL = 3;
/** A last offer within this multiple of the walk-away. */
const NEAR_MISS = 1.1;

const Amount = z.union([z.string().max(40), z.number()]);

const TERMS = CounterOffer.pick({
  perks: true,
  payment_terms: true,
  delivery_window: true,
  reference: true,
}).shape;
const { perks, payment_terms, reference, deliver_by } = Mandate.shape;
const MANDATE_TERMS = { perks, payment_terms, reference, deliver_by };

export const HAGGLE_TOOLS: readonly Tool[] = [
  tool({
    name: "negotiate",
    description:
      "Get offers from every store that sells the product, haggle with all at once, and compare. Accepts nothing. Give `query` and the person's limit, or neither to use the mandate in force. Then call request_approval.",
    input: z.object({
      query: Query.optional().describe("The product: its sku or gtin from a search, or words."),
      quantity: Quantity.default(1),
      walk_away: Amount.optional().describe("The most to pay in all. No store is told it."),
      target: Amount.optional().describe("The total to aim for."),
      currency: z.string().max(10).optional().describe("Defaults to the product's."),
      ...MANDATE_TERMS,
      stores: z.array(Store).optional().describe("Defaults to every known store."),
      wait: waitArgument(0),
    }),
    waits: ({ wait }) => wait,
    async run(purchase, { query, stores, ...wish }) {
      if (query) return negotiateFor(purchase, query, wish, stores);
      if (["walk_away", "target", ...Object.keys(MANDATE_TERMS)].some((name) => name in wish)) {
        const message = "query: is required with a walk_away, a target or terms.";
        throw new DeclinedError("invalid_input", message);
      }
      await purchase.negotiate(stores);
      const compared = comparison(purchase);
      return compared.stores.length > MAX_IN_FULL ? inBrief(compared) : compared;
    },
  }),
  tool({
    name: "request_offer",
    description:
      "Ask one store for an offer. Leave out `items` to ask for the mandate's goods under the store's own SKUs.",
    input: z.object({ store: Store, items: Items.optional(), ...TERMS }),
    async run(purchase, { store, items, ...terms }) {
      checkTerms(terms, purchase.mandate);
      await purchase.negotiationWith(store).request(purchase.mandate, items, undefined, terms);
      purchase.addStore(store);
      return viewOf(purchase, store);
    },
  }),
  tool({
    name: "counter_offer",
    description:
      "Bid a total for the whole basket on a store's open offer, ask for terms such as the perk free_shipping, or both. Terms may raise the price. A bid beyond the mandate is not sent, but put to the person.",
    input: z.object({
      store: Store,
      total: MoneyInput.optional().describe('Major units, as "590.00".'),
      items: Items.optional().describe("The whole new basket, where no mandate fixes the goods."),
      ...TERMS,
    }),
    async run(purchase, { store, total, ...terms }) {
      const negotiation = purchase.negotiationWith(store);
      const quote = negotiation.quote();
      const amount = total === undefined ? undefined : readTotal(total, quote);
      if (Object.keys(terms).length === 0) {
        if (amount !== undefined) return bid(purchase, store, amount);
        throw new DeclinedError("invalid_input", "total: is required unless a term is named.");
      }
      checkTerms(terms, purchase.mandate);
      if (amount !== undefined) checkBidWithTerms(quote, amount, terms, purchase.mandate);
      await negotiation.counter(quote, amount, terms);
      return viewOf(purchase, store);
    },
  }),
  tool({
    name: "hold_firm",
    description: "Repeat your last bid to a store. It spends a counter-offer.",
    input: AtStore,
    run(purchase, { store }) {
      const { lastBid } = purchase.negotiationWith(store);
      if (lastBid === undefined) throw new DeclinedError("no_bid", "There is no bid to repeat.");
      return bid(purchase, store, lastBid);
    },
  }),
  tool({
    name: "reject_offer",
    description: "Turn down a store's open offer.",
    input: AtStore,
    async run(purchase, { store }) {
      const negotiation = purchase.negotiationWith(store);
      await negotiation.reject(negotiation.quote());
      return viewOf(purchase, store);
    },
  }),
  tool({
    name: "compare_offers",
    description: "Rank the offers so far under the mandate, and say why each loser loses.",
    input: z.object({}),
    readOnly: true,
    async run(purchase) {
      await purchase.refreshOffers();
      const compared = comparison(purchase);
      const isEmpty = compared.stores.length === 0;
      return { ...compared, next: isEmpty ? "There is no offer yet. Call negotiate." : undefined };
    },
  }),
];

async function negotiateFor(
  purchase: Purchase,
  query: string,
  wish: Wish,
  named?: readonly string[],
): Promise<object> {
  const search = await searchProducts(purchase, query, named?.length ? named : undefined);
  const meant = productMeant(query, search.found);
  if (!meant[0]) {
    const next = "Choose one in stock, and call again with its sku as `query` and its store.";
    const choice = search.found.length > 0 && { next };
    return { status: "choose_product", ...searchResult(search), ...choice };
  }
  const mandate = mandateFor(meant[0].product, wish);
  const isInForce = canonicalJson(mandate) === canonicalJson(purchase.mandate);
  if (!isInForce && !purchase.assumeMandate(mandate)) {
    purchase.requestApproval({ kind: "mandate", mandate });
    return needsApproval("call negotiate again with `wait`");
  }
  // Another store may have the same product under other words, which only a GTIN can show.
  const hasGtin = mandate.items.every(({ gtin }) => gtin);
  await purchase.negotiate(hasGtin ? search.searched : meant.map(({ store }) => store));
  await bidToTheLimit(purchase, mandate);
  return { ...inBrief(comparison(purchase)), ...failuresOf(search) };
}

/** A store may meet a bid under its own last offer, so a near miss is worth one more negotiation. */
async function bidToTheLimit(purchase: Purchase, mandate: Mandate): Promise<void> {
  if (comparison(purchase).recommended) return;
  const near = limitsOf(mandate).walkAway * NEAR_MISS;
  const stores = [...purchase.negotiations.values()]
    .filter((each) => isNegotiable(each, mandate))
    .map((each) => each.quote())
    .filter(({ offer }) => offer.counters_left === 0 && !offer.review && totalOf(offer) < near)
    .map(({ store }) => store);
  const eager = { ...mandate, target: mandate.walk_away, concession: "75%" };
  if (stores.length > 0 && purchase.assumeMandate(eager)) await purchase.negotiate(stores);
}

/** The recommended offer, or else the lowest, and why the next few lose. */
function inBrief({ stores, ...compared }: Comparison): object {
  const place = ({ store, status, offer }: StoreView): number => {
    if (store === compared.recommended?.store) return -1;
    return offer && status === "open" ? Number(offer.total) : Number.MAX_VALUE;
  };
  const [best, ...others] = stores.toSorted((a, b) => place(a) - place(b));
  if (others.length === 0) return { ...compared, stores };
  return {
    ...compared,
    stores: [best],
    runners_up: others
      .slice(0, MAX_IN_FULL)
      .map(({ store, status, note, lost_because }) => ({ store, status, note, lost_because })),
    more: `compare_offers gives all ${stores.length} in full.`,
  };
}

function readTotal(total: z.infer<typeof MoneyInput>, { offer }: Quote): Minor {
  const parsed = parsePaddedMoney(total, offer.currency);
  if ("fault" in parsed) throw new DeclinedError("invalid_input", `total: ${parsed.fault}.`);
  return parsed.amount;
}

function checkTerms(terms: Terms, mandate?: Mandate): void {
  const fault = termsFault(terms, mandate);
  if (!fault) return;
  const advice = "To change it, call negotiate with a query, or request_mandate_change.";
  throw new DeclinedError("outside_mandate", `${fault} ${advice}`);
}

/** The person approves a bid on an offer that they can see, and not on terms that it may come to have. */
function checkBidWithTerms(quote: Quote, amount: Minor, terms: Terms, mandate?: Mandate): void {
  const { offer } = quote;
  // Giving up free shipping adds the mandate's allowance for it.
  const kept = offer.terms.perks?.filter(({ code }) => terms.perks?.includes(code) ?? true);
  const changed = { ...offer, terms: { ...offer.terms, perks: kept } };
  const [breach] = breaches({ ...quote, offer: changed }, mandate, amount);
  if (!breach) return;
  const advice = "Nothing was sent. Ask for the terms without a total, and then bid.";
  throw new DeclinedError("outside_mandate", `${breach.message} ${advice}`);
}

function viewOf(purchase: Purchase, store: string): object {
  return storeView(purchase, purchase.negotiationWith(store));
}

async function bid(purchase: Purchase, store: string, amount: Minor): Promise<object> {
  const isSent = (await purchase.bid(store, amount)) === "sent";
  return isSent ? viewOf(purchase, store) : needsApproval("call wait_for_approval");
}
