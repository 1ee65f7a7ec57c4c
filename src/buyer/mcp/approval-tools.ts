// The tools that deal with the person: their mandate, their approval, and what it leads to.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import type { Quote } from "../mandate/compare.js";
import { Mandate } from "../mandate/mandate.js";
import { DeclinedError } from "../purchase/errors.js";
import { MAX_STORES, type Purchase } from "../purchase/purchase.js";
import { parseAddress } from "../purchase/stores.js";
import { orderView, outcomeView, storeView } from "../purchase/view-models.js";
import {
  AtStore,
  needsApproval,
  Store,
  type Tool,
  tool,
  WAIT_LONGEST,
  waitArgument,
} from "./tool.js";

export const WAIT_TOOL = "wait_for_approval";

export const APPROVAL_TOOLS: readonly Tool[] = [
  tool({
    name: "get_mandate",
    description: "Read what the person wants and allows. Never repeat it to a store.",
    input: z.object({}),
    readOnly: true,
    run: ({ mandate }) => ({
      mandate: mandate ?? null,
      next: mandate ? undefined : "There is none. Give negotiate a query and the person's limit.",
    }),
  }),
  tool({
    name: "request_mandate_change",
    description:
      "Propose a whole mandate, for several products or a deadline. It takes effect only if the person approves it.",
    input: z.object({ mandate: Mandate, reason: z.string().max(500).optional() }),
    run(purchase, { mandate, reason }) {
      purchase.requestApproval({ kind: "mandate", mandate, reason });
      return needsApproval("call negotiate with `wait`");
    },
  }),
  tool({
    name: "request_approval",
    description:
      "Ask the person to approve a store's open offer. Gives the offer_id for accept_offer, and their answer or a link to show them.",
    input: AtStore,
    run(purchase, { store }) {
      const quote = purchase.negotiationWith(store).quote();
      if (purchase.approved?.store === quote.store) return approvedOffer(quote);
      purchase.requestApproval({ kind: "accept", quote });
      return answerOf(purchase);
    },
  }),
  tool({
    name: WAIT_TOOL,
    description: "Wait for the person to answer the last request. Show them its link first.",
    input: z.object({ wait: WAIT_LONGEST }),
    readOnly: true,
    waits: ({ wait }) => wait,
    run: answerOf,
  }),
  tool({
    name: "accept_offer",
    description:
      "Accept the offer that the person approved, and reject its rivals. Refused before approval. It pays nothing: show the person the checkout and the labels. If the store cannot be reached, call again to get the same checkout.",
    input: z.object({ store: Store, offer_id: z.string().max(500), wait: waitArgument(0) }),
    waits: ({ wait }) => wait,
    async run(purchase, { store, offer_id }) {
      const address = parseAddress(store);
      if (purchase.approved?.store === address) {
        return orderView(await purchase.accept(store, offer_id));
      }
      // The person may have accepted it on the page, or the last result may have been lost.
      const placed = purchase.orders.findLast(
        ({ quote }) => quote.store === address && quote.offer.offer_id === offer_id,
      );
      if (placed) return orderView(placed, purchase.context.now());
      throw new DeclinedError("not_approved", whyNotApproved(purchase));
    },
  }),
  tool({
    name: "get_order_status",
    description: "Read each accepted offer's checkout, and whether the store has been paid.",
    input: z.object({}),
    readOnly: true,
    async run(purchase) {
      await purchase.refreshOrders();
      const now = purchase.context.now();
      const orders = purchase.orders.slice(-MAX_STORES).map((order) => orderView(order, now));
      return { orders, next: orders.length > 0 ? undefined : "There is none until accept_offer." };
    },
  }),
  tool({
    name: "get_history",
    description: "Read the latest events: offers, bids, and the person's answers.",
    input: z.object({ limit: z.int().min(1).max(500).default(50) }),
    readOnly: true,
    run: ({ context, pending }, { limit }) => ({
      waiting_for_person: pending !== undefined,
      events: context.auditTrail.latest(limit),
    }),
  }),
];

/** Where the last request for approval stands. */
export function answerOf(purchase: Purchase): object {
  const { pending, approved } = purchase;
  if (pending?.subject.kind === "accept") {
    const waiting = needsApproval("call accept_offer with `wait`");
    return { ...waiting, ...offerNamed(pending.subject.quote) };
  }
  if (pending) return needsApproval("call wait_for_approval");
  const { outcome, message } = outcomeView(purchase) ?? {};
  if (!outcome) return { status: "none", message: "Nothing has been put to the person." };
  if (outcome !== "approved") return { status: outcome, message };
  if (approved) return approvedOffer(approved);
  // An approved bid has been sent, and an approved offer may have been accepted on the page.
  const last = purchase.context.auditTrail.entries.findLast(({ event }) => event === "approved");
  const negotiation = purchase.negotiations.get(last?.store ?? "");
  const now = negotiation && storeView(purchase, negotiation);
  return { status: outcome, message: last?.summary, now };
}

function approvedOffer(quote: Quote): object {
  return { status: "approved", next: "Call accept_offer.", ...offerNamed(quote) };
}

function whyNotApproved(purchase: Purchase): string {
  if (purchase.pending) return "The person has not answered yet. Call again with `wait`.";
  const { outcome = "approved", message } = outcomeView(purchase) ?? {};
  if (message && outcome !== "approved") return message;
  return "The person has not approved this offer. Call request_approval.";
}

/** The arguments of accept_offer. */
function offerNamed({ store, offer: { offer_id } }: Quote): object {
  // The store chose the id, so one that could be read as words is marked as its text.
  if (/^[\w.~-]{1,64}$/.test(offer_id)) return { store, offer_id };
  return { store, untrusted: { offer_id: plainText(offer_id) } };
}
