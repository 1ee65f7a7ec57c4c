// Imports the catalog and costs files that the configuration names.

import { basename, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Inspection,
  inspect,
  type NamedBytes,
  type ParsedCatalog,
  readCatalog,
} from "../../adapters/catalog-files/read.js";
import type { ReadOptions } from "../../adapters/catalog-files/reader/products.js";
import { refuseTruncation } from "../../adapters/catalog-files/truncation.js";
import type { CatalogSettings, Config } from "../../config/schema.js";
import { FILE_LIMITS } from "../../core/catalog/catalog.js";
import {
  type CatalogStore,
  type ImportSummary,
  importProducts,
} from "../../core/catalog/catalog-store.js";
import { requireTaxBasis } from "../../core/pricing/unknown-tax.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Clock } from "../../lib/time.js";
import { sleep } from "../../lib/timeout.js";
import { readInput } from "./input-file.js";

const OTHER_IMPORT_WAIT_MS = 60_000;
const OTHER_IMPORT_POLL_MS = 200;

export interface FileImport {
  readonly config: Config;
  /** What the configuration's paths are relative to. */
  readonly baseDir: string;
  readonly store: CatalogStore;
  readonly now: Clock;
  /** Told how many products have been stored so far. */
  onProgress?(products: number): void;
}

/** The catalog's file, then its file of costs if it has one. */
export function catalogPaths({ catalog }: Config, baseDir: string): string[] {
  return [catalog?.file, catalog?.costs].flatMap((path) => (path ? [resolve(baseDir, path)] : []));
}

export async function readCatalogFiles(
  settings: CatalogSettings | undefined,
  store: Pick<ReadOptions, "currency" | "otherCurrencies" | "pricesIncludeTax" | "isReplacement">,
  baseDir: string,
): Promise<ParsedCatalog> {
  if (!settings) throw new SetupError("The configuration names no catalog. Add `catalog: FILE`.");
  const file = await load(resolve(baseDir, settings.file));
  const costs = settings.costs ? await load(resolve(baseDir, settings.costs)) : undefined;
  return readCatalog(file, { ...settings, ...store }, costs);
}

/** Reads the configuration's own files, for its own store. */
export function readConfiguredCatalog(
  { catalog, store }: Config,
  baseDir: string,
  isReplacement: boolean,
): Promise<ParsedCatalog> {
  const { currency, prices_include_tax: pricesIncludeTax = false } = store;
  const otherCurrencies = Object.keys(store.currencies ?? {});
  const basis = { currency, otherCurrencies, pricesIncludeTax, isReplacement };
  return readCatalogFiles(catalog, basis, baseDir);
}

export async function inspectCatalog(path: string): Promise<Inspection> {
  return inspect(await load(path));
}

/**
 * If it fails, the old catalog keeps serving and the store's status says why. The SetupError has a
 * `cause` if the fault was not the file's, and so may pass.
 */
export async function importCatalogFile(options: FileImport): Promise<ImportSummary> {
  const { config, baseDir, store, now, onProgress } = options;
  const source = basename(config.catalog?.file ?? "");
  try {
    const { last } = await store.status();
    const reading = await readConfiguredCatalog(config, baseDir, last !== undefined);
    requireTaxBasis(config.store, reading.products, source);
    await refuseTruncation(reading.unterminated, reading.products, store, config.store.currency);
    const result = await importProducts(store, { ...reading, source, now, onProgress });
    if (result.ok) return result.value;
    const { code, detail } = result.problem;
    if (code !== "import_conflict") throw new SetupError(`${source}: ${detail}`);
    const other = await nextImport(store, last);
    if (other) return other;
    throw new Error(detail);
  } catch (cause) {
    const error =
      cause instanceof SetupError
        ? cause
        : new SetupError(`${source}: could not be imported: ${errorText(cause)}`, { cause });
    // If the database is what failed, this fails too, and the first error is the one to report.
    await store.recordFailure({ at: now(), source, cause: error.message }).catch(() => undefined);
    throw error;
  }
}

/** Waits for another instance's import. Of several on one database, the last to begin wins. */
async function nextImport(
  store: CatalogStore,
  before?: ImportSummary,
): Promise<ImportSummary | undefined> {
  for (let waited = 0; waited < OTHER_IMPORT_WAIT_MS; waited += OTHER_IMPORT_POLL_MS) {
    const { last } = await store.status();
    if (last && !isDeepStrictEqual(last, before)) return last;
    await sleep(OTHER_IMPORT_POLL_MS);
  }
  return undefined;
}

async function load(path: string): Promise<NamedBytes> {
  return { name: basename(path), bytes: await readInput(path, FILE_LIMITS.bytes) };
}
