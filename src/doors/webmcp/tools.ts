import { z } from "zod";
import { PATHS } from "../../protocol/constants.js";
import {
  Accept,
  CatalogQuery,
  CounterOffer,
  OfferRequest,
  Reject,
} from "../../protocol/requests.js";
import type { RouteTool } from "./settings.js";

const ENVELOPE = { type: true, version: true, id: true, requires: true } as const;
const ON_OFFER = { offer_id: z.string().describe("The `offer_id` of the newest Offer.") };
const LABELS = "Show the buyer the `disclosure` statement and labels beside the price.";

function inputOf(shape: z.ZodRawShape): RouteTool["inputSchema"] {
  return z.toJSONSchema(z.object(shape), { io: "input" });
}

export function routeTools(base: string): RouteTool[] {
  const offer = `${base}${PATHS.offers}/{offer_id}`;
  return [
    {
      name: "list_products",
      title: "List products",
      description: "Search this store's products and their list prices.",
      inputSchema: inputOf(CatalogQuery.shape),
      annotations: { readOnlyHint: true },
      method: "GET",
      url: base + PATHS.catalog,
    },
    {
      name: "request_offer",
      title: "Request an offer",
      description: `Ask for a price on a basket. This commits the buyer to nothing. A browser that signs its requests gets an Offer, and any other gets ListPrices. ${LABELS}`,
      inputSchema: inputOf(OfferRequest.omit(ENVELOPE).shape),
      annotations: {},
      method: "POST",
      url: base + PATHS.offers,
    },
    {
      name: "get_offer",
      title: "Read an offer",
      description: `Read an offer and its present status. ${LABELS}`,
      inputSchema: inputOf(ON_OFFER),
      annotations: { readOnlyHint: true },
      method: "GET",
      url: offer,
    },
    {
      name: "counter_offer",
      title: "Make a counter-offer",
      description: `Bid a lower total. This spends one of \`counters_left\`, and the answer is a new Offer with a new \`offer_id\`. ${LABELS}`,
      inputSchema: inputOf({ ...ON_OFFER, ...CounterOffer.omit(ENVELOPE).shape }),
      annotations: {},
      method: "POST",
      url: `${offer}/counter`,
    },
    {
      name: "accept_offer",
      title: "Accept an offer",
      description: `Get a code or checkout link that honours the offer. Nothing is ordered: the buyer must confirm at checkout. ${LABELS}`,
      inputSchema: inputOf({ ...ON_OFFER, ...Accept.omit(ENVELOPE).shape }),
      annotations: { consequentialHint: true },
      method: "POST",
      url: `${offer}/accept`,
    },
    {
      name: "reject_offer",
      title: "Reject an offer",
      description: "Turn an offer down, and end the negotiation.",
      inputSchema: inputOf({ ...ON_OFFER, ...Reject.omit(ENVELOPE).shape }),
      annotations: { consequentialHint: true },
      method: "POST",
      url: `${offer}/reject`,
    },
    {
      name: "expire_offer",
      title: "Give up an offer",
      description: "End an open or accepted offer now. Its code or link stops working.",
      inputSchema: inputOf(ON_OFFER),
      annotations: { consequentialHint: true },
      method: "POST",
      url: `${offer}/expire`,
    },
  ];
}
