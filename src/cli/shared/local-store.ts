// Reads a store from its configuration and data folder, for `check` and `simulate`.

import { dirname, resolve } from "node:path";
import { keysFrom } from "../../adapters/platforms/common/hmac.js";
import type { Platform, PlatformServices } from "../../adapters/platforms/common/platform.js";
import {
  createPlatforms,
  DEFAULT_CHECKOUT,
  PLATFORMS,
} from "../../adapters/platforms/platforms.js";
import { requireNotMoved } from "../../adapters/storage/arrivals.js";
import { heldProducts } from "../../adapters/storage/catalog/held.js";
import { catalogStore } from "../../adapters/storage/catalog/store.js";
import { sqlChanges } from "../../adapters/storage/changes.js";
import { sqlJobs } from "../../adapters/storage/jobs.js";
import { sqlSales } from "../../adapters/storage/orders.js";
import { readKeys } from "../../adapters/storage/settings.js";
import { sqlTrials } from "../../adapters/storage/trials.js";
import type { Config } from "../../config/schema.js";
import type { Catalog, Product } from "../../core/catalog/catalog.js";
import type { CatalogStore } from "../../core/catalog/catalog-store.js";
import { everyProduct } from "../../core/catalog/every-product.js";
import { ownLimitsOver } from "../../core/catalog/own-limits.js";
import { type HeldChange, summaryOf } from "../../core/changes/changes.js";
import { withStoredEdits } from "../../core/changes/policy-guard.js";
import { createLearning, type LearningStatus } from "../../core/learning/learning.js";
import { keyedLottery } from "../../core/learning/trial.js";
import { delivers, extrasOf } from "../../core/negotiation/deal.js";
import type { Extras } from "../../core/pricing/types.js";
import { SetupError } from "../../lib/errors.js";
import { type Refusal, refuse } from "../../protocol/problems.js";
import { inspectStore } from "../../runtime/node/backups/inspect-store.js";
import { readConfiguredCatalog } from "../../runtime/node/catalog-file.js";
import { hasDatabase } from "../../runtime/node/database.js";
import { readConfigFile } from "../../runtime/node/input-file.js";
import { jsonLog } from "../../runtime/node/log.js";
import { loadOptionalPlatforms } from "../../runtime/node/optional.js";
import {
  otherRecordedStore,
  requireLatestStore,
  requireRecordedStore,
} from "../../runtime/node/store-record.js";
import { DEFAULT_DATA } from "./options.js";
import { readShopProducts } from "./shop-products.js";

export interface LocalStoreOptions {
  readonly config: string;
  readonly data: string;
  /** Does not ask the shop for its products. */
  readonly offline?: boolean;
}

export interface LocalStore {
  readonly config: Config;
  /** Absent until a gateway has started on this data folder. */
  readonly secret?: Uint8Array;
  /** From the catalog file, or else as last imported or synced, or else from the shop. */
  readonly products: readonly Product[];
  /** What the merchant should know about how the catalog was read. */
  readonly notes: readonly string[];
  readonly catalogStore: CatalogStore;
  /** None if they cannot be set up. That is not thrown, since prices need no credentials. */
  readonly platforms: readonly Platform[];
  deliverable(extras: Extras): boolean;
  learningStatus(): Promise<LearningStatus>;
}

/** A shop that syncs is not told to name a file, since that would end the sync. */
export function noProducts({ catalog, checkout = [] }: Config): string {
  const isSynced = PLATFORMS.some(
    ({ name, syncsCatalog }) => syncsCatalog && checkout.some(({ platform }) => platform === name),
  );
  return isSynced && !catalog
    ? "No products were read from the shop. That takes its credentials, and no --offline."
    : "There are no products yet: add `catalog: FILE`, or wait until the gateway in --data has synced or imported some.";
}

const refuseOrder = async (): Promise<Refusal> =>
  refuse("unavailable", "Only a running gateway takes orders.");
const NO_ORDERS = {
  record: refuseOrder,
  refund: refuseOrder,
  import: refuseOrder,
  currencyOf: async () => undefined,
};

/** Opens the store as `serve` would see it, but imports no catalog, and makes or migrates no database. */
export async function withLocalStore<T>(
  options: LocalStoreOptions,
  use: (store: LocalStore) => T | Promise<T>,
): Promise<T> {
  const written = await readConfigFile(options.config);
  const { currency } = written.store;
  const location = { file: options.config, config: written, data: options.data, env: process.env };
  const exists = hasDatabase(options.data);
  // A shop that names its folder in code has no reason to pass --data, and may still check its files.
  if (!exists && options.data !== DEFAULT_DATA) requireRecordedStore(location, undefined);
  const elsewhere = exists ? undefined : otherRecordedStore(options.config, undefined);
  return inspectStore(location, async (database) => {
    const changes = sqlChanges(database, heldProducts);
    const { config, edit } = await withStoredEdits(changes, written);
    await requireNotMoved(database);
    await requireLatestStore(location, database);
    const catalog = catalogStore(database, currency);
    const jobs = sqlJobs(database);
    const secret = (await readKeys(database))?.secret;
    const context = {
      config,
      secrets: process.env,
      fetch,
      now: Date.now,
      log: jsonLog,
      catalogStore: catalog,
      deriveKey: secret && keysFrom(secret),
      orders: NO_ORDERS,
      jobs,
    };
    const platforms = await platformsOf(context);
    const { products, notes } = await readProducts(options, config, catalog, platforms);
    const learning = createLearning({
      config,
      trials: sqlTrials(database),
      sales: sqlSales(database, currency),
      lottery: keyedLottery(secret ?? new Uint8Array()),
      now: Date.now,
    });
    return use({
      config,
      secret,
      learningStatus: learning.status,
      products: products.map(ownLimitsOver(config)),
      notes: [
        ...(elsewhere
          ? [
              `The store was not read: it last ran in ${elsewhere}. Name it with --data or DATABASE_URL.`,
            ]
          : []),
        ...(edit ? [editNote(edit)] : []),
        ...(await changes.latest()).flatMap(changeNotes),
        ...notes,
      ],
      catalogStore: catalog,
      platforms,
      deliverable: (extras) =>
        platforms.some(({ checkout }) => delivers(checkout, extrasOf(extras))),
    });
  });
}

function changeNotes(change: HeldChange): string[] {
  const { status, source, isEdit } = change;
  if (status === "held")
    return [`A change from ${source} is held. ${summaryOf(change)} See \`agent-offers changes\`.`];
  if (status === "confirmed" || isEdit) return [];
  return [
    `A change from ${source} was discarded, and is not in force. ${summaryOf(change)} Until you correct it there, the limits shown may not be those in force.`,
  ];
}

function editNote({ version, isReplaced }: { version: number; isReplaced: boolean }): string {
  return isReplaced
    ? `The file's policy is shown. It will be held, because version ${version} was edited in the console or through the API.`
    : `Version ${version} of the policy is shown. It was edited in the console or through the API, and is in force in place of the file's.`;
}

async function platformsOf(context: PlatformServices): Promise<Platform[]> {
  const { config } = context;
  try {
    const optional = await loadOptionalPlatforms(config);
    return createPlatforms(config.checkout ?? DEFAULT_CHECKOUT, context, optional);
  } catch (error) {
    if (error instanceof SetupError) return [];
    throw error;
  }
}

async function readProducts(
  options: LocalStoreOptions,
  config: Config,
  catalog: Catalog & CatalogStore,
  platforms: readonly Platform[],
): Promise<Pick<LocalStore, "products" | "notes">> {
  const isStored = (await catalog.status()).last !== undefined;
  if (config.catalog)
    return readConfiguredCatalog(config, dirname(resolve(options.config)), isStored);
  const source = platforms.find(({ catalogSource }) => catalogSource)?.catalogSource;
  if (source && !isStored && !options.offline) return readShopProducts(source);
  return { products: await allProducts(catalog), notes: [] };
}

async function allProducts(catalog: Catalog): Promise<Product[]> {
  const products: Product[] = [];
  for await (const product of everyProduct(catalog)) products.push(product);
  return products;
}
