// What the shop says that its prices mean, and where that disagrees with the configuration.

import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import type { TaxBasis } from "../../../protocol/fields.js";

export const Shop = z.object({ currencyCode: z.string(), taxesIncluded: z.boolean() });
export type Shop = z.output<typeof Shop>;

/** Where Shopify and the configuration disagree about what a price means. */
export function disagreements(shop: Shop, store: StoreConfig): string[] {
  const found: string[] = [];
  if (shop.currencyCode !== store.currency) {
    found.push(`Shopify sells in ${shop.currencyCode}, but store.currency is ${store.currency}.`);
  }
  if (shop.taxesIncluded !== (store.prices_include_tax ?? false)) found.push(taxAdvice(shop));
  return found;
}

export function taxAdvice({ taxesIncluded }: Shop): string {
  return taxesIncluded
    ? "Shopify's prices include tax: set store.prices_include_tax to true, and store.tax_rate to your rate."
    : "Shopify's prices exclude tax: set store.prices_include_tax to false.";
}

export function taxBasisOf({ taxesIncluded }: { taxesIncluded: boolean }): TaxBasis {
  return taxesIncluded ? "included" : "excluded";
}
