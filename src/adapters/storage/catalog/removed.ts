// The limits of the products that imports have lately removed. One typing slip leaves a row out, and
// without these its product would come back as a new one, which is compared with nothing.

import type { Product } from "../../../core/catalog/catalog.js";
import { DAY, type Instant } from "../../../lib/time.js";
import type { Work } from "../database.js";
import { readSetting, writeSetting } from "../settings.js";
import { MAX_INSERT_LENGTH } from "./rows.js";
import { productsInStock } from "./stock.js";

const SETTING = "removed_products";
const REMEMBERED_MS = 30 * DAY;
const MAX_REMEMBERED = 1000;

/** A stored format. The list has the latest first. */
interface Removal {
  readonly at: Instant;
  readonly product: Product;
}

export function* removedProducts(now: Instant): Work<Map<string, Product>> {
  const removals = (yield* readSetting<Removal[]>(SETTING)) ?? [];
  const recent = removals.filter(({ at }) => now - at < REMEMBERED_MS);
  return new Map(recent.map(({ product }) => [product.sku, product]));
}

/** Runs just before an import takes effect, while the products that it removes are still served. */
export function* rememberRemoved(
  skus: readonly string[],
  { currency, now }: { currency: string; now: Instant },
  isForgotten: (sku: string) => boolean,
): Work<void> {
  const earlier = (yield* readSetting<Removal[]>(SETTING)) ?? [];
  const kept = earlier.filter(({ product }) => !isForgotten(product.sku));
  if (skus.length === 0 && kept.length === earlier.length) return;

  const products = yield* productsInStock(skus.slice(0, MAX_REMEMBERED), currency);
  const added = products.map(({ sku, price, sale, floor, cost, tags }) => ({
    at: now,
    product: { sku, title: "", price, sale, floor, cost, tags },
  }));
  const removals: Removal[] = [];
  let length = 0;
  for (const removal of [...added, ...kept].slice(0, MAX_REMEMBERED)) {
    length += JSON.stringify(removal).length;
    if (length > MAX_INSERT_LENGTH) break;
    removals.push(removal);
  }
  yield* writeSetting(SETTING, removals);
}
