import { z } from "zod";
import { CatalogPage, Discovery } from "./discovery.js";
import { Problem } from "./problems.js";
import { Redemption, RedemptionRequest, RedemptionStatus } from "./redemptions.js";
import { Accept, CounterOffer, Expire, OfferRequest, Reject } from "./requests.js";
import { Closed, Handoff, ListPrices, Offer } from "./responses.js";

/** Every document of the protocol, under its published name. */
export const DOCUMENTS = {
  Discovery,
  CatalogPage,
  OfferRequest,
  Offer,
  ListPrices,
  CounterOffer,
  Accept,
  Handoff,
  Reject,
  Expire,
  Closed,
  Problem,
  RedemptionRequest,
  Redemption,
  RedemptionStatus,
} as const;

export type DocumentName = keyof typeof DOCUMENTS;

/** As input, because that leaves objects open: a reader ignores the fields that it does not know. */
export function jsonSchemaOf(name: DocumentName): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(DOCUMENTS[name], { io: "input" });
  return { $schema, title: name, ...schema };
}
