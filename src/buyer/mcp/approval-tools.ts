// The tools that deal with the person: their mandate, their approval, and what it leads to.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import type { Quote } from "../mandate/compare.js";
import { Mandate } from "../mandate/mandate.js";
import { DeclinedError, describeFailure } from "../purchase/errors.js";
import { MAX_STORES, type Purchase } from "../purchase/purchase.js";
import { orderView, storeView } from "../purchase/view-models.js";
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

const ANSWERS = new Set(["approval_requested", "approved", "refused", "revoked"]);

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
      if (purchase.approved?.store !== quote.store) {
        purchase.requestApproval({ kind: "accept", quote });
      }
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
      if (!purchase.approved) throw new DeclinedError("not_approved", whyNotApproved(purchase));
      return orderView(await purchase.accept(store, offer_id));
    },
  }),
  tool({
    name: "get_order_status",
    description: "Read each accepted offer's checkout, and whether the store has been paid.",
    input: z.object({}),
    readOnly: true,
    async run(purchase) {
      const orders = purchase.orders.slice(-MAX_STORES).map(async (order) => ({
        ...orderView(order),
        status: await purchase
          .negotiationWith(order.quote.store)
          .statusOf(order.quote.offer)
          .catch((error) => `unknown: ${describeFailure(error).message}`),
      }));
      const next =
        orders.length === 0 ? "There is no order until accept_offer succeeds." : undefined;
      return { orders: await Promise.all(orders), next };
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
  const last = lastAnswer(purchase);
  if (!last) return { status: "none", message: "Nothing has been put to the person." };
  if (last.event === "approval_requested") {
    return { status: "lapsed", message: "The request ended unanswered. Get a new offer." };
  }
  if (last.event !== "approved") return { status: "refused", message: last.summary };
  if (approved) return { status: "approved", next: "Call accept_offer.", ...offerNamed(approved) };
  const negotiation = purchase.negotiations.get(last.store ?? "");
  const now = negotiation && storeView(purchase, negotiation);
  return { status: "approved", message: last.summary, now };
}

function whyNotApproved(purchase: Purchase): string {
  if (purchase.pending) return "The person has not answered yet. Call again with `wait`.";
  if (lastAnswer(purchase)?.event === "refused") return "The person refused.";
  const ordered = purchase.orders.length > 0 ? " get_order_status has earlier checkouts." : "";
  return `No open offer has the person's approval. Call request_approval.${ordered}`;
}

function lastAnswer({ context }: Purchase) {
  return context.auditTrail.entries.findLast(({ event }) => ANSWERS.has(event));
}

/** The arguments of accept_offer. */
function offerNamed({ store, offer: { offer_id } }: Quote): object {
  // The store chose the id, so one that could be read as words is marked as its text.
  if (/^[\w.~-]{1,64}$/.test(offer_id)) return { store, offer_id };
  return { store, untrusted: { offer_id: plainText(offer_id) } };
}
