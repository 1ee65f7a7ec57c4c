import { z } from "zod";
import { StoreCurrency } from "../../../config/store.js";
import { Address, BaseUrl, count, Endpoint, Flag, Network, text } from "../../../config/values.js";

const Token = z.strictObject({
  address: Address,
  /** With `version`, the token's EIP-712 domain. */
  name: text(100),
  version: text(20),
  decimals: count(0, 36),
  /** One token is taken for one unit of this currency. */
  currency: StoreCurrency,
});

const Goods = z.union(
  [z.literal("all"), z.array(text(255)).min(1).max(10_000)],
  "must be `all`, or a list of the SKUs that need no shipping quote, such as [GIFT-50, EBOOK-*]",
);

export const X402Config = z.strictObject({
  platform: z.literal("x402"),
  network: Network,
  pay_to: Address,
  facilitator_url: BaseUrl,
  rpc_url: Endpoint,
  goods: Goods,
  /** The merchant's word that nothing is to be added to prices that exclude tax. */
  no_tax_due: Flag.default(false),
  /** Without it, the network's USDC. */
  token: Token.optional(),
  confirmations: count(1, 1000).default(1),
});
export type X402Settings = z.output<typeof X402Config>;
