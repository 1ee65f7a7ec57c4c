import type { PaymentRequirements, SettleResponse } from "@x402/core/types";
import type { Intent } from "../../../core/negotiation/checkout.js";
import { formatMoney } from "../../../protocol/money.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { CROSS_ORIGIN, json, problemResponse } from "../../../protocol/respond.js";
import { PAYMENT_HEADER, type Rejection } from "./authorization.js";
import { official } from "./official.js";
import type { Transfer } from "./transfer.js";

/** The URL is its own credential, so a wallet in any page may use it. */
const COMMON = {
  ...CROSS_ORIGIN,
  "access-control-expose-headers": "PAYMENT-REQUIRED, PAYMENT-RESPONSE, Retry-After",
};

export function paymentRequired(
  url: string,
  intent: Intent,
  required: PaymentRequirements,
  rejection?: Rejection,
): Response {
  const price = `${formatMoney(intent.total, intent.currency)} ${intent.currency}`;
  const challenge = {
    x402Version: 2,
    error: rejection?.reason ?? `${PAYMENT_HEADER} header is required`,
    resource: {
      url,
      description: `The accepted offer, for ${price}`,
      mimeType: "application/json",
    },
    accepts: [required],
  };
  const detail = rejection
    ? `${rejection.detail} The offer can still be paid.`
    : `Pay ${price} by x402, once the buyer has approved.`;
  const headers = {
    ...COMMON,
    "PAYMENT-REQUIRED": official.encodePaymentRequiredHeader(challenge),
  };
  return json({ ...challenge, detail }, 402, headers);
}

export function receipt(intent: Intent, transfer: Transfer): Response {
  const { transaction = "", network, payer, amount, asset } = transfer;
  const settled = { success: true, transaction, network, payer, amount } as SettleResponse;
  const body = {
    type: "Receipt",
    offer_id: intent.offerId,
    status: "redeemed",
    currency: intent.currency,
    total: formatMoney(intent.total, intent.currency),
    payment: { transaction, network, asset, amount, payer, pay_to: transfer.payTo },
  };
  const headers = { ...COMMON, "PAYMENT-RESPONSE": official.encodePaymentResponseHeader(settled) };
  return json(body, 200, headers);
}

export function problem(refusal: Refusal): Response {
  return problemResponse(refusal, COMMON);
}

export function wrongMethod(): Response {
  const refusal = refuse("method_not_allowed", "Use GET or POST.");
  return problemResponse(refusal, { ...COMMON, allow: "GET, POST" });
}
