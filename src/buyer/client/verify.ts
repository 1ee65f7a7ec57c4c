// Checks on what a store sends. Each throws a StoreError if the answer cannot be relied on.
import { type CompactVerifyResult, compactVerify, createLocalJWKSet, errors } from "jose";
import { z } from "zod";
import { errorText } from "../../lib/errors.js";
import { canonicalJson } from "../../lib/json.js";
import type { Discovery } from "../../protocol/discovery.js";
import { isCurrency, type Minor, parseMoney, sum } from "../../protocol/money.js";
import {
  type Handoff,
  type ListPrices,
  type Offer,
  PROOF_TYPE,
  proofClaims,
} from "../../protocol/responses.js";
import { StoreError } from "./errors.js";
import { fetchDocument, parseResponse, type Transport } from "./transport.js";

const KeySet = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).max(100) });

type Keys = ReturnType<typeof createLocalJWKSet>;
type Items = readonly { readonly sku: string; readonly quantity: number }[];

/** Checks that the store signed exactly this offer, for this agent. An expired offer passes. */
export function createProofVerifier(
  transport: Transport,
  discovery: Discovery,
  agent: string,
): (offer: Offer) => Promise<void> {
  let cached: Keys | undefined;

  async function fetchKeys(): Promise<Keys> {
    const response = await fetchDocument(transport, discovery.jwks_uri);
    cached = createLocalJWKSet(parseResponse(response, KeySet));
    return cached;
  }

  async function proofFault(keys: Keys, offer: Offer): Promise<unknown> {
    try {
      const signed = await compactVerify(offer.proof, keys, { algorithms: ["EdDSA", "Ed25519"] });
      return claimMismatch(signed, proofClaims(offer, discovery.store.url, agent));
    } catch (error) {
      return error;
    }
  }

  return async (offer) => {
    const known = cached;
    let fault = await proofFault(known ?? (await fetchKeys()), offer);
    // The store may have added a key since its keys were cached.
    if (known && fault instanceof errors.JWKSNoMatchingKey) {
      fault = await proofFault(await fetchKeys(), offer);
    }
    if (fault !== undefined) {
      throw new StoreError("proof_invalid", `The offer's proof fails: ${errorText(fault)}.`);
    }
  };
}

export function checkArithmetic({ lines, total, currency }: Offer | ListPrices): void {
  const amount = (money: string): Minor => amountOf(money, currency);
  const addsUp =
    lines.every((line) => amount(line.unit_price) * line.quantity === amount(line.total)) &&
    sum(lines, (line) => amount(line.total)) === amount(total);
  if (!addsUp) throw new StoreError("offer_mismatch", "The lines do not add up to the total.");
}

/** A valid proof says that the store made the offer, not that it is what was asked for. */
export function checkMatchesRequest(
  answer: Offer | ListPrices,
  asked: { readonly items: Items; readonly currency?: string },
): void {
  if (!isSameBasket(answer.lines, asked.items)) {
    throw new StoreError("offer_mismatch", "The store answered with other goods or quantities.");
  }
  if (asked.currency && asked.currency.toUpperCase() !== answer.currency) {
    throw new StoreError("offer_mismatch", "The store answered in another currency.");
  }
}

/** A later offer in a negotiation is for the same goods, and is never dearer. */
export function checkSuccessor(next: Offer, previous: Offer): void {
  checkMatchesRequest(next, { items: previous.lines, currency: previous.currency });
  if (amountOf(next.total, next.currency) > amountOf(previous.total, previous.currency)) {
    throw new StoreError("offer_mismatch", "The store raised its price during the negotiation.");
  }
}

export function checkHandoff(handoff: Handoff, offer: Offer): void {
  const fields = ["offer_id", "currency", "total", "lines", "terms"] as const;
  const differing = fields.find(
    (field) => canonicalJson(handoff[field]) !== canonicalJson(offer[field]),
  );
  if (differing) {
    throw new StoreError("handoff_mismatch", `The handoff's "${differing}" is not the offer's.`);
  }
  const { url } = handoff.handoff;
  if (url !== undefined && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    throw new StoreError("handoff_mismatch", "The handoff's URL is not a web address.");
  }
}

/**
 * Reads an offer again, or the one that has replaced it. The result is compared with the old offer,
 * because a dishonest store could sign other goods under either id.
 */
export async function fetchCurrentOffer(
  offer: Offer,
  getOffer: (offerId: string) => Promise<Offer>,
): Promise<Offer> {
  const read = await getOffer(offer.offer_id);
  const newest = read.current_offer_id || read.offer_id;
  const current = newest === read.offer_id ? read : await getOffer(newest);
  // A review that grants time to pay, or a counter-offer whose answer was lost, may raise the price.
  if (extrasOf(current) === extrasOf(offer)) checkSuccessor(current, offer);
  else checkMatchesRequest(current, { items: offer.lines, currency: offer.currency });
  return current;
}

function extrasOf({ terms: { perks = [], payment_terms } }: Offer): string {
  return canonicalJson([perks.map(({ code }) => code).sort(), payment_terms ?? null]);
}

/** An amount that a store stated. */
export function amountOf(money: string, currency: string): Minor {
  if (!isCurrency(currency)) {
    throw new StoreError("bad_response", "The store's currency is not an ISO 4217 code.");
  }
  const parsed = parseMoney(money, currency);
  if ("amount" in parsed) return parsed.amount;
  throw new StoreError("bad_response", `The store's amount ${money} ${parsed.fault}.`);
}

export function isWithdrawn({ reasons }: Offer): boolean {
  return reasons.some(({ code }) => code === "withdrawn");
}

export function isSameBasket(items: Items, wanted: Items): boolean {
  return basketKey(items) === basketKey(wanted);
}

function basketKey(items: Items): string {
  const quantities = new Map<string, number>();
  for (const { sku, quantity } of items) quantities.set(sku, (quantities.get(sku) ?? 0) + quantity);
  return canonicalJson(Object.fromEntries(quantities));
}

function claimMismatch(signed: CompactVerifyResult, expected: object): string | undefined {
  if (signed.protectedHeader.typ !== PROOF_TYPE) return `its type is not ${PROOF_TYPE}`;
  const claims: Record<string, unknown> = JSON.parse(new TextDecoder().decode(signed.payload));
  const differing = Object.entries(expected).find(
    // The time of signing is not compared, since no term of the offer depends on it.
    ([name, value]) => name !== "iat" && canonicalJson(claims[name]) !== canonicalJson(value),
  );
  return differing && `it was signed with another "${differing[0]}"`;
}
