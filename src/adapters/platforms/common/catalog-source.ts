// What a platform supplies so that its catalog can be synced, and how its variants get their SKUs.

import type { Product } from "../../../core/catalog/catalog.js";
import { hashOf } from "../../../lib/crypto.js";
import { Sku } from "../../../protocol/fields.js";

export interface CatalogSource {
  /** The platform's `name`, which begins the names of its jobs and log events. */
  readonly name: string;
  /** The platform as the merchant knows it, such as "Shopify". */
  readonly title: string;
  /** The kinds of variant that it leaves out, for the sync's notes. */
  readonly leftOut: string;
  /**
   * Reads at most 1,000 variants, in at most four requests. `cursor` is null for the first page. It
   * is stored, so it must outlast a restart, and should not skip or repeat when a product is deleted.
   */
  readPage(cursor: string | null, signal: AbortSignal): Promise<CatalogPage>;
  /**
   * Reads what the ids that were passed to `changed` stand for, in at most twenty requests. The
   * result has every variant of each family, and none for one that is deleted or hidden. Without a
   * result, a full sync follows.
   */
  readProducts(ids: readonly string[], signal: AbortSignal): Promise<Families | undefined>;
}

export type Families = ReadonlyMap<string, readonly SourceVariant[]>;

interface CatalogPage {
  readonly variants: readonly SourceVariant[];
  /** How many more it had, which cannot be offered. */
  readonly leftOut: number;
  /** Absent on the last page. */
  readonly next?: string;
}

export interface SourceVariant extends Omit<Product, "sku"> {
  /** The parent product's id, or its own if it has no parent. */
  readonly family: string;
  readonly platformId: string;
  /** Its own SKU in the shop. One that it only shares with its parent is its `shopSku`. */
  readonly sku?: string;
  /** What it is called if that is missing, unusable or taken. The last must be unique. */
  readonly otherNames: readonly string[];
}

/** Shops keep codes of their own in the barcode's field too, so only a GTIN's lengths count. */
export function gtinIn(barcode: string | null | undefined): string | undefined {
  return barcode && /^(\d{8}|\d{12,14})$/.test(barcode) ? barcode : undefined;
}

/** The names that the catalog could give a variant, the best first. */
export function namesOf({ sku, otherNames }: SourceVariant): string[] {
  return [sku ?? "", ...otherNames].filter(isUsable);
}

function isUsable(name: string): boolean {
  return Sku.safeParse(name).success && !/[\p{Cc}\p{Cs}]/u.test(name);
}

/** A shop may let variants share a SKU, and the catalog does not. `claim` refuses a name that is taken. */
export function named(
  variant: SourceVariant,
  claim: (name: string) => boolean,
): Product | undefined {
  const { sku: own, otherNames, ...product } = variant;
  const sku = namesOf(variant).find(claim);
  if (sku === undefined) return undefined;
  const shared = own ?? product.shopSku;
  return { ...product, sku, shopSku: shared === sku ? undefined : Sku.safeParse(shared).data };
}

/** The names given so far, as short hashes, because they travel in the sync's job from run to run. */
export class TakenNames {
  private readonly hashes: Set<string>;

  constructor(saved = "") {
    this.hashes = new Set(saved.split(" ").filter(Boolean));
  }

  get size(): number {
    return this.hashes.size;
  }

  readonly claim = (name: string): boolean =>
    this.hashes.size < this.hashes.add(hashOf(name).slice(0, 8)).size;

  toString(): string {
    return [...this.hashes].join(" ");
  }
}
