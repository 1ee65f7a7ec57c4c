import { z } from "zod";
import { StoreCurrency } from "../../../config/store.js";
import { Address, BaseUrl, count, Endpoint, Flag, Network, text } from "../../../config/values.js";
import type { PlatformDescriptor } from "../common/platform.js";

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

const Settings = z.strictObject({
  network: Network,
  pay_to: Address,
  facilitator_url: BaseUrl,
  rpc_url: Endpoint,
  goods: Goods,
  /** The merchant's statement that no tax is due on top of prices that exclude it. */
  no_tax_due: Flag.default(false),
  /** Without it, the network's USDC. */
  token: Token.optional(),
  confirmations: count(1, 1000).default(1),
});
export type X402Settings = z.output<typeof Settings>;

/** Payment in a stablecoin. Its `open` is in `open.ts`, to keep other shops' bundles small. */
export const x402 = {
  name: "x402",
  settings: Settings,
  secrets: ["AGENT_OFFERS_X402_FACILITATOR_TOKEN", "AGENT_OFFERS_X402_RPC_URL"],
} as const satisfies PlatformDescriptor<X402Settings>;
