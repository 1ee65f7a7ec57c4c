// Takes a payment: the offer is held first, the facilitator then sends the transfer, and only the
// chain decides whether the hold is confirmed or released.

import type { PaymentRequirements } from "@x402/core/types";
import type { Hex } from "ox/Hex";
import type { Intent, Payment, Payments } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import type { Chain } from "../../../lib/evm.js";
import type { Log } from "../../../lib/log.js";
import type { Clock } from "../../../lib/time.js";
import { sleep } from "../../../lib/timeout.js";
import type { Refusal } from "../../../protocol/problems.js";
import { mismatch, orderIdOf, type Rejection, type SignedPayment } from "./authorization.js";
import { type ChainState, chainStateOf, type Transfer, transferOf } from "./chain.js";
import type { Facilitator } from "./facilitator.js";
import type { Terms } from "./terms.js";

/** Our node can be a moment behind the facilitator's. */
const CATCH_UP_PAUSES_MS = [250, 500, 1000, 2000];

const VOID: Rejection = {
  reason: "invalid_transaction_state",
  detail: "The authorisation did not pay the store, and no longer can.",
};

const TAKEN: Rejection = {
  reason: "invalid_exact_evm_nonce_already_used",
  detail: "This authorisation belongs to another offer. Sign a new one.",
};

/** What it takes to settle payments for one store. */
export interface Processor {
  readonly network: string;
  readonly confirmations: number;
  readonly terms: Terms;
  readonly facilitator: Facilitator;
  readonly chain: Chain;
  readonly now: Clock;
  readonly log: Log;
}

export interface Sale {
  readonly intent: Intent;
  readonly payments: Payments;
}

export type PaymentResult =
  | { readonly status: "paid"; readonly transfer: Transfer }
  /** Money may have moved, so the offer stays held. */
  | { readonly status: "pending" }
  /** No money moved, and the offer is free. */
  | { readonly status: "rejected"; readonly rejection: Rejection }
  | { readonly status: "refused"; readonly refusal: Refusal };

/** Verifies, holds the offer, then settles. It throws only while no money can have moved. */
export async function takePayment(
  processor: Processor,
  sale: Sale,
  signed: SignedPayment,
): Promise<PaymentResult> {
  const required = processor.terms.requirements(sale.intent, processor.now());
  const wrong = mismatch(signed, required, processor.now());
  if (wrong) return { status: "rejected", rejection: wrong };

  const head = await processor.chain.block("latest");
  const invalid = await processor.facilitator.verify(signed, required);
  if (invalid) return rejectUnlessHeld(sale, invalid);

  const memo = JSON.stringify(newTransfer(signed, required, head.number));
  const payment = { orderId: orderIdOf(signed), memo, confirmed: false };
  const held = await sale.payments.hold(sale.intent.reference, payment);
  if (!held.ok) {
    // Either another payment won this offer, or this authorisation is tied to another offer.
    const isTaken = held.problem.code === "code_used";
    return isTaken ? rejectUnlessHeld(sale, TAKEN) : { status: "refused", refusal: held };
  }

  return pendingOnError(processor, sale, async () => {
    const { success, rejection, transaction } = await processor.facilitator.settle(
      signed,
      required,
    );
    // The receipt is read first. If an earlier use of the same authorisation made this transaction
    // revert, the search that follows is then sure to find that use.
    const reverted =
      !success && transaction && (await processor.chain.receipt(transaction))?.status === 0;
    const state = await awaitChain(processor, payment, success);
    const failed = state.status === "unused" && (rejection || reverted);
    return record(processor, sale, payment, failed ? { status: "void" } : state, rejection);
  });
}

/** Carries on with a held payment. Its payer may send it again, in case it never reached the chain. */
export function resumePayment(
  processor: Processor,
  sale: Sale,
  payment: Payment,
  again?: SignedPayment,
): Promise<PaymentResult> {
  return pendingOnError(processor, sale, async () => {
    let state = await lookUp(processor, payment);
    const required = processor.terms.requirements(sale.intent, processor.now());
    if (state.status === "unused" && again && !mismatch(again, required, processor.now())) {
      // A refusal here does not release the hold, because the first attempt may still go through.
      const { success } = await processor.facilitator.settle(again, required);
      state = await awaitChain(processor, payment, success);
    }
    return record(processor, sale, payment, state);
  });
}

/** For `Checkout.reconcile`. It throws while the chain has not decided. */
export async function reconcile(
  processor: Processor,
  intent: Intent,
  payment: Payment,
): Promise<{ paid: boolean; memo?: string }> {
  const state = await lookUp(processor, payment);
  if (state.status === "void") return { paid: false };
  if (state.status !== "paid") throw new Error(`The payment is still ${state.status} on the chain`);
  return {
    paid: true,
    memo: JSON.stringify(paidTransfer(processor, intent, payment, state.transaction)),
  };
}

export function isSamePayment(signed: SignedPayment, payment: Payment): boolean {
  return (
    orderIdOf(signed) === payment.orderId &&
    Number(signed.payload.authorization.validBefore) === transferOf(payment).validBefore
  );
}

/** Another instance may have taken a payment meanwhile, and it may be this very one. */
async function rejectUnlessHeld(
  { intent, payments }: Sale,
  rejection: Rejection,
): Promise<PaymentResult> {
  const found = await payments.find(intent.reference);
  return found?.payment ? { status: "pending" } : { status: "rejected", rejection };
}

/** Once the offer is held, an error must not be reported as "nothing was paid". */
async function pendingOnError(
  processor: Processor,
  sale: Sale,
  work: () => Promise<PaymentResult>,
): Promise<PaymentResult> {
  try {
    return await work();
  } catch (error) {
    processor.log("error", "x402_undecided", {
      offer_id: sale.intent.offerId,
      cause: errorText(error),
    });
    return { status: "pending" };
  }
}

async function lookUp(processor: Processor, payment: Payment): Promise<ChainState> {
  const transfer = transferOf(payment);
  if (transfer.network !== processor.network) {
    throw new Error(
      `The payment is on ${transfer.network}, but x402 is set to ${processor.network}`,
    );
  }
  return chainStateOf(transfer, processor.chain, processor.confirmations);
}

/** If the facilitator reported success, waits briefly for our node to show the payment. */
async function awaitChain(
  processor: Processor,
  payment: Payment,
  expected: boolean,
): Promise<ChainState> {
  let state = await lookUp(processor, payment);
  for (const wait of expected ? CATCH_UP_PAUSES_MS : []) {
    if (state.status !== "unused") break;
    await sleep(wait);
    state = await lookUp(processor, payment);
  }
  return state;
}

/** Confirms or releases the hold, once the chain has decided. */
async function record(
  processor: Processor,
  { intent, payments }: Sale,
  payment: Payment,
  state: ChainState,
  rejection = VOID,
): Promise<PaymentResult> {
  const { reference } = intent;
  const { orderId } = payment;
  if (state.status === "void") {
    const released = await payments.release(reference, orderId);
    return released.ok ? { status: "rejected", rejection } : { status: "pending" };
  }
  if (state.status !== "paid") return { status: "pending" };
  const transfer = paidTransfer(processor, intent, payment, state.transaction);
  const confirmed = await payments.confirm(reference, { orderId, memo: JSON.stringify(transfer) });
  if (!confirmed.ok) {
    throw new Error(`${state.transaction} is paid, but not recorded: ${confirmed.problem.code}`);
  }
  return { status: "paid", transfer };
}

function newTransfer(
  signed: SignedPayment,
  required: PaymentRequirements,
  fromBlock: number,
): Transfer {
  const { from: payer, nonce, validBefore } = signed.payload.authorization;
  const { network, asset, payTo, amount } = required;
  return {
    network,
    asset,
    payer: payer as Hex,
    payTo: payTo as Hex,
    amount,
    nonce: nonce as Hex,
    validBefore: Number(validBefore),
    fromBlock,
  };
}

function paidTransfer(
  processor: Processor,
  intent: Intent,
  payment: Payment,
  transaction: string,
): Transfer {
  const transfer = { ...transferOf(payment), transaction };
  processor.log("info", "x402_paid", {
    offer_id: intent.offerId,
    payer: transfer.payer,
    transaction,
  });
  return transfer;
}
