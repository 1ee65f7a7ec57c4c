import type { Payment } from "../../../core/negotiation/checkout.js";
import { signatureHash, topic } from "../../../lib/evm/abi.js";
import type { EventLog, Rpc } from "../../../lib/evm/rpc.js";

const AUTHORIZATION_USED = signatureHash("AuthorizationUsed(address,bytes32)");
const TRANSFER = signatureHash("Transfer(address,address,uint256)");

/** Public nodes refuse to search much more at once. */
const BLOCKS_PER_SEARCH = 500;

/** A payment's memo: all that is needed to find it on the chain, whatever the settings are by then. */
export interface Transfer {
  readonly network: string;
  readonly asset: string;
  readonly payer: string;
  readonly payTo: string;
  readonly amount: string;
  readonly nonce: string;
  /** In seconds. */
  readonly validBefore: number;
  /** The chain's newest block before the payment was verified. */
  readonly fromBlock: number;
  /** Once it is paid. */
  readonly transaction?: string;
}

export function transferOf({ memo, orderId }: Payment): Transfer {
  if (memo === undefined) throw new Error(`The payment ${orderId} was not made by x402`);
  return JSON.parse(memo);
}

export type Fate =
  | { readonly is: "paid"; readonly transaction: string }
  /** It paid nothing and never can: it ran out, or its nonce went on something else. */
  | { readonly is: "void" }
  /** It is not in a block, but still could be. */
  | { readonly is: "unused" }
  /** It is in a block that needs more on top. */
  | { readonly is: "unconfirmed" };

/** What the chain says of an authorisation. Nobody's word is taken for it, not the facilitator's. */
export async function fateOf(transfer: Transfer, rpc: Rpc, confirmations: number): Promise<Fate> {
  const head = await rpc.block("latest");
  const lastConfirmed = head.number - confirmations + 1;
  const topics = [AUTHORIZATION_USED, topic(transfer.payer), transfer.nonce];
  for (let from = transfer.fromBlock; from <= head.number; from += BLOCKS_PER_SEARCH) {
    const to = Math.min(from + BLOCKS_PER_SEARCH - 1, head.number);
    const [use] = await rpc.logs(transfer.asset, topics, from, to);
    if (use)
      return use.blockNumber > lastConfirmed ? { is: "unconfirmed" } : judge(use, transfer, rpc);
    // The chain's clock decides when an authorisation has run out, not ours.
    const searched = Math.max(0, Math.min(to, lastConfirmed));
    const { timestamp } = searched === head.number ? head : await rpc.block(searched);
    if (timestamp >= transfer.validBefore) return { is: "void" };
  }
  return { is: "unused" };
}

/**
 * A payer can sign the same nonce for another transfer, and send both in one transaction with a
 * payment for another offer. So only the transfer that follows the nonce's use counts.
 */
async function judge(use: EventLog, transfer: Transfer, rpc: Rpc): Promise<Fate> {
  const receipt = await rpc.receipt(use.transactionHash);
  if (!receipt) return { is: "unconfirmed" };
  const moved = receipt.logs.find(
    ({ address, topics, logIndex }) =>
      address === transfer.asset && topics[0] === TRANSFER && logIndex > use.logIndex,
  );
  if (!moved) {
    throw new Error(`No transfer follows the authorisation's use in ${use.transactionHash}`);
  }
  const paid =
    moved.topics[1] === topic(transfer.payer) &&
    moved.topics[2] === topic(transfer.payTo) &&
    moved.data === topic(transfer.amount);
  return paid ? { is: "paid", transaction: use.transactionHash } : { is: "void" };
}
