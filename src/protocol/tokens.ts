import { decimalsOf, type Minor } from "./money.js";

/** An EIP-3009 token that stands for a currency, one for one. */
export interface Token {
  /** In lower case. */
  readonly address: string;
  /** With `version`, its EIP-712 domain. */
  readonly name: string;
  readonly version: string;
  readonly decimals: number;
  readonly currency: string;
}

const USDC: Readonly<Record<string, readonly [address: string, name: string]>> = {
  "eip155:1": ["0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48", "USD Coin"],
  "eip155:137": ["0x3c499c542cef5e3811e1192ce70d8cc03d5c3359", "USD Coin"],
  "eip155:8453": ["0x833589fcd6edb6e08f4c7c32d4f71b54bda02913", "USD Coin"],
  "eip155:42161": ["0xaf88d065e77c8cc2239327c5edb3a432268e5831", "USD Coin"],
  "eip155:43114": ["0xb97ef9ef8734c71904d8002f8b6bc66dd9c48a6e", "USD Coin"],
  "eip155:84532": ["0x036cbd53842c5426634e7929541ec2318f3dcf7e", "USDC"],
};

export const USDC_NETWORKS: readonly string[] = Object.keys(USDC);

export function usdcOn(network: string): Token | undefined {
  const [address, name] = (USDC_NETWORKS.includes(network) && USDC[network]) || [];
  return address && name
    ? { address, name, version: "2", decimals: 6, currency: "USD" }
    : undefined;
}

/** An amount in the token's smallest units. The token has at least its currency's decimals. */
export function tokenUnits(amount: Minor, token: Pick<Token, "decimals" | "currency">): string {
  return String(BigInt(amount) * 10n ** BigInt(token.decimals - decimalsOf(token.currency)));
}
