// The stored catalog, how an import replaces it, and how an update changes a part of it.

import type { Clock, Instant } from "../../lib/time.js";
import { type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Catalog, Product } from "./catalog.js";

/** The most products that one call to `stage` takes. */
export const MAX_BATCH = 2000;
/** The most that one call to `update` takes. One Shopify product can have 2,048 variants. */
export const MAX_UPDATE = { families: 100, products: 2500 } as const;
/** Sorting more products at once would block requests for too long. */
const SORT_RUN = 50_000;
/** Keeps a batch of wordy products quick to store, and small enough to send. */
const BATCH_CHARACTERS = 1_000_000;

/** The fields of a product that limit its discount. */
export const LIMIT_FIELDS = ["cost", "floor", "map"] as const;
export type LimitField = (typeof LIMIT_FIELDS)[number];

/**
 * The catalog in the database. An import is staged in batches, possibly by several requests or
 * across a restart, and takes effect all at once. A new import abandons an unfinished one.
 */
export interface CatalogStore extends Required<Catalog> {
  /** Returns the import's id. */
  begin(source: string): Promise<string>;
  /** Safe to repeat under the same batch number. */
  stage(importId: string, batch: number, products: readonly Product[]): Promise<Result<void>>;
  /**
   * Products that were not staged are removed, and dangerous changes are held. A SKU staged twice is
   * refused. Safe to repeat.
   */
  activate(importId: string, activation: Activation): Promise<Result<ImportSummary>>;
  /**
   * Replaces the variants of just these families, at once and under the same guard as an import. An
   * import that is under way then leaves them alone. Safe to repeat. Refused with `import_conflict`
   * until an import in this currency has taken effect.
   */
  update(update: CatalogUpdate): Promise<Result<UpdateSummary>>;
  readonly changeNotices: ChangeNotices;
  recordFailure(failure: NonNullable<ImportStatus["failed"]>): Promise<void>;
  status(): Promise<ImportStatus>;
}

export interface ImportSummary {
  readonly at: Instant;
  /** A file's name, or a platform's. */
  readonly source: string;
  readonly products: number;
  readonly added: number;
  readonly changed: number;
  readonly removed: number;
  readonly currency?: string;
  /** Which kinds of limit it has. Absent if it has none, or the sender did not say. */
  readonly limits?: readonly LimitField[];
  /** What the merchant should know, such as rows that were left out. */
  readonly notes?: readonly string[];
  /** The part that waits for the merchant. Its products are not counted as changed or removed. */
  readonly held?: { readonly id: string; readonly summary: string; readonly products: number };
}

export interface Activation {
  readonly now: Instant;
  /** After this the catalog counts as stale. */
  readonly staleAt?: Instant;
  /** How many products were sent. Given this, a lost batch is refused and removes nothing. */
  readonly products?: number;
  readonly limits?: readonly LimitField[];
  readonly notes?: readonly string[];
}

export interface CatalogUpdate {
  readonly source: string;
  /** When reading them began. A family that has been read since then is left as it is. */
  readonly readAt: Instant;
  /** Every variant that each family now has. One with none is removed. */
  readonly families: ReadonlyMap<string, readonly Product[]>;
}

export type UpdateSummary = Pick<ImportSummary, "added" | "changed" | "removed" | "held">;

/** The platform's ids of what it says has changed, kept until that has been read. */
export interface ChangeNotices {
  /** False if too many wait already. They are then not kept, and only a full sync will do. */
  add(ids: readonly string[]): Promise<boolean>;
  /** The oldest first. */
  waiting(): Promise<readonly ChangeNotice[]>;
  /** Leaves an id that has been added again since. */
  remove(notices: readonly ChangeNotice[]): Promise<void>;
}

export interface ChangeNotice {
  readonly id: string;
  readonly number: number;
}

interface ImportStatus {
  readonly last?: ImportSummary;
  /** An import since then that failed, and left that catalog serving. */
  readonly failed?: { readonly at: Instant; readonly source: string; readonly cause: string };
}

export type ImportTarget = Pick<CatalogStore, "begin" | "stage" | "activate">;

interface ImportOptions {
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
  { source, products, now, staleAt, notes, onProgress }: ImportOptions,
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

/** Batches are sorted by SKU, so that each touches only a few pages of the database's index. */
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

export function batchTooLarge(): Refusal {
  return refuse("too_large", `A batch holds at most ${MAX_BATCH} products.`);
}

/** The kinds of limit that at least one of the products has. */
function limitsIn(products: readonly Product[]): LimitField[] {
  return LIMIT_FIELDS.filter((field) => products.some((product) => product[field]));
}
