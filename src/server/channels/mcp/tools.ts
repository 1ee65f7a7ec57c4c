import { z } from "zod";
import type { Caller } from "../../../core/agents/caller.js";
import type { Answer } from "../../../core/negotiation/commit.js";
import type { Operations } from "../../../core/negotiation/operations.js";
import { PATHS } from "../../../protocol/constants.js";
import { CatalogPage } from "../../../protocol/discovery.js";
import { ok, type Result } from "../../../protocol/problems.js";
import {
  Accept,
  CatalogQuery,
  CounterOffer,
  Expire,
  OfferRequest,
  Reject,
} from "../../../protocol/requests.js";
import { Closed, Handoff, ListPrices, Offer } from "../../../protocol/responses.js";

export type ToolOutput = CatalogPage | Offer | ListPrices | Handoff | Closed;

interface McpToolCall {
  readonly operations: Operations;
  readonly caller: Caller;
  readonly offerId: string;
  /** The arguments, with the message id. */
  readonly message: object;
}

export interface McpTool {
  readonly title: string;
  readonly description: string;
  readonly input: z.ZodObject;
  readonly output: z.ZodType;
  /** The HTTP route that does the same, for WebMCP. `{offer_id}` is filled from the arguments. */
  readonly path: string;
  /** What a call does to a negotiation. The hints that a client is given follow from it. */
  readonly effect: "reads" | "creates" | "advances" | "ends";
  run(call: McpToolCall): Promise<Result<Answer<ToolOutput>>>;
}

export const OfferArgument = z.object({
  offer_id: z.string().max(200).describe("The `offer_id` of the newest Offer in the negotiation."),
});

const OFFER_PATH = `${PATHS.offers}/{offer_id}`;

// The message id is not an argument, because a model that invents a UUID tends to invent the same one.
const ENVELOPE = { id: true, type: true, version: true } as const;

const SHOW_DISCLOSURE =
  "Whenever you show an offer's price to a person, show its disclosure beside it, word for word.";

const TOOLS_BY_NAME: Record<string, McpTool> = {
  list_products: {
    title: "List products",
    description:
      "Search the store's catalog for SKUs and list prices. While there is a next_cursor, more may match: pass it as cursor.",
    input: CatalogQuery,
    output: CatalogPage,
    path: PATHS.catalog,
    effect: "reads",
    async run({ operations, message }) {
      const page = await operations.listProducts(message);
      return page.ok ? ok({ status: 200, message: page.value }) : page;
    },
  },
  request_offer: {
    title: "Request an offer",
    description:
      "Ask the store for its price on a basket, named by SKUs from list_products or by GTINs. It commits the buyer to nothing. A caller " +
      "whose HTTP requests are signed with Web Bot Auth gets an Offer, good until expires_at; any other gets " +
      `ListPrices. ${SHOW_DISCLOSURE}`,
    input: OfferRequest.omit(ENVELOPE),
    output: z.union([Offer, ListPrices]),
    path: PATHS.offers,
    effect: "creates",
    run: ({ operations, caller, message }) => operations.requestOffer(caller, message),
  },
  get_offer: {
    title: "Read an offer",
    description:
      "Read an offer's present status. If it has a current_offer_id, a newer offer has replaced it: read that.",
    input: OfferArgument,
    output: Offer,
    path: OFFER_PATH,
    effect: "reads",
    run: ({ operations, caller, offerId }) => operations.getOffer(caller, offerId),
  },
  counter_offer: {
    title: "Make a counter-offer",
    description:
      "Bid a lower total for the whole basket, change terms, or both. Ask only for the perks and payment_terms in the " +
      "Offer's options, and leave out what you do not mean to change. It spends one of counters_left, and returns an Offer " +
      "with a new offer_id, which can be dearer only if a term changed. A reason term_declined names what was not given. " +
      `Even a bid that is met must then be accepted. ${SHOW_DISCLOSURE}`,
    input: CounterOffer.omit(ENVELOPE).extend(OfferArgument.shape),
    output: Offer,
    path: `${OFFER_PATH}/counter`,
    effect: "advances",
    run: ({ operations, caller, offerId, message }) =>
      operations.counterOffer(caller, offerId, message),
  },
  accept_offer: {
    title: "Accept an offer",
    description:
      "End the haggling and get a single-use code or link that honours the price. Nothing is paid: give it to the " +
      `buyer, who must confirm the order at checkout before expires_at. ${SHOW_DISCLOSURE}`,
    input: Accept.omit(ENVELOPE).extend(OfferArgument.shape),
    output: Handoff,
    path: `${OFFER_PATH}/accept`,
    effect: "advances",
    run: ({ operations, caller, offerId, message }) => operations.accept(caller, offerId, message),
  },
  reject_offer: {
    title: "Reject an offer",
    description: "Walk away from an open offer, for good.",
    input: Reject.omit(ENVELOPE).extend(OfferArgument.shape),
    output: Closed,
    path: `${OFFER_PATH}/reject`,
    effect: "ends",
    run: ({ operations, caller, offerId, message }) => operations.reject(caller, offerId, message),
  },
  expire_offer: {
    title: "Expire an offer",
    description: "End an open or accepted offer now, for good. Its code or link stops working.",
    input: Expire.omit(ENVELOPE).extend(OfferArgument.shape),
    output: Closed,
    path: `${OFFER_PATH}/expire`,
    effect: "ends",
    run: ({ operations, caller, offerId, message }) => operations.expire(caller, offerId, message),
  },
};

/** The tools that the MCP and WebMCP channels offer. */
export const MCP_TOOLS: ReadonlyMap<string, McpTool> = new Map(Object.entries(TOOLS_BY_NAME));
