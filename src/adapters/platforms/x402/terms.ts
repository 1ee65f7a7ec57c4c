import type { PaymentRequirements } from "@x402/core/types";
import type { StoreConfig } from "../../../config/store.js";
import type { Deal, Intent } from "../../../core/negotiation/checkout.js";
import { orderLinesOf } from "../../../core/negotiation/deal.js";
import { SetupError } from "../../../lib/errors.js";
import { type Instant, SECOND } from "../../../lib/time.js";
import { decimalsOf } from "../../../protocol/money.js";
import { type Token, tokenUnits, USDC_NETWORKS, usdcOn } from "../../../protocol/tokens.js";
import type { X402Settings } from "./platform.js";

/** How long a payer is asked to keep an authorisation valid. Below the least, none could settle. */
export const AUTHORIZATION_SECONDS = { least: 30, most: 300 } as const;

/** What this store takes by x402, and for what. */
export interface PaymentTerms {
  readonly token: Token;
  covers(deal: Deal): boolean;
  requirements(intent: Intent, now: Instant): PaymentRequirements;
}

export function readTerms(settings: X402Settings, store: StoreConfig): PaymentTerms {
  const token = tokenOf(settings, store);
  if (!store.prices_include_tax && !settings.no_tax_due) {
    throw new SetupError(
      "x402 charges exactly the offer's total, but this store's prices exclude tax. Set store.prices_include_tax if they include it, or `no_tax_due: true` under `platform: x402` if none is to be added.",
    );
  }
  const isListed = skuMatcher(settings.goods === "all" ? ["*"] : settings.goods);
  return {
    token,
    covers: (deal) =>
      deal.total > 0 &&
      deal.currency === token.currency &&
      (deal.tax === "included" || settings.no_tax_due) &&
      orderLinesOf(deal).every(({ sku }) => isListed(sku)),
    requirements(intent, now) {
      const { least, most } = AUTHORIZATION_SECONDS;
      const secondsLeft = Math.floor((intent.expiresAt - now) / SECOND);
      return {
        scheme: "exact",
        network: settings.network,
        asset: token.address,
        amount: tokenUnits(intent.total, token),
        payTo: settings.pay_to,
        maxTimeoutSeconds: Math.min(most, Math.max(least, secondsLeft)),
        extra: { name: token.name, version: token.version },
      };
    },
  };
}

function tokenOf(settings: X402Settings, { currency }: StoreConfig): Token {
  const token = settings.token ?? usdcOn(settings.network);
  if (!token) {
    throw new SetupError(
      `x402 needs a \`token\` on ${settings.network}. It knows USDC only on ${USDC_NETWORKS.join(", ")}.`,
    );
  }
  if (token.currency !== currency) {
    throw new SetupError(
      `x402 converts no currency: the store sells in ${currency}, but the token stands for ${token.currency}. Name a \`token\` in ${currency}.`,
    );
  }
  if (token.decimals < decimalsOf(currency)) {
    throw new SetupError(
      `x402 cannot charge exact amounts: the token has ${token.decimals} decimals, and ${currency} has ${decimalsOf(currency)}.`,
    );
  }
  return token;
}

/** A pattern that ends in `*` matches every SKU that begins with the rest. */
function skuMatcher(patterns: readonly string[]): (sku: string) => boolean {
  const exact = new Set(patterns);
  const prefixes = patterns.filter((each) => each.endsWith("*")).map((each) => each.slice(0, -1));
  return (sku) => exact.has(sku) || prefixes.some((prefix) => sku.startsWith(prefix));
}
