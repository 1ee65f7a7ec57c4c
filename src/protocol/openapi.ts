import { z } from "zod";
import { PATHS, VERSION } from "./constants.js";
import { CatalogPage, Discovery } from "./discovery.js";
import { Problem } from "./problems.js";
import { Redemption, RedemptionRequest, RedemptionStatus } from "./redemptions.js";
import { Accept, CatalogQuery, CounterOffer, Expire, OfferRequest, Reject } from "./requests.js";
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

interface Operation {
  readonly id: string;
  readonly summary: string;
  readonly path: string;
  readonly body?: DocumentName;
  readonly answers: Readonly<Record<number, DocumentName>>;
  readonly method: "get" | "post";
  readonly security: readonly object[];
}

const OFFER = `${PATHS.offers}/{offer_id}`;
const REDEMPTION = `${PATHS.merchant}/redemptions/{redemption_id}`;
const READ = { method: "get", security: [] } as const;
const SIGNED = { method: "post", security: [{ webBotAuth: [] }] } as const;
const MERCHANT = { method: "post", security: [{ merchantToken: [] }] } as const;

export const OPERATIONS: readonly Operation[] = [
  {
    ...READ,
    id: "discover",
    summary: "Read what the store supports",
    path: PATHS.discovery,
    answers: { 200: "Discovery" },
  },
  {
    ...READ,
    id: "list_products",
    summary: "Search the catalog",
    path: PATHS.catalog,
    answers: { 200: "CatalogPage" },
  },
  {
    ...SIGNED,
    security: [...SIGNED.security, {}],
    id: "request_offer",
    summary: "Ask for an offer. Unsigned, the answer is list prices",
    path: PATHS.offers,
    body: "OfferRequest",
    answers: { 200: "ListPrices", 201: "Offer" },
  },
  {
    ...SIGNED,
    method: "get",
    id: "get_offer",
    summary: "Read an offer and its present status",
    path: OFFER,
    answers: { 200: "Offer" },
  },
  {
    ...SIGNED,
    id: "counter_offer",
    summary: "Bid. A bid at or above the ask returns the same offer with 200",
    path: `${OFFER}/counter`,
    body: "CounterOffer",
    answers: { 200: "Offer", 201: "Offer" },
  },
  {
    ...SIGNED,
    id: "accept_offer",
    summary: "Accept, and get the way to checkout",
    path: `${OFFER}/accept`,
    body: "Accept",
    answers: { 200: "Handoff" },
  },
  {
    ...SIGNED,
    id: "reject_offer",
    summary: "Walk away from an open offer",
    path: `${OFFER}/reject`,
    body: "Reject",
    answers: { 200: "Closed" },
  },
  {
    ...SIGNED,
    id: "expire_offer",
    summary: "End an offer now, and revoke its handoff",
    path: `${OFFER}/expire`,
    body: "Expire",
    answers: { 200: "Closed" },
  },
  {
    ...MERCHANT,
    id: "hold_code",
    summary: "Check a cart and hold the code for an order",
    path: `${PATHS.merchant}/redemptions`,
    body: "RedemptionRequest",
    answers: { 200: "Redemption" },
  },
  {
    ...MERCHANT,
    id: "confirm_redemption",
    summary: "Record the payment",
    path: `${REDEMPTION}/confirm`,
    answers: { 200: "RedemptionStatus" },
  },
  {
    ...MERCHANT,
    id: "release_redemption",
    summary: "Free the code after a failed payment",
    path: `${REDEMPTION}/release`,
    answers: { 200: "RedemptionStatus" },
  },
];

function content(name: DocumentName, type = "application/json"): object {
  return { content: { [type]: { schema: { $ref: `#/components/schemas/${name}` } } } };
}

function parametersOf(path: string): object[] {
  if (path === PATHS.catalog) {
    const { properties = {} } = z.toJSONSchema(CatalogQuery, { io: "input" });
    return Object.entries(properties).map(([name, schema]) => ({ name, in: "query", schema }));
  }
  return [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
}

function describe({ id, summary, path, body, answers, security }: Operation): object {
  const responses = Object.entries(answers).map(([status, name]) => [
    status,
    { description: name, ...content(name) },
  ]);
  return {
    operationId: id,
    summary,
    security,
    parameters: parametersOf(path),
    requestBody: body && { required: true, ...content(body) },
    responses: {
      ...Object.fromEntries(responses),
      default: {
        description: "A refusal. It changes nothing.",
        ...content("Problem", "application/problem+json"),
      },
    },
  };
}

export function openApi(server?: string): object {
  const names = Object.keys(DOCUMENTS) as DocumentName[];
  return {
    openapi: "3.1.0",
    info: {
      title: "Agent Offer Protocol",
      version: VERSION,
      license: { name: "CC0 1.0", identifier: "CC0-1.0" },
    },
    servers: server ? [{ url: server }] : undefined,
    paths: Object.fromEntries(
      OPERATIONS.map((operation) => [operation.path, { [operation.method]: describe(operation) }]),
    ),
    components: {
      schemas: Object.fromEntries(names.map((name) => [name, jsonSchemaOf(name)])),
      securitySchemes: {
        webBotAuth: {
          type: "apiKey",
          in: "header",
          name: "Signature",
          description:
            "An RFC 9421 signature in the Web Bot Auth profile, with Signature-Input and Signature-Agent.",
        },
        merchantToken: { type: "http", scheme: "bearer" },
      },
    },
  };
}
