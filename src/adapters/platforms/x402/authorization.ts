// The payer's signed authorisation (EIP-3009), as it arrives in a request's header.

import type { PaymentPayload, PaymentRequirements } from "@x402/core/types";
import { z } from "zod";
import { type Instant, SECOND } from "../../../lib/time.js";
import { invalidMessage, parseInput } from "../../../protocol/parse.js";
import type { Result } from "../../../protocol/problems.js";
import { official } from "./official.js";
import { AUTHORIZATION_SECONDS } from "./terms.js";

export const PAYMENT_HEADER = "PAYMENT-SIGNATURE";

/** Room for a smart wallet's signature. */
const MAX_HEADER_LENGTH = 12 * 1024;
const CLOCK_SKEW_SECONDS = 300;

function hex(bytes: number): z.ZodString {
  const pattern = new RegExp(`^0x[\\da-fA-F]{${bytes * 2}}$`);
  return z
    .string()
    .regex(pattern, `must be 0x and ${bytes * 2} hex digits`)
    .toLowerCase();
}

const Whole = z.string().regex(/^(0|[1-9]\d{0,77})$/, "must be a whole number, as a string");

/** Only these fields go on to the facilitator, so it cannot settle what was not checked here. */
const SignedPayment = z.object({
  x402Version: z.literal(2, "must be 2"),
  accepted: z.object({ scheme: z.string(), network: z.string(), asset: hex(20) }),
  payload: z.object({
    signature: z.string().regex(/^0x[\da-fA-F]+$/, "must be hex"),
    authorization: z.object({
      from: hex(20),
      to: hex(20),
      value: Whole,
      validAfter: Whole,
      validBefore: Whole,
      nonce: hex(32),
    }),
  }),
});
export type SignedPayment = z.output<typeof SignedPayment>;

/** Why a payment was not taken: x402's code for programs, and a sentence. */
export interface Rejection {
  readonly reason: string;
  readonly detail: string;
}

export function readPayment(header: string): Result<SignedPayment> {
  const refusal = (message: string): Result<never> =>
    invalidMessage([{ field: PAYMENT_HEADER, message }]);
  if (header.length > MAX_HEADER_LENGTH) return refusal("is longer than 12 KiB");
  let decoded: unknown;
  try {
    decoded = official.decodePaymentSignatureHeader(header);
  } catch {
    return refusal("must be JSON in base64");
  }
  return parseInput(SignedPayment, decoded);
}

/** Compares the payment with what was asked for, without calling the facilitator or the chain. */
export function mismatch(
  { accepted, payload: { authorization } }: SignedPayment,
  required: PaymentRequirements,
  now: Instant,
): Rejection | undefined {
  const { scheme, network, asset, payTo, amount, maxTimeoutSeconds } = required;
  if (accepted.scheme !== scheme || accepted.network !== network || accepted.asset !== asset) {
    const detail = `Pay by the scheme "${scheme}", in the token ${asset} on ${network}.`;
    return { reason: "invalid_payment_requirements", detail };
  }
  if (authorization.to !== payTo) {
    const detail = `The payment must go to ${payTo}.`;
    return { reason: "invalid_exact_evm_recipient_mismatch", detail };
  }
  if (authorization.value !== amount) {
    const detail = `The payment must be for exactly ${amount} units of the token.`;
    return { reason: "invalid_exact_evm_payload_authorization_value_mismatch", detail };
  }
  // An unsettled payment holds the offer until its authorisation expires, so that must be soon.
  const latest = now / SECOND + AUTHORIZATION_SECONDS.most + CLOCK_SKEW_SECONDS;
  if (Number(authorization.validBefore) > latest) {
    const detail = `The authorisation must lapse within ${maxTimeoutSeconds} seconds.`;
    return { reason: "invalid_exact_evm_payload_authorization_valid_before", detail };
  }
  return undefined;
}

/** The signature names no offer. Holding an offer under this id ties the authorisation to it. */
export function orderIdOf({ accepted, payload: { authorization } }: SignedPayment): string {
  return `x402:${accepted.network}:${authorization.from}:${authorization.nonce}`;
}

export function forFacilitator(
  { x402Version, payload }: SignedPayment,
  accepted: PaymentRequirements,
): PaymentPayload {
  return { x402Version, accepted, payload };
}
