import { hashOf } from "../../lib/crypto.js";
import type { Instant } from "../../lib/time.js";

/** Returns that many unpredictable bytes. */
export type Random = (length: number) => Uint8Array;

const BASE32 = "0123456789abcdefghijklmnopqrstuv";
const TIME_DIGITS = 9;
const ID = "([0-9a-v]{35})";
const NUMBER = "(0|[1-9]\\d{0,8})";

/** The prefix of ids made at this time, for finding negotiations by date. */
export function idPrefixAt(at: Instant): string {
  const time = Math.min(32 ** TIME_DIGITS - 1, Math.max(0, Math.floor(at)));
  return time.toString(32).padStart(TIME_DIGITS, "0");
}

/** The time, so that ids sort by age, and then 130 random bits. */
export function newNegotiationId(now: Instant, random: Random): string {
  let id = idPrefixAt(now);
  for (const byte of random(26)) id += BASE32[byte % 32];
  return id;
}

/** One of a negotiation's offers, holds or attempts. */
export interface Part {
  readonly negotiationId: string;
  readonly number: number;
}

function partParser(prefix: string, separator: string): (id: string) => Part | undefined {
  const pattern = new RegExp(`^${prefix}${ID}${separator}${NUMBER}$`);
  return (id) => {
    const [, negotiationId, number] = pattern.exec(id) ?? [];
    return negotiationId === undefined ? undefined : { negotiationId, number: Number(number) };
  };
}

export function offerIdOf(negotiationId: string, round: number): string {
  return `ofr_${negotiationId}_${round}`;
}

export function redemptionIdOf(negotiationId: string, hold: number): string {
  return `red_${negotiationId}_${hold}`;
}

export function referenceOf(negotiationId: string, attempt: number): string {
  return `${negotiationId}-${attempt}`;
}

export const parseOfferId = partParser("ofr_", "_");
export const parseRedemptionId = partParser("red_", "_");
export const parseReference = partParser("", "-");

/** Enough to find a negotiation. It leaves 100 of the id's random bits secret. */
const QUOTE_DIGITS = TIME_DIGITS + 6;
const QUOTE_NUMBER = new RegExp(`^Q-([0-9a-v]{${QUOTE_DIGITS}})-${NUMBER}(?:\\.|$)`);

/** What people call an offer's quote. The offer's id, with which one can accept, does not follow from it. */
export function quoteNumberOf(negotiationId: string, round: number): string {
  return `Q-${negotiationId.slice(0, QUOTE_DIGITS)}-${round}`;
}

/** The number, and a hash that only someone who knows the offer's id can make. */
export function quoteTokenOf(negotiationId: string, round: number): string {
  const check = hashOf(`quote ${offerIdOf(negotiationId, round)}`).slice(0, 22);
  // A link that ends in a dash or an underscore is often cut short when it is pasted.
  return `${quoteNumberOf(negotiationId, round)}.${check.replace(/[-_]/g, "0")}`;
}

/** Reads a quote's number, alone or at the start of its token. */
export function parseQuoteNumber(text: string): { idPrefix: string; round: number } | undefined {
  const [, idPrefix, round] = QUOTE_NUMBER.exec(text) ?? [];
  return idPrefix === undefined ? undefined : { idPrefix, round: Number(round) };
}

const WITHIN = new RegExp(`(?:^|[:_])${ID}(?:[_-]\\d|$)`);

/** The id of an offer, a redemption, a platform's reference, an event or a job holds its negotiation's. */
export function negotiationIdIn(text: string): string | undefined {
  return WITHIN.exec(text)?.[1];
}
