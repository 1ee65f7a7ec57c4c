import type { PaymentRequirements } from "@x402/core/types";
import { type Secrets, secret } from "../../lib/secrets.js";
import { decimalsOf, isCurrency } from "../../protocol/money.js";
import { type Token, usdcOn } from "../../protocol/tokens.js";

/**
 * @variable AGENT_OFFERS_WALLET_KEY A wallet's private key, in 64 hex digits. With it, `buy` pays
 * an x402 checkout once you agree.
 */
export const WALLET_KEY = "AGENT_OFFERS_WALLET_KEY";
/**
 * @variable AGENT_OFFERS_WALLET_TOKEN A token other than USDC that the wallet may pay in, as
 * `NETWORK,ADDRESS,DECIMALS,CURRENCY`.
 */
export const WALLET_TOKEN = "AGENT_OFFERS_WALLET_TOKEN";

type KnownToken = Pick<Token, "address" | "decimals" | "currency">;

export interface Wallet {
  readonly address: string;
  readonly http: typeof import("@x402/core/http");
  /** What this asset is worth, if the buyer knows it. The store's own claim is never trusted. */
  token(network: string, asset: string): KnownToken | undefined;
  /** The value of a PAYMENT-SIGNATURE header. */
  sign(requirements: PaymentRequirements): Promise<string>;
}

/** The wallet that the environment describes, or what is wrong with the description. */
export async function openWallet(env: Secrets): Promise<Wallet | { fault: string }> {
  const [, key] = /^(?:0x)?([\da-f]{64})$/i.exec(secret(env, WALLET_KEY) ?? "") ?? [];
  const badKey = { fault: `${WALLET_KEY} must hold the wallet's private key: 64 hex digits.` };
  if (!key) return badKey;
  const named = secret(env, WALLET_TOKEN);
  const own = named ? readToken(named) : undefined;
  if (named && !own) {
    return {
      fault: `${WALLET_TOKEN} must be NETWORK,ADDRESS,DECIMALS,CURRENCY, such as eip155:8453,0x…,6,EUR.`,
    };
  }

  const peers = await loadPeers();
  if (!peers) {
    return { fault: "Paying by x402 needs three packages: npm install @x402/core @x402/evm viem" };
  }
  let account: ReturnType<typeof peers.accounts.privateKeyToAccount>;
  try {
    account = peers.accounts.privateKeyToAccount(`0x${key}`);
  } catch {
    // The library's message quotes the key.
    return badKey;
  }
  const scheme = new peers.evm.ExactEvmScheme(account);

  return {
    address: account.address.toLowerCase(),
    http: peers.http,
    token: (network, asset) =>
      [own?.network === network ? own : undefined, usdcOn(network)].find(
        (token) => token?.address === asset.toLowerCase(),
      ),
    async sign(accepted) {
      const signed = await scheme.createPaymentPayload(2, accepted);
      return peers.http.encodePaymentSignatureHeader({ ...signed, accepted });
    },
  };
}

function readToken(text: string): (KnownToken & { network: string }) | undefined {
  const pattern = /^(eip155:\d+),(0x[\da-f]{40}),(\d{1,2}),([a-z]{3})$/;
  const [, network, address, digits, code = ""] =
    pattern.exec(text.toLowerCase().replaceAll(" ", "")) ?? [];
  const [decimals, currency] = [Number(digits), code.toUpperCase()];
  return network && address && isCurrency(currency) && decimals >= decimalsOf(currency)
    ? { network, address, decimals, currency }
    : undefined;
}

/** These are optional peer dependencies, so they may not be installed. */
async function loadPeers() {
  try {
    return {
      http: await import("@x402/core/http"),
      evm: await import("@x402/evm/exact/client"),
      accounts: await import("viem/accounts"),
    };
  } catch {
    return undefined;
  }
}
