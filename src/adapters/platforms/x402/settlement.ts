// Takes a payment: the offer is held first, the facilitator then sends the transfer, and only the
// chain decides whether the hold is confirmed or released.

import type { PaymentRequirements } from "@x402/core/types";
import type { Hex } from "ox/Hex";
import type { Intent, Payment, Payments } from "../../../core/negotiation/checkout.js";
import { errorText } from "../../../lib/errors.js";
import type { Chain } from "../../../lib/evm.js";
import { sleep } from "../../../lib/timeout.js";
import type { Refusal } from "../../../protocol/problems.js";
import type { PlatformServices } from "../common/platform.js";
import { mismatch, orderIdOf, type Rejection, type SignedPayment } from "./authorization.js";
import {
  type ChainState,
  chainStateOf,
  decimalsMismatch,
  type Transfer,
  transferOf,
} from "./chain.js";
import type { Facilitator } from "./facilitator.js";
import type { PaymentTerms } from "./terms.js";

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

export interface Settlement {
  /** Verifies, holds the offer, then settles. It throws only while no money can have moved. */
  take(sale: Sale, signed: SignedPayment): Promise<PaymentResult>;
  /** Carries on with a held payment, which its payer may send again in case it was lost. */
  resume(sale: Sale, payment: Payment, again?: SignedPayment): Promise<PaymentResult>;
  /** For `Checkout.reconcile`. It throws while the chain has not decided. */
  reconcile(intent: Intent, payment: Payment): Promise<{ paid: boolean; memo?: string }>;
}

export function createSettlement(
  { network, confirmations }: { network: string; confirmations: number },
  { terms, facilitator, chain }: { terms: PaymentTerms; facilitator: Facilitator; chain: Chain },
  { now, log }: Pick<PlatformServices, "now" | "log">,
): Settlement {
  let isTokenChecked = false;

  async function take(sale: Sale, signed: SignedPayment): Promise<PaymentResult> {
    // The merchant may never have run `check`, so the first payment checks the token's decimals.
    const wrongDecimals = isTokenChecked ? undefined : await decimalsMismatch(chain, terms.token);
    if (wrongDecimals) throw new Error(`The token ${wrongDecimals}`);
    isTokenChecked = true;

    const required = terms.requirements(sale.intent, now());
    const wrong = mismatch(signed, required, now());
    if (wrong) return { status: "rejected", rejection: wrong };

    const head = await chain.block("latest");
    const invalid = await facilitator.verify(signed, required);
    if (invalid) return rejectUnlessHeld(sale, invalid);

    const memo = JSON.stringify(newTransfer(signed, required, head.number));
    const payment = { orderId: orderIdOf(signed), memo, confirmed: false };
    const held = await sale.payments.hold(sale.intent.reference, payment);
    if (!held.ok) {
      // Either another payment won this offer, or this authorisation is tied to another offer.
      const isTaken = held.problem.code === "code_used";
      return isTaken ? rejectUnlessHeld(sale, TAKEN) : { status: "refused", refusal: held };
    }

    return pendingOnError(sale, async () => {
      const { success, rejection, transaction } = await facilitator.settle(signed, required);
      // The receipt is read first. If an earlier use of the authorisation made this transaction
      // revert, the search that follows is then sure to find that use.
      const reverted = !success && transaction && (await chain.receipt(transaction))?.status === 0;
      const state = await awaitChain(payment, success);
      const failed = state.status === "unused" && (rejection || reverted);
      return record(sale, payment, failed ? { status: "void" } : state, rejection);
    });
  }

  function resume(sale: Sale, payment: Payment, again?: SignedPayment): Promise<PaymentResult> {
    return pendingOnError(sale, async () => {
      let state = await lookUp(payment);
      const required = terms.requirements(sale.intent, now());
      if (state.status === "unused" && again && !mismatch(again, required, now())) {
        // A refusal here does not release the hold, because the first attempt may still go through.
        const { success } = await facilitator.settle(again, required);
        state = await awaitChain(payment, success);
      }
      return record(sale, payment, state);
    });
  }

  async function reconcile(
    intent: Intent,
    payment: Payment,
  ): Promise<{ paid: boolean; memo?: string }> {
    const state = await lookUp(payment);
    if (state.status === "void") return { paid: false };
    if (state.status !== "paid") {
      throw new Error(`The payment is still ${state.status} on the chain`);
    }
    return { paid: true, memo: JSON.stringify(paidTransfer(intent, payment, state.transaction)) };
  }

  /** Once the offer is held, an error must not be reported as "nothing was paid". */
  async function pendingOnError(
    sale: Sale,
    work: () => Promise<PaymentResult>,
  ): Promise<PaymentResult> {
    try {
      return await work();
    } catch (error) {
      log("error", "x402_undecided", { offer_id: sale.intent.offerId, cause: errorText(error) });
      return { status: "pending" };
    }
  }

  async function lookUp(payment: Payment): Promise<ChainState> {
    const transfer = transferOf(payment);
    if (transfer.network !== network) {
      throw new Error(`The payment is on ${transfer.network}, but x402 is set to ${network}`);
    }
    return chainStateOf(transfer, chain, confirmations);
  }

  /** If the facilitator reported success, waits briefly for our node to show the payment. */
  async function awaitChain(payment: Payment, expected: boolean): Promise<ChainState> {
    let state = await lookUp(payment);
    for (const wait of expected ? CATCH_UP_PAUSES_MS : []) {
      if (state.status !== "unused") break;
      await sleep(wait);
      state = await lookUp(payment);
    }
    return state;
  }

  /** Confirms or releases the hold, once the chain has decided. */
  async function record(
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
    const transfer = paidTransfer(intent, payment, state.transaction);
    const memo = JSON.stringify(transfer);
    const confirmed = await payments.confirm(reference, { orderId, memo });
    if (!confirmed.ok) {
      throw new Error(`${state.transaction} is paid, but not recorded: ${confirmed.problem.code}`);
    }
    return { status: "paid", transfer };
  }

  function paidTransfer(intent: Intent, payment: Payment, transaction: string): Transfer {
    const transfer = { ...transferOf(payment), transaction };
    log("info", "x402_paid", { offer_id: intent.offerId, payer: transfer.payer, transaction });
    return transfer;
  }

  return { take, resume, reconcile };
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
