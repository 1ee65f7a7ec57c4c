import type { Payment, Payments } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import { RateLimiter } from "../../../lib/rate-limiter.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { refuse } from "../../../protocol/problems.js";
import { preflight } from "../../../protocol/respond.js";
import { paymentRequired, problem, receipt, wrongMethod } from "./answers.js";
import { PAYMENT_HEADER, readPayment, type SignedPayment } from "./authorization.js";
import { decimalsFault } from "./check.js";
import {
  isSamePayment,
  type Outcome,
  resumePayment,
  type Sale,
  type Till,
  takePayment,
} from "./settlement.js";
import { type Transfer, transferOf } from "./transfer.js";

/** Each attempt costs the merchant calls to the facilitator and the node. */
const ATTEMPTS = { count: 40, per: MINUTE };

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

type Route = (request: Request, context: { path: string; payments: Payments }) => Promise<Response>;

/** The handoff's URL: 402 until the offer is paid or expires. */
export function paymentRoute(till: Till, urlOf: (reference: string) => string): Route {
  const busy = new Set<string>();
  const attempts = new RateLimiter(10_000);
  let isTokenChecked = false;

  /** One attempt at a time spares the facilitator. Between instances, the hold decides. */
  async function attempt({ intent }: Sale, work: () => Promise<Outcome>): Promise<Outcome> {
    if (busy.has(intent.reference)) return { is: "pending" };
    const wait = attempts.take(till.now(), [intent.reference, ATTEMPTS]);
    if (wait > 0) {
      const retry_after = Math.ceil(wait / SECOND);
      const detail = "There have been too many attempts to pay this offer. Wait, and try again.";
      return { is: "refused", refusal: refuse("rate_limited", detail, { retry_after }) };
    }
    busy.add(intent.reference);
    try {
      return await work();
    } catch (error) {
      till.log("warn", "x402_unavailable", { offer_id: intent.offerId, cause: errorText(error) });
      return { is: "refused", refusal: UNAVAILABLE };
    } finally {
      busy.delete(intent.reference);
    }
  }

  /** A store need not have run `check`, so its first payment waits for the token's decimals. */
  async function take(sale: Sale, signed: SignedPayment): Promise<Outcome> {
    const fault = isTokenChecked ? undefined : await decimalsFault(till);
    if (fault) throw new Error(`The token ${fault}`);
    isTokenChecked = true;
    return takePayment(till, sale, signed);
  }

  /** An offer that some payment holds or has paid. Only that payment gets the receipt. */
  async function held(sale: Sale, payment: Payment, signed?: SignedPayment): Promise<Outcome> {
    const own = signed && isSamePayment(signed, payment) ? signed : undefined;
    const outcome: Outcome = payment.confirmed
      ? { is: "paid", transfer: transferOf(payment) }
      : await attempt(sale, () => resumePayment(till, sale, payment, own));
    return outcome.is === "paid" && !own ? alreadyPaid(outcome.transfer) : outcome;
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

    let outcome: Outcome | undefined;
    if (payment) outcome = await held(sale, payment, signed);
    else if (!payable) return problem(EXPIRED);
    else if (intent.currency !== till.terms.token.currency) return problem(UNAVAILABLE);
    else if (signed) outcome = await attempt(sale, () => take(sale, signed));

    if (outcome?.is === "paid") return receipt(intent, outcome.transfer);
    if (outcome?.is === "pending") return problem(PENDING);
    if (outcome?.is === "refused") return problem(outcome.refusal);
    if (!payable) return problem(EXPIRED);
    const required = till.terms.requirements(intent, till.now());
    return paymentRequired(urlOf(intent.reference), intent, required, outcome?.rejection);
  };
}

function alreadyPaid({ transaction, network }: Transfer): Outcome {
  const detail = `This offer is paid, by the transaction ${transaction} on ${network}. Nothing more was taken.`;
  return { is: "refused", refusal: refuse("offer_closed", detail, { offer_status: "redeemed" }) };
}
