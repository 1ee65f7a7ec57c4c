import { z } from "zod";
import { LIMITS } from "./constants.js";
import { DECIMAL_PATTERN } from "./money.js";

/** An enumeration that later versions may extend, so a reader must accept any string. */
export function openEnum<const T extends readonly string[]>(
  known: T,
): z.ZodType<T[number] | (string & {})> {
  return z.string().meta({ examples: [...known] });
}

/** A name that someone else chose: a SKU, an order number. */
export function identifier(maxLength: number): z.ZodString {
  return identifierOrEmpty(maxLength).min(1);
}

export function identifierOrEmpty(maxLength: number): z.ZodString {
  return (
    z
      .string()
      .max(maxLength)
      // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it refuses
      .regex(/^[^\u0000-\u001f\u007f]*$/, "must not hold control characters")
  );
}

export const MessageId = z
  .string()
  .regex(/^[A-Za-z0-9._~-]{16,128}$/, "must be 16 to 128 URL-safe characters, such as a UUID")
  .describe("New for each message, and the same when that message is sent again.");

export const Money = z
  .string()
  .regex(DECIMAL_PATTERN, 'must be a plain decimal such as "649.00"')
  .describe('A decimal string in major units, such as "649.00".');

export const MoneyInput = z.union([Money, z.number().nonnegative()], {
  error: 'must be a decimal string in major units, such as "649.00"',
});

export const Sku = identifier(LIMITS.skuLength);

export const Gtin = z.string().regex(/^\d{8,14}$/, "must be the 8 to 14 digits of a barcode");

export const Quantity = z.int().min(1).max(LIMITS.unitsPerLine);

export const Currency = z
  .string()
  .regex(/^[A-Za-z]{3}$/, "must be an ISO 4217 code such as USD")
  .toUpperCase();

export const Market = z
  .string()
  .regex(/^[A-Za-z]{2}(-[A-Za-z0-9]{1,3})?$/, "must be an ISO 3166 code such as DE or US-NY")
  .toUpperCase();

export const Language = z
  .string()
  .max(35)
  .regex(/^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$/, "must be a language tag such as en or fr-CA");

export const BUYER_TYPES = ["consumer", "business"] as const;
export type BuyerType = (typeof BUYER_TYPES)[number];

export const TAX_BASES = ["included", "excluded"] as const;
export type TaxBasis = (typeof TAX_BASES)[number];

export const HANDOFF_KINDS = [
  "discount_code",
  "checkout_link",
  "acp_session",
  "ucp_session",
  "x402",
] as const;
export type HandoffKind = (typeof HANDOFF_KINDS)[number];

export const OFFER_STATUSES = [
  "open",
  "superseded",
  "accepted",
  "rejected",
  "expired",
  "redeemed",
] as const;
export type OfferStatus = (typeof OFFER_STATUSES)[number];
