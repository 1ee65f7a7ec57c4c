import { z } from "zod";
import { StoreCurrency } from "../../../config/store.js";
import { Address, BaseUrl, count, Endpoint, Flag, Network, text } from "../../../config/values.js";
import type { PlatformDescriptor } from "../common/platform.js";

const Token = z.strictObject({
  /** The token's contract. */
  address: Address,
  /** The name in the token's EIP-712 domain. */
  name: text(100),
  /** The version in that domain. */
  version: text(20),
  /** The token's decimals. */
  decimals: count(0, 36),
  /** One token is taken for one unit of this currency, which must be the store's. */
  currency: StoreCurrency,
});

const Goods = z.union(
  [z.literal("all"), z.array(text(255)).min(1).max(10_000)],
  "must be `all`, or a list of the SKUs that need no shipping quote, such as [GIFT-50, EBOOK-*]",
);

const Settings = z.strictObject({
  /** The chain on which you are paid. */
  network: Network,
  /**
   * The address that is paid. Give each gateway an address of its own, because two with separate
   * databases could both count the same transfer.
   */
  pay_to: Address,
  /** The service that verifies payments and sends them to the chain. */
  facilitator_url: BaseUrl,
  /** A node on that chain. It must answer `eth_getLogs` for 500 blocks at a time. */
  rpc_url: Endpoint,
  /**
   * What may be paid this way. A `*` at the end of a SKU matches any rest. A basket with any other
   * SKU is not offered x402.
   */
  goods: Goods,
  /**
   * Your statement that no tax is due on top of the price, since nothing can be added. A store
   * whose prices exclude tax does not start without it.
   */
  no_tax_due: Flag.default(false),
  /**
   * The token that you take. Without it, the chain's USDC, which is known on Ethereum, Base, Base
   * Sepolia, Polygon, Arbitrum and Avalanche.
   */
  token: Token.optional(),
  /**
   * How many blocks, its own included, a transfer needs before the offer counts as paid. A
   * reorganisation after that is not noticed.
   */
  confirmations: count(1, 1000).default(1),
});
export type X402Settings = z.output<typeof Settings>;

// Its `open` is in `open.ts`, to keep other shops' bundles small.
/** Payment in a stablecoin, for goods that need no shipping quote. */
export const x402 = {
  name: "x402",
  settings: Settings,
  /**
   * @variable AGENT_OFFERS_X402_FACILITATOR_TOKEN Sent to the facilitator as a bearer token. One
   * that wants a fresh JWT for each call needs a proxy that makes it.
   * @variable AGENT_OFFERS_X402_RPC_URL Replaces `rpc_url`, for an address that holds a key.
   */
  secrets: ["AGENT_OFFERS_X402_FACILITATOR_TOKEN", "AGENT_OFFERS_X402_RPC_URL"],
} as const satisfies PlatformDescriptor<X402Settings>;
