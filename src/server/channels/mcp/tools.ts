import { z } from "zod";
import type { Caller } from "../../../core/agents/caller.js";
import type { Answer } from "../../../core/negotiation/commit.js";
import type { Operations } from "../../../core/negotiation/operations.js";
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

export type Output = CatalogPage | Offer | ListPrices | Handoff | Closed;

export interface Call {
  readonly operations: Operations;
  readonly caller: Caller;
  readonly offerId: string;
  /** The arguments, with the message id. */
  readonly message: object;
}

export interface Tool {
  readonly title: string;
  readonly description: string;
  readonly input: z.ZodObject;
  readonly output: z.ZodType;
  readonly effect: "reads" | "creates" | "advances" | "ends";
  run(call: Call): Promise<Result<Answer<Output>>>;
}

export const OnOffer = z.object({
  offer_id: z.string().max(200).describe("The `offer_id` of the newest Offer in the negotiation."),
});

// Models repeat well-known UUIDs, so the message id is not an argument.
const ENVELOPE = { id: true, type: true, version: true } as const;

const SHOW =
  "Whenever you show an offer's price to a person, show its disclosure beside it, word for word.";

export const TOOLS: ReadonlyMap<string, Tool> = new Map<string, Tool>([
  [
    "list_products",
    {
      title: "List products",
      description:
        "Search the store's catalog for SKUs and list prices. While there is a next_cursor, more may match: pass it as cursor.",
      input: CatalogQuery,
      output: CatalogPage,
      effect: "reads",
      async run({ operations, message }) {
        // As in a URL, an empty argument is none. Models fill in what they could leave out.
        const given = Object.entries(message).filter(([, value]) => value !== "");
        const page = await operations.listProducts(Object.fromEntries(given));
        return page.ok ? ok({ status: 200, message: page.value }) : page;
      },
    },
  ],
  [
    "request_offer",
    {
      title: "Request an offer",
      description:
        "Ask the store for its price on a basket of SKUs from list_products. It commits the buyer to nothing. A caller " +
        "whose HTTP requests are signed with Web Bot Auth gets an Offer, good until expires_at; any other gets " +
        `ListPrices. ${SHOW}`,
      input: OfferRequest.omit(ENVELOPE),
      output: z.union([Offer, ListPrices]),
      effect: "creates",
      run: ({ operations, caller, message }) => operations.requestOffer(caller, message),
    },
  ],
  [
    "get_offer",
    {
      title: "Read an offer",
      description:
        "Read an offer's present status. If it has a current_offer_id, a newer offer has replaced it: read that.",
      input: OnOffer,
      output: Offer,
      effect: "reads",
      run: ({ operations, caller, offerId }) => operations.getOffer(caller, offerId),
    },
  ],
  [
    "counter_offer",
    {
      title: "Make a counter-offer",
      description:
        "Bid a lower total for the whole basket. It spends one of counters_left, and returns an Offer with a new " +
        `offer_id that is never dearer than the last. Even a bid that is met must then be accepted. ${SHOW}`,
      input: CounterOffer.omit(ENVELOPE).extend(OnOffer.shape),
      output: Offer,
      effect: "advances",
      run: ({ operations, caller, offerId, message }) =>
        operations.counterOffer(caller, offerId, message),
    },
  ],
  [
    "accept_offer",
    {
      title: "Accept an offer",
      description:
        "End the haggling and get a single-use code or link that honours the price. Nothing is paid: give it to the " +
        `buyer, who must confirm the order at checkout before expires_at. ${SHOW}`,
      input: Accept.omit(ENVELOPE).extend(OnOffer.shape),
      output: Handoff,
      effect: "advances",
      run: ({ operations, caller, offerId, message }) =>
        operations.accept(caller, offerId, message),
    },
  ],
  [
    "reject_offer",
    {
      title: "Reject an offer",
      description: "Walk away from an open offer, for good.",
      input: Reject.omit(ENVELOPE).extend(OnOffer.shape),
      output: Closed,
      effect: "ends",
      run: ({ operations, caller, offerId, message }) =>
        operations.reject(caller, offerId, message),
    },
  ],
  [
    "expire_offer",
    {
      title: "Expire an offer",
      description: "End an open or accepted offer now, for good. Its code or link stops working.",
      input: Expire.omit(ENVELOPE).extend(OnOffer.shape),
      output: Closed,
      effect: "ends",
      run: ({ operations, caller, offerId, message }) =>
        operations.expire(caller, offerId, message),
    },
  ],
]);
