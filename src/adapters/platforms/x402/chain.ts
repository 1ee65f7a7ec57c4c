// What the chain says about a payment, and about the token.

import * as AbiEvent from "ox/AbiEvent";
import * as AbiFunction from "ox/AbiFunction";
import * as Hex from "ox/Hex";
import type { Payment } from "../../../core/negotiation/checkout.js";
import type { Chain, EventLog } from "../../../lib/evm.js";
import type { Token } from "../../../protocol/tokens.js";

const AUTHORIZATION_USED = AbiEvent.from(
  "event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce)",
);
const TRANSFER = AbiEvent.from(
  "event Transfer(address indexed from, address indexed to, uint256 value)",
);
const DECIMALS = AbiFunction.from("function decimals() view returns (uint8)");
const NAME = AbiFunction.from("function name() view returns (string)");

/** Public nodes refuse to search much more at once. */
const BLOCKS_PER_SEARCH = 500;

/** A payment's memo: enough to find it on the chain, even if the settings have changed. */
export interface Transfer {
  readonly network: string;
  readonly asset: string;
  readonly payer: Hex.Hex;
  readonly payTo: Hex.Hex;
  readonly amount: string;
  readonly nonce: Hex.Hex;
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

export type ChainState =
  | { readonly status: "paid"; readonly transaction: string }
  /** It paid nothing and never can: it expired, or its nonce was used for something else. */
  | { readonly status: "void" }
  /** It is not in a block, but still could be. */
  | { readonly status: "unused" }
  /** It is in a block, but lacks confirmations. */
  | { readonly status: "unconfirmed" };

/** Searches the chain for the authorisation's use. The facilitator's word is never taken for it. */
export async function chainStateOf(
  transfer: Transfer,
  chain: Chain,
  confirmations: number,
): Promise<ChainState> {
  const head = await chain.block("latest");
  const lastConfirmed = head.number - confirmations + 1;
  const { topics } = AbiEvent.encode(AUTHORIZATION_USED, {
    authorizer: transfer.payer,
    nonce: transfer.nonce,
  });
  for (let from = transfer.fromBlock; from <= head.number; from += BLOCKS_PER_SEARCH) {
    const to = Math.min(from + BLOCKS_PER_SEARCH - 1, head.number);
    const [use] = await chain.logs(transfer.asset, topics, from, to);
    if (use) {
      return use.blockNumber > lastConfirmed
        ? { status: "unconfirmed" }
        : checkTransfer(use, transfer, chain);
    }
    // The chain's clock decides when an authorisation has expired, not ours.
    const searched = Math.max(0, Math.min(to, lastConfirmed));
    const { timestamp } = searched === head.number ? head : await chain.block(searched);
    if (timestamp >= transfer.validBefore) return { status: "void" };
  }
  return { status: "unused" };
}

/**
 * A payer can sign the same nonce for another transfer, and send both in one transaction with a
 * payment for another offer. So only the transfer that follows the nonce's use counts.
 */
async function checkTransfer(use: EventLog, transfer: Transfer, chain: Chain): Promise<ChainState> {
  const receipt = await chain.receipt(use.transactionHash);
  if (!receipt) return { status: "unconfirmed" };
  const expected = AbiEvent.encode(TRANSFER, { from: transfer.payer, to: transfer.payTo }).topics;
  const moved = receipt.logs.find(
    ({ address, topics, logIndex }) =>
      address === transfer.asset && topics[0] === expected[0] && logIndex > use.logIndex,
  );
  if (!moved) {
    throw new Error(`No transfer follows the authorisation's use in ${use.transactionHash}`);
  }
  const paid =
    expected.every((topic, index) => moved.topics[index] === topic) &&
    moved.data === Hex.fromNumber(BigInt(transfer.amount), { size: 32 });
  return paid ? { status: "paid", transaction: use.transactionHash } : { status: "void" };
}

/** With the wrong decimals, every amount would be out by a power of ten. */
export async function decimalsMismatch(chain: Chain, token: Token): Promise<string | undefined> {
  const decimals = await chain.read(token.address, DECIMALS);
  return decimals === token.decimals
    ? undefined
    : `has ${decimals} decimals, not ${token.decimals}`;
}

export function nameOnChain(chain: Chain, token: Token): Promise<string> {
  return chain.read(token.address, NAME);
}
