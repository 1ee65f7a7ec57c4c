import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import type { Product } from "../../../core/catalog/catalog.js";
import type { Instant } from "../../../lib/time.js";
import type { Admin } from "./admin-api.js";
import { disagreements } from "./check.js";
import { CATALOG_PAGE, claimSku, toProduct } from "./products.js";

/** They make one batch of the catalog, and stay far inside a Worker's allowance of subrequests. */
const PAGES_PER_STEP = 4;
/** Keeps the progress under the 2 MB that a Durable Object stores in a row. */
const MAX_VARIANTS = 200_000;

/** How far a sync has come. It is the job's payload. */
export const Progress = z.object({
  importId: z.string(),
  startedAt: z.number(),
  batch: z.int(),
  after: z.string().nullable(),
  /** See `claimSku`. Joined with spaces. */
  taken: z.string(),
  renamed: z.int(),
  leftOut: z.int(),
});
export type Progress = z.output<typeof Progress>;

export function noProgress(importId: string, startedAt: Instant): Progress {
  return { importId, startedAt, batch: 0, after: null, taken: "", renamed: 0, leftOut: 0 };
}

/** Reads the next batch of the shop's variants. */
export async function readBatch(
  admin: Admin,
  from: Progress,
  { store, signal }: { store: StoreConfig; signal: AbortSignal },
): Promise<{ products: Product[]; progress: Progress; more: boolean }> {
  const progress = { ...from, batch: from.batch + 1 };
  const taken = new Set(from.taken.split(" ").filter(Boolean));
  const products: Product[] = [];
  let more = true;
  for (let page = 0; more && page < PAGES_PER_STEP; page++) {
    const { shop, productVariants } = await admin(CATALOG_PAGE, { after: progress.after }, signal);
    const faults = disagreements(shop, store);
    if (faults.length > 0) throw new Error(faults.join(" "));
    for (const listing of productVariants.nodes) {
      const product = toProduct(listing, store.currency);
      const sku = product && claimSku(listing, taken);
      if (product && sku) products.push({ ...product, sku });
      else progress.leftOut++;
      if (sku && sku !== (listing.sku?.trim() || sku)) progress.renamed++;
    }
    progress.after = productVariants.pageInfo.endCursor;
    more = productVariants.pageInfo.hasNextPage;
  }
  if (taken.size > MAX_VARIANTS) {
    throw new Error(`The shop has more than ${MAX_VARIANTS} variants. Use a catalog file instead.`);
  }
  return { products, progress: { ...progress, taken: [...taken].join(" ") }, more };
}

export function notesOf({ renamed, leftOut }: Progress): string[] {
  const counts = {
    "Variants named by handle and options, because their SKU is repeated or unusable": renamed,
    "Gift cards, bundles, subscriptions and variants with no price or an unusable cost, left out":
      leftOut,
  };
  return Object.entries(counts).flatMap(([what, count]) => (count ? [`${what}: ${count}`] : []));
}
