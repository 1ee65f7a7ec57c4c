// The catalog source: reads the shop's variants into the stored catalog, a few pages in each run
// of a job, on a schedule and after webhooks.

import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import { type Product, variantTitle } from "../../../core/catalog/catalog.js";
import type { ClaimedJob, Job, JobHandlers, NextRun } from "../../../core/jobs/jobs.js";
import { hashOf } from "../../../lib/crypto.js";
import { errorText } from "../../../lib/errors.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { LIMITS } from "../../../protocol/constants.js";
import { Sku } from "../../../protocol/fields.js";
import type { Refusal } from "../../../protocol/problems.js";
import type { PlatformServices } from "../common/platform.js";
import type { Admin } from "./admin-api.js";
import { disagreements } from "./check.js";
import { Money, PageInfo, readAmount, Shop, toMinorRoundedUp } from "./values.js";
import { canBeOffered, fallbackSku, VARIANT_FRAGMENT, Variant } from "./variants.js";

// The sync job exists only while a sync is under way. The other two jobs start it with `ensure`,
// which leaves a running sync alone, so neither the schedule nor a stream of webhooks restarts it.
export const SYNC_JOB = "shopify-sync";
const SCHEDULE_JOB = "shopify-sync-schedule";
const CHANGED_JOB = "shopify-catalog-changed";

const SOURCE = "Shopify";
const PAGE_SIZE = 250;
/** One run of the job stages these as one batch, well within a Worker's limit on subrequests. */
const PAGES_PER_STEP = 4;
/** Keeps the progress under the 2 MB that a Durable Object stores in a row. */
const MAX_VARIANTS = 200_000;
const STEP_GAP_MS = SECOND;
/** Webhooks within one such period share a sync. */
const DEBOUNCE_MS = 2 * SECOND;
const POLL_MS = 10 * SECOND;
/** Every sale changes a product, so without a pause a large catalog would never stop syncing. */
const REST_PER_PRODUCT_MS = 20;
/** After this many failures a sync starts over, because its stored cursor may be the cause. */
const MAX_ATTEMPTS_TO_RESUME = 5;

const Change = z.object({ at: z.number() });

/** How far a sync has come. It is the job's payload. */
const Progress = z.object({
  importId: z.string(),
  startedAt: z.number(),
  batch: z.int(),
  after: z.string().nullable(),
  /** The hashes of the SKUs given out so far, joined with spaces. */
  taken: z.string(),
  renamed: z.int(),
  leftOut: z.int(),
  hasCosts: z.boolean().optional(),
});
type Progress = z.output<typeof Progress>;

const CatalogVariant = Variant.extend({
  price: z.string(),
  compareAtPrice: z.string().nullable(),
  barcode: z.string().nullable(),
  availableForSale: z.boolean(),
  inventoryQuantity: z.int().nullable(),
  inventoryPolicy: z.string(),
  inventoryItem: z.object({ tracked: z.boolean(), unitCost: Money.nullable() }),
  product: Variant.shape.product.extend({
    title: z.string(),
    vendor: z.string(),
    description: z.string(),
    onlineStoreUrl: z.string().nullable(),
    tags: z.array(z.string()),
  }),
});
type CatalogVariant = z.output<typeof CatalogVariant>;

const CATALOG_PAGE = {
  query: `query CatalogPage($after: String) {
    shop { currencyCode taxesIncluded }
    productVariants(
      first: ${PAGE_SIZE}, after: $after, query: "product_status:active published_status:published"
    ) {
      nodes {
        ...Variant
        price compareAtPrice barcode availableForSale inventoryQuantity inventoryPolicy
        inventoryItem { tracked unitCost { amount currencyCode } }
        product { title vendor description(truncateAt: 500) onlineStoreUrl tags }
      }
      pageInfo { hasNextPage endCursor }
    }
  } ${VARIANT_FRAGMENT}`,
  data: z.object({
    shop: Shop,
    productVariants: z.object({ nodes: z.array(CatalogVariant), pageInfo: PageInfo }),
  }),
};

interface CatalogSync {
  readonly handlers: JobHandlers;
  readonly recurring: readonly Job[];
  /** Notes that the shop's products have changed. */
  changed(): Promise<void>;
}

export function catalogSync(
  admin: Admin,
  settings: { readonly sync_every: number; readonly stale_after: number },
  { config, catalogStore, jobs, now, log }: PlatformServices,
): CatalogSync {
  if (config.catalog !== undefined) {
    // The file is the catalog. Jobs that an earlier configuration left are dropped.
    const drop = async (): Promise<undefined> => undefined;
    const handlers = { [SYNC_JOB]: drop, [SCHEDULE_JOB]: drop, [CHANGED_JOB]: drop };
    return { handlers, recurring: [], changed: drop };
  }

  const start = (): Promise<void> =>
    jobs.ensure({ id: SYNC_JOB, kind: SYNC_JOB, runAt: now(), payload: null });

  async function resume({ payload, attempts }: ClaimedJob): Promise<Progress> {
    const { data: saved } = Progress.safeParse(payload);
    // One that began later than now began while the clock ran ahead, and would never go stale.
    if (saved && saved.startedAt <= now() && attempts <= MAX_ATTEMPTS_TO_RESUME) return saved;
    return {
      importId: await catalogStore.begin(SOURCE),
      startedAt: now(),
      batch: 0,
      after: null,
      taken: "",
      renamed: 0,
      leftOut: 0,
    };
  }

  async function step(job: ClaimedJob, signal: AbortSignal): Promise<NextRun | undefined> {
    const from = await resume(job);
    const { importId, startedAt } = from;
    const { store } = config;
    const { products, progress, more } = await readBatch(admin, from, { store, signal });
    const staleAt = startedAt + settings.stale_after;
    if (now() >= staleAt) return afterTooLong();
    const staged = await catalogStore.stage(importId, from.batch, products);
    if (!staged.ok) return afterRefusal(staged);
    if (more) return { runAt: now() + STEP_GAP_MS, payload: progress };

    // The catalog's age counts from when its first page was read.
    const activated = await catalogStore.activate(importId, {
      now: startedAt,
      staleAt,
      limits: progress.hasCosts ? ["cost"] : [],
      notes: notesOf(progress),
    });
    if (!activated.ok) return afterRefusal(activated);
    const { products: count, added, changed, removed } = activated.value;
    log("info", "shopify_catalog_synced", { products: count, added, changed, removed });
    return undefined;
  }

  /** Starts over. Throwing would make the queue retry, which resumes the same outdated sync. */
  async function afterTooLong(): Promise<NextRun> {
    const cause = "The sync outlasted stale_after, and begins again. If this repeats, raise it.";
    log("warn", "shopify_sync_too_slow", { cause });
    await catalogStore.recordFailure({ at: now(), source: SOURCE, cause });
    return { runAt: now() + STEP_GAP_MS, payload: null };
  }

  function afterRefusal({ problem }: Refusal): NextRun {
    if (problem.code !== "import_conflict") throw new Error(problem.detail);
    return { runAt: now() + MINUTE, payload: null };
  }

  return {
    recurring: [{ id: SCHEDULE_JOB, kind: SCHEDULE_JOB, runAt: now(), payload: null }],
    changed() {
      const at = now();
      const runAt = at - (at % DEBOUNCE_MS) + DEBOUNCE_MS;
      return jobs.schedule({ id: CHANGED_JOB, kind: CHANGED_JOB, runAt, payload: { at } });
    },
    handlers: {
      [SYNC_JOB]: (job, signal) =>
        step(job, signal).catch(async (error: unknown) => {
          await catalogStore.recordFailure({ at: now(), source: SOURCE, cause: errorText(error) });
          throw error;
        }),
      async [SCHEDULE_JOB]() {
        await start();
        return { runAt: now() + settings.sync_every, payload: null };
      },
      // Repeats until a sync that began after the change has finished.
      async [CHANGED_JOB]({ payload }) {
        // Times from a clock that ran ahead say nothing of what came first.
        const { at } = Change.parse(payload);
        const changedAt = Math.min(at, now());
        const { last: newest } = await catalogStore.status();
        const last = newest && newest.at <= now() ? newest : undefined;
        if (last && last.at > changedAt) return undefined;
        const rested = last ? last.at + last.products * REST_PER_PRODUCT_MS : 0;
        if (now() < rested) return { runAt: rested, payload: { at: changedAt } };
        await start();
        return { runAt: now() + POLL_MS, payload: { at: changedAt } };
      },
    },
  };
}

/** Reads the next batch of the shop's variants. */
async function readBatch(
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
    const conflicts = disagreements(shop, store);
    if (conflicts.length > 0) throw new Error(conflicts.join(" "));
    for (const variant of productVariants.nodes) {
      const product = toProduct(variant, store.currency);
      const sku = product && claimSku(variant, taken);
      const own = variant.sku?.trim() || sku;
      const shopSku = own === sku ? undefined : Sku.safeParse(own).data;
      if (product && sku) products.push({ ...product, sku, shopSku });
      else progress.leftOut++;
      if (sku && sku !== own) progress.renamed++;
    }
    progress.after = productVariants.pageInfo.endCursor;
    more = productVariants.pageInfo.hasNextPage;
  }
  progress.hasCosts ||= products.some(({ cost }) => cost);
  if (taken.size > MAX_VARIANTS) {
    throw new Error(`The shop has more than ${MAX_VARIANTS} variants. Use a catalog file instead.`);
  }
  return { products, progress: { ...progress, taken: [...taken].join(" ") }, more };
}

function notesOf({ renamed, leftOut }: Progress): string[] {
  const counts = {
    "Variants named by handle and options, because their SKU is repeated or unusable": renamed,
    "Gift cards, bundles, subscriptions and variants with no price or an unusable cost, left out":
      leftOut,
  };
  return Object.entries(counts).flatMap(([what, count]) => (count ? [`${what}: ${count}`] : []));
}

/**
 * Shopify lets variants share a SKU, and the catalog does not. `taken` holds a short hash of each
 * name given so far, because it travels in the sync job from run to run.
 */
function claimSku(variant: Variant, taken: Set<string>): string | undefined {
  for (const sku of [variant.sku?.trim(), fallbackSku(variant), variant.id]) {
    if (!sku || sku.length > LIMITS.skuLength || /[\p{Cc}\p{Cs}]/u.test(sku)) continue;
    const hash = hashOf(sku).slice(0, 8);
    if (taken.has(hash)) continue;
    taken.add(hash);
    return sku;
  }
  return undefined;
}

/** Undefined for a variant that cannot be offered, or whose price or cost cannot be read. */
function toProduct(variant: CatalogVariant, currency: string): Omit<Product, "sku"> | undefined {
  const price = readAmount(variant.price, currency);
  if (!price || !canBeOffered(variant)) return undefined;
  const { product, inventoryItem, inventoryQuantity, barcode } = variant;
  const { unitCost, tracked } = inventoryItem;
  const cost = unitCost ? toMinorRoundedUp(unitCost) : 0;
  if (cost === undefined || (cost > 0 && unitCost?.currencyCode !== currency)) return undefined;
  // A compare-at price above the price is the regular one. Shops also leave zero or an old price there.
  const regular = Math.max(price, readAmount(variant.compareAtPrice ?? "0", currency) ?? 0);
  const limited = tracked && variant.inventoryPolicy === "DENY";
  const options = variant.selectedOptions.map(({ value }) => value);
  return {
    title: variantTitle(product.title, options),
    price: regular,
    sale: regular > price ? { price } : undefined,
    cost: cost || undefined,
    stock: limited ? Math.max(0, inventoryQuantity ?? 0) : undefined,
    available: variant.availableForSale,
    tags: product.tags,
    platformId: variant.id,
    url: product.onlineStoreUrl ?? undefined,
    gtin: barcode && /^(\d{8}|\d{12,14})$/.test(barcode) ? barcode : undefined,
    brand: product.vendor || undefined,
    description: product.description || undefined,
  };
}
