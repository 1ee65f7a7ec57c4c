import type { PaymentRequirements, SettleResponse } from "@x402/core/types";
import type { Checkout, Intent, Payment } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import { limiterInMemory } from "../../../lib/rate-limiter.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { formatMoney, moneyText } from "../../../protocol/money.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { CROSS_ORIGIN, json, preflight, problemResponse } from "../../../protocol/respond.js";
import type { PlatformServices } from "../common/platform.js";
import {
  PAYMENT_HEADER,
  type Rejection,
  readPayment,
  type SignedPayment,
} from "./authorization.js";
import { type Transfer, transferOf } from "./chain.js";
import { official } from "./official.js";
import { isSamePayment, type PaymentResult, type Sale, type Settlement } from "./settlement.js";
import type { PaymentTerms } from "./terms.js";

/** Each attempt costs the merchant calls to the facilitator and the node. */
const ATTEMPTS = { count: 40, per: MINUTE };

/** The URL is its own credential, so a wallet in any page may use it. */
const CORS_HEADERS = {
  ...CROSS_ORIGIN,
  "access-control-expose-headers": "PAYMENT-REQUIRED, PAYMENT-RESPONSE, Retry-After",
};

const NOT_FOUND = refuse("offer_not_found", "No accepted offer is paid at this address.");
const EXPIRED = refuse("offer_expired", "This offer can no longer be paid. Ask for a new one.");
const PENDING = refuse(
  "in_progress",
  "A payment for this offer is being settled. Sign no other: send the same request again.",
  { retry_after: 2 },
);
const UNAVAILABLE = refuse(
  "checkout_unavailable",
  "Payments cannot be checked just now. Send the same request again.",
);

/**
 * The handoff's URL.
 *
 * @route GET /agent-offers/checkout/x402/:reference
 * Answers 402 with the terms in `PAYMENT-REQUIRED`, until a good payment comes in
 * `PAYMENT-SIGNATURE`, of at most 12 KiB. That payment, or the same again, gets 200, after expiry
 * too, with `PAYMENT-RESPONSE` and `{type: "Receipt", offer_id, status, currency, total, payment}`.
 * `payment` has `transaction`, `network`, `asset`, `amount`, `payer` and `pay_to`. A wrong payment
 * gets 402 with x402's reason in `error` and a sentence in `detail`, and the offer can still be
 * paid. An authorisation must lapse within ten minutes. Refusals are `invalid_message` for a header
 * that cannot be read, `in_progress` while a payment is being settled, `offer_closed` once it is
 * paid, `offer_expired`, `rate_limited` past 40 attempts a minute, and `checkout_unavailable`. It
 * needs no agent's signature, so give it only to whoever pays.
 * @route POST /agent-offers/checkout/x402/:reference
 * The same as `GET`.
 */
export function paymentRoute(
  settlement: Settlement,
  terms: PaymentTerms,
  urlOf: (reference: string) => string,
  { now, log, createLimiter = limiterInMemory }: PlatformServices,
): Checkout["fetch"] {
  const busy = new Set<string>();
  const attempts = createLimiter("x402-attempts", 10_000);

  /**
   * Allows one attempt at a time, to spare the facilitator. Between instances, the hold picks the
   * winner.
   */
  async function attempt(
    { intent }: Sale,
    work: () => Promise<PaymentResult>,
  ): Promise<PaymentResult> {
    if (busy.has(intent.reference)) return { status: "pending" };
    const wait = attempts.take(now(), [intent.reference, ATTEMPTS]);
    if (wait > 0) {
      const retry_after = Math.ceil(wait / SECOND);
      const detail = "There have been too many attempts to pay this offer. Wait, and try again.";
      return { status: "refused", refusal: refuse("rate_limited", detail, { retry_after }) };
    }
    busy.add(intent.reference);
    try {
      return await work();
    } catch (error) {
      log("warn", "x402_unavailable", { offer_id: intent.offerId, cause: errorText(error) });
      return { status: "refused", refusal: UNAVAILABLE };
    } finally {
      busy.delete(intent.reference);
    }
  }

  /** An offer that some payment holds or has paid. Only that payment gets the receipt. */
  async function resume(
    sale: Sale,
    payment: Payment,
    signed?: SignedPayment,
  ): Promise<PaymentResult> {
    const own = signed && isSamePayment(signed, payment) ? signed : undefined;
    const result: PaymentResult = payment.confirmed
      ? { status: "paid", transfer: transferOf(payment) }
      : await attempt(sale, () => settlement.resume(sale, payment, own));
    return result.status === "paid" && !own ? alreadyPaid(result.transfer) : result;
  }

  return async (request, { path, payments }) => {
    if (request.method === "OPTIONS") return preflight();
    if (request.method !== "GET" && request.method !== "POST") return wrongMethod();
    const [, reference] = /^\/?([\w-]{1,40})$/.exec(path) ?? [];
    const found = reference ? await payments.find(reference) : undefined;
    if (found?.intent.kind !== "x402") return problem(NOT_FOUND);
    const { intent, payable, payment } = found;
    const sale = { intent, payments };

    const header = request.headers.get(PAYMENT_HEADER);
    const parsed = header === null ? undefined : readPayment(header);
    if (parsed && !parsed.ok) return problem(parsed);
    const signed = parsed?.value;

    let result: PaymentResult | undefined;
    if (payment) result = await resume(sale, payment, signed);
    else if (!payable) return problem(EXPIRED);
    else if (intent.currency !== terms.token.currency) return problem(UNAVAILABLE);
    else if (signed) result = await attempt(sale, () => settlement.take(sale, signed));

    if (result?.status === "paid") return receipt(intent, result.transfer);
    if (result?.status === "pending") return problem(PENDING);
    if (result?.status === "refused") return problem(result.refusal);
    if (!payable) return problem(EXPIRED);
    const required = terms.requirements(intent, now());
    return paymentRequired(urlOf(intent.reference), intent, required, result?.rejection);
  };
}

function alreadyPaid({ transaction, network }: Transfer): PaymentResult {
  const detail = `This offer is paid, by the transaction ${transaction} on ${network}. Nothing more was taken.`;
  return {
    status: "refused",
    refusal: refuse("offer_closed", detail, { offer_status: "redeemed" }),
  };
}

function paymentRequired(
  url: string,
  intent: Intent,
  required: PaymentRequirements,
  rejection?: Rejection,
): Response {
  const price = moneyText(intent.total, intent.currency);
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
    ...CORS_HEADERS,
    "PAYMENT-REQUIRED": official.encodePaymentRequiredHeader(challenge),
  };
  return json({ ...challenge, detail }, 402, headers);
}

function receipt(intent: Intent, transfer: Transfer): Response {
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
  const headers = {
    ...CORS_HEADERS,
    "PAYMENT-RESPONSE": official.encodePaymentResponseHeader(settled),
  };
  return json(body, 200, headers);
}

function problem(refusal: Refusal): Response {
  return problemResponse(refusal, CORS_HEADERS);
}

function wrongMethod(): Response {
  const refusal = refuse("method_not_allowed", "Use GET or POST.");
  return problemResponse(refusal, { ...CORS_HEADERS, allow: "GET, POST" });
}
