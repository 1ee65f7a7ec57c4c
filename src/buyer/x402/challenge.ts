import type { PaymentRequirements } from "@x402/core/types";
import { z } from "zod";
import { tokenUnits } from "../../lib/evm/tokens.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { WALLET_TOKEN, type Wallet } from "./wallet.js";

/** A store can spend an authorisation for as long as it is valid, whatever it has answered. */
const MAX_VALID_SECONDS = 300;

const Address = z.string().regex(/^0x[\da-fA-F]{40}$/);

/** A plain transfer. Anything else that a store asks for, such as an allowance, is never signed. */
const ExactTransfer = z.object({
  scheme: z.literal("exact"),
  network: z.templateLiteral(["eip155:", z.int()]),
  asset: Address,
  payTo: Address,
  amount: z.string().max(78),
  maxTimeoutSeconds: z
    .int()
    .positive()
    .transform((asked) => Math.min(asked, MAX_VALID_SECONDS)),
  extra: z.object({
    name: z.string().min(1),
    version: z.string().min(1),
    assetTransferMethod: z.literal("eip3009").optional(),
  }),
});

const Challenge = z.object({
  x402Version: z.literal(2),
  accepts: z.array(ExactTransfer.optional().catch(undefined)).max(50),
});

export interface Approved {
  readonly total: Minor;
  readonly currency: string;
}

/** Of the ways to pay in a PAYMENT-REQUIRED header, the one that is exactly what was approved. */
export function chooseRequirements(
  header: string,
  approved: Approved,
  wallet: Wallet,
): PaymentRequirements | { fault: string } {
  let fault = "The store offers no plain token transfer under x402 version 2.";
  for (const way of waysToPay(header, wallet)) {
    const token = wallet.token(way.network, way.asset);
    if (token?.currency !== approved.currency) {
      fault = `The store asks for the token ${way.asset} on ${way.network}, which this wallet does not know as ${approved.currency}. If it is, name it in ${WALLET_TOKEN}.`;
      continue;
    }
    const amount = tokenUnits(approved.total, token);
    if (way.amount === amount) return way;
    const total = `${formatMoney(approved.total, approved.currency)} ${approved.currency}`;
    fault = `The store asks for ${way.amount} units of the token, but the approved ${total} is ${amount}.`;
  }
  return { fault };
}

function waysToPay(header: string, { http }: Wallet): PaymentRequirements[] {
  try {
    const { accepts } = Challenge.parse(http.decodePaymentRequiredHeader(header));
    return accepts.filter((way) => way !== undefined);
  } catch {
    return [];
  }
}
