import type { Clock, Instant } from "../../lib/time.js";
import type { Result } from "../../protocol/problems.js";
import type { Product } from "./catalog.js";
import { type CatalogStore, type ImportSummary, MAX_BATCH } from "./catalog-store.js";
import { limitsIn } from "./kept-limits.js";

/** Sorting more at once would hold up negotiations. */
const SORT_RUN = 50_000;
/** Keeps a batch of wordy products quick to store, and small enough to send. */
const BATCH_CHARACTERS = 1_000_000;

export type ImportTarget = Pick<CatalogStore, "begin" | "stage" | "activate">;

export interface Import {
  readonly source: string;
  readonly products: readonly Product[];
  readonly now: Clock;
  readonly staleAt?: Instant;
  readonly notes?: readonly string[];
  /** Told how many products have been staged so far. */
  onProgress?(products: number): void;
}

/** Replaces the whole catalog with these products. */
export async function importProducts(
  target: ImportTarget,
  { source, products, now, staleAt, notes, onProgress }: Import,
): Promise<Result<ImportSummary>> {
  const id = await target.begin(source);
  let [number, sent] = [0, 0];
  for (const batch of batchesOf(products)) {
    const staged = await target.stage(id, number++, batch);
    if (!staged.ok) return staged;
    sent += batch.length;
    onProgress?.(sent);
  }
  const limits = limitsIn(products);
  return target.activate(id, { now: now(), staleAt, products: products.length, limits, notes });
}

/** In SKU order, a batch touches a few pages of the index and not all of them. */
function* batchesOf(products: readonly Product[]): Iterable<Product[]> {
  let batch: Product[] = [];
  let characters = 0;
  for (let start = 0; start < products.length; start += SORT_RUN) {
    const run = products.slice(start, start + SORT_RUN).sort((a, b) => (a.sku < b.sku ? -1 : 1));
    for (const product of run) {
      characters += lengthOf(product);
      if (batch.push(product) < MAX_BATCH && characters < BATCH_CHARACTERS) continue;
      yield batch;
      batch = [];
      characters = 0;
    }
  }
  if (batch.length > 0) yield batch;
}

function lengthOf({ sku, title, description, url, brand, mpn, platformId, tags }: Product): number {
  let length = sku.length + title.length;
  for (const text of [description, url, brand, mpn, platformId]) length += text?.length ?? 0;
  for (const tag of tags ?? []) length += tag.length + 3;
  return length;
}
