import type { Result } from "../protocol/problems.js";
import type { Instant } from "../protocol/time.js";
import type { Catalog, Product } from "./catalog.js";

export interface ImportSummary {
  readonly at: Instant;
  /** A file's name, or a platform's. */
  readonly source: string;
  readonly products: number;
  readonly added: number;
  readonly changed: number;
  readonly removed: number;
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
  /** Products that were not staged are removed. After `staleAt` the catalog counts as stale. */
  activate(
    importId: string,
    options: { now: Instant; staleAt?: Instant },
  ): Promise<Result<ImportSummary>>;
  recordFailure(failure: NonNullable<ImportStatus["failed"]>): Promise<void>;
  status(): Promise<ImportStatus>;
}
