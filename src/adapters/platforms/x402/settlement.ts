import type { PaymentRequirements } from "@x402/core/types";
import type { Intent, Payment, Payments } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import type { Rpc } from "../../../lib/evm/rpc.js";
import type { Log } from "../../../lib/log.js";
import type { Clock } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import type { Refusal } from "../../../protocol/problems.js";
import { mismatch, orderIdOf, type Rejection, type SignedPayment } from "./authorization.js";
import type { Facilitator } from "./facilitator.js";
import type { Terms } from "./terms.js";
import { type Fate, fateOf, type Transfer, transferOf } from "./transfer.js";

/** Our node can be a moment behind the facilitator's. */
const CATCH_UP_PAUSES_MS = [250, 500, 1000, 2000];

export interface Till {
  readonly network: string;
  readonly confirmations: number;
  readonly terms: Terms;
  readonly facilitator: Facilitator;
  readonly rpc: Rpc;
  readonly now: Clock;
  readonly log: Log;
}

export interface Sale {
  readonly intent: Intent;
  readonly payments: Payments;
}

export type Outcome =
  | { readonly is: "paid"; readonly transfer: Transfer }
  /** Money may have moved, so the offer stays held. */
  | { readonly is: "pending" }
  /** No money moved, and the offer is free. */
  | { readonly is: "rejected"; readonly rejection: Rejection }
  | { readonly is: "refused"; readonly refusal: Refusal };

const VOID: Rejection = {
  reason: "invalid_transaction_state",
  detail: "The authorisation did not pay the store, and no longer can.",
};

const TAKEN: Rejection = {
  reason: "invalid_exact_evm_nonce_already_used",
  detail: "This authorisation belongs to another offer. Sign a new one.",
};

/** Verifies, holds the offer, then settles. It throws only while no money can have moved. */
export async function takePayment(till: Till, sale: Sale, signed: SignedPayment): Promise<Outcome> {
  const required = till.terms.requirements(sale.intent, till.now());
  const wrong = mismatch(signed, required, till.now());
  if (wrong) return { is: "rejected", rejection: wrong };

  const head = await till.rpc.block("latest");
  const invalid = await till.facilitator.verify(signed, required);
  if (invalid) return unlessHeld(sale, invalid);

  const memo = JSON.stringify(describe(signed, required, head.number));
  const payment = { orderId: orderIdOf(signed), memo, confirmed: false };
  const held = await sale.payments.hold(sale.intent.reference, payment);
  if (!held.ok) {
    // Either another payment won this offer, or this authorisation is tied to another offer.
    const isTaken = held.problem.code === "code_used";
    return isTaken ? unlessHeld(sale, TAKEN) : { is: "refused", refusal: held };
  }

  return orPending(till, sale, async () => {
    const { success, rejection, transaction } = await till.facilitator.settle(signed, required);
    // Read before the fate: a payment that made this transaction revert is then sure to be seen.
    const reverted = !success && transaction && (await till.rpc.receipt(transaction))?.status === 0;
    const fate = await watch(till, payment, success);
    const failed = fate.is === "unused" && (rejection || reverted);
    return record(till, sale, payment, failed ? { is: "void" } : fate, rejection);
  });
}

/** Another instance may have taken a payment meanwhile, and it may be this very one. */
async function unlessHeld({ intent, payments }: Sale, rejection: Rejection): Promise<Outcome> {
  const found = await payments.find(intent.reference);
  return found?.payment ? { is: "pending" } : { is: "rejected", rejection };
}

/** Carries on with a held payment. Its payer may send it again, in case it never reached the chain. */
export function resumePayment(
  till: Till,
  sale: Sale,
  payment: Payment,
  again?: SignedPayment,
): Promise<Outcome> {
  return orPending(till, sale, async () => {
    let fate = await paymentFate(till, payment);
    const required = till.terms.requirements(sale.intent, till.now());
    if (fate.is === "unused" && again && !mismatch(again, required, till.now())) {
      // A refusal now frees nothing, because the first attempt may still be on its way.
      const { success } = await till.facilitator.settle(again, required);
      fate = await watch(till, payment, success);
    }
    return record(till, sale, payment, fate);
  });
}

export function isSamePayment(signed: SignedPayment, payment: Payment): boolean {
  return (
    orderIdOf(signed) === payment.orderId &&
    Number(signed.payload.authorization.validBefore) === transferOf(payment).validBefore
  );
}

/** For `Checkout.reconcile`. It throws while the chain has not decided. */
export async function reconcile(
  till: Till,
  intent: Intent,
  payment: Payment,
): Promise<{ paid: boolean; memo?: string }> {
  const fate = await paymentFate(till, payment);
  if (fate.is === "void") return { paid: false };
  if (fate.is !== "paid") throw new Error(`The payment is still ${fate.is} on the chain`);
  return {
    paid: true,
    memo: JSON.stringify(paidTransfer(till, intent, payment, fate.transaction)),
  };
}

function paidTransfer(till: Till, intent: Intent, payment: Payment, transaction: string): Transfer {
  const transfer = { ...transferOf(payment), transaction };
  till.log("info", "x402_paid", { offer_id: intent.offerId, payer: transfer.payer, transaction });
  return transfer;
}

async function paymentFate(till: Till, payment: Payment): Promise<Fate> {
  const transfer = transferOf(payment);
  if (transfer.network !== till.network) {
    throw new Error(`The payment is on ${transfer.network}, but x402 is set to ${till.network}`);
  }
  return fateOf(transfer, till.rpc, till.confirmations);
}

async function watch(till: Till, payment: Payment, expected: boolean): Promise<Fate> {
  let fate = await paymentFate(till, payment);
  for (const wait of expected ? CATCH_UP_PAUSES_MS : []) {
    if (fate.is !== "unused") break;
    await sleep(wait);
    fate = await paymentFate(till, payment);
  }
  return fate;
}

async function record(
  till: Till,
  { intent, payments }: Sale,
  payment: Payment,
  fate: Fate,
  rejection = VOID,
): Promise<Outcome> {
  const { reference } = intent;
  const { orderId } = payment;
  if (fate.is === "void") {
    const released = await payments.release(reference, orderId);
    return released.ok ? { is: "rejected", rejection } : { is: "pending" };
  }
  if (fate.is !== "paid") return { is: "pending" };
  const transfer = paidTransfer(till, intent, payment, fate.transaction);
  const confirmed = await payments.confirm(reference, { orderId, memo: JSON.stringify(transfer) });
  if (!confirmed.ok) {
    throw new Error(`${fate.transaction} is paid, but not recorded: ${confirmed.problem.code}`);
  }
  return { is: "paid", transfer };
}

/** Once the offer is held, a fault must not read as "nothing was paid". */
async function orPending(till: Till, sale: Sale, work: () => Promise<Outcome>): Promise<Outcome> {
  try {
    return await work();
  } catch (error) {
    till.log("error", "x402_undecided", { offer_id: sale.intent.offerId, cause: errorText(error) });
    return { is: "pending" };
  }
}

function describe(
  signed: SignedPayment,
  required: PaymentRequirements,
  fromBlock: number,
): Transfer {
  const { from: payer, nonce, validBefore } = signed.payload.authorization;
  const { network, asset, payTo, amount } = required;
  return {
    network,
    asset,
    payer,
    payTo,
    amount,
    nonce,
    validBefore: Number(validBefore),
    fromBlock,
  };
}
