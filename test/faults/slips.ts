// The ordinary mistakes that a merchant makes. Each would give money away if it took effect.

import type { Product } from "../../src/core/catalog/catalog.js";
import { HOUR } from "../../src/lib/time.js";
import type { Json } from "../support/gateway.js";

const inEach = (change: (product: Product) => object) => (products: readonly Product[]) =>
  products.map((product) => ({ ...product, ...change(product) }));

export const CATALOG_SLIPS = {
  "a misplaced point": inEach(({ price }) => ({ price: Math.floor(price / 100) })),
  "a sale with a digit missing": inEach(({ price }) => ({
    sale: { price: Math.floor(price / 10) },
  })),
  "blank floors": inEach(() => ({ floor: undefined })),
  "blank costs": inEach(() => ({ cost: undefined })),
  "blank tags": inEach(() => ({ tags: undefined })),
  "a file cut short": (products: readonly Product[]) => products.slice(0, 1),
};

export const POLICY_SLIPS = {
  "90% for 9%": (policy: Json) => ({ ...policy, max_discount: "90%" }),
  "a lost margin": (policy: Json) => ({ ...policy, min_margin: undefined }),
  "a sale above the exclusion": (policy: Json, now: number) => ({
    ...policy,
    rules: [{ when: { from: new Date(now + HOUR).toISOString() } }, ...policy.rules],
  }),
};
