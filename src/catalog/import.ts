import type { Result } from "../protocol/problems.js";
import type { Clock, Instant } from "../protocol/time.js";
import type { Product } from "./catalog.js";
import { type CatalogStore, type ImportSummary, MAX_BATCH } from "./catalog-store.js";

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
  for (let start = 0; start < products.length; start += MAX_BATCH) {
    const batch = products.slice(start, start + MAX_BATCH);
    const staged = await target.stage(id, start / MAX_BATCH, batch);
    if (!staged.ok) return staged;
    onProgress?.(start + batch.length);
  }
  return target.activate(id, { now: now(), staleAt, products: products.length, notes });
}
