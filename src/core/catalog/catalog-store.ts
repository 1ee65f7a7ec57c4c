import type { Instant } from "../../lib/time.js";
import { type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Catalog, Product } from "./catalog.js";
import type { LimitField } from "./kept-limits.js";

/** The most products that one call to `stage` takes. */
export const MAX_BATCH = 2000;

export function batchTooLarge(): Refusal {
  return refuse("too_large", `A batch holds at most ${MAX_BATCH} products.`);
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
  /** Whether it has any costs, and any floors. Absent if it has neither, or the sender did not say. */
  readonly limits?: readonly LimitField[];
  /** What the merchant should know, such as rows that were left out. */
  readonly notes?: readonly string[];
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

export interface ImportStatus {
  readonly last?: ImportSummary;
  /** An import since then that failed, and left that catalog serving. */
  readonly failed?: { readonly at: Instant; readonly source: string; readonly cause: string };
}

/**
 * The catalog in the database. An import is staged in batches, possibly by several requests or
 * across a restart, and takes effect all at once. A new import abandons an unfinished one.
 */
export interface CatalogStore extends Required<Catalog> {
  /** Returns the import's id. */
  begin(source: string): Promise<string>;
  /** Safe to repeat under the same batch number. */
  stage(importId: string, batch: number, products: readonly Product[]): Promise<Result<void>>;
  /** Products that were not staged are removed. A SKU staged twice is refused. Safe to repeat. */
  activate(importId: string, activation: Activation): Promise<Result<ImportSummary>>;
  recordFailure(failure: NonNullable<ImportStatus["failed"]>): Promise<void>;
  status(): Promise<ImportStatus>;
}
