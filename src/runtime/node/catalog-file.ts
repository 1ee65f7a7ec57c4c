import { basename, resolve } from "node:path";
import type { Catalog, Product } from "../../catalog/catalog.js";
import type { CatalogStore, ImportSummary } from "../../catalog/catalog-store.js";
import {
  type Inspection,
  inspect,
  type NamedBytes,
  type Reading,
  readCatalog,
} from "../../catalog/formats/read.js";
import { quoted } from "../../catalog/formats/report.js";
import { importProducts } from "../../catalog/import.js";
import { FILE_LIMITS } from "../../catalog/limits.js";
import type { CatalogSettings } from "../../config/catalog.js";
import { SetupError } from "../../config/parse.js";
import type { Config } from "../../config/schema.js";
import { errorText } from "../../log.js";
import { formatMoney } from "../../protocol/money.js";
import type { Clock } from "../../protocol/time.js";
import { readInput } from "./read-input.js";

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
  currency: string,
  baseDir: string,
): Promise<Reading> {
  if (!settings) throw new SetupError("The configuration names no catalog. Add `catalog: FILE`.");
  const file = await load(resolve(baseDir, settings.file));
  const costs = settings.costs ? await load(resolve(baseDir, settings.costs)) : undefined;
  return readCatalog(file, { ...settings, currency }, costs);
}

export async function readCatalogProducts(config: Config, baseDir: string): Promise<Product[]> {
  return (await readCatalogFiles(config.catalog, config.store.currency, baseDir)).products;
}

export async function inspectCatalog(path: string): Promise<Inspection> {
  return inspect(await load(path));
}

/** If it fails, the old catalog keeps serving and the store's status says why. */
export async function importCatalogFile(options: FileImport): Promise<ImportSummary> {
  const { config, baseDir, store, now, onProgress } = options;
  const source = basename(config.catalog?.file ?? "");
  try {
    const reading = await readCatalogFiles(config.catalog, config.store.currency, baseDir);
    await refuseCutAmounts(reading, store, config.store.currency);
    const result = await importProducts(store, { ...reading, source, now, onProgress });
    if (!result.ok) throw new SetupError(`${source}: ${result.problem.detail}`);
    return result.value;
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

async function load(path: string): Promise<NamedBytes> {
  return { name: basename(path), bytes: await readInput(path, FILE_LIMITS.bytes) };
}

/** A file that breaks off in its last column is still valid CSV, with 12 in place of 129.00. */
async function refuseCutAmounts(
  { products, openEnds }: Reading,
  serving: Catalog,
  currency: string,
): Promise<void> {
  const digits = (amount = 0): string =>
    amount === 0 ? "" : formatMoney(amount, currency).replace(/\.0+$|(?<=\.\d+)0+$/, "");
  for (const { file, sku } of openEnds) {
    const [before] = await serving.get([sku]);
    const after = products.findLast((product) => product.sku === sku);
    const cut = (["price", "cost", "floor"] as const).find((field) => {
      const [was, is] = [digits(before?.[field]), digits(after?.[field])];
      return after && was !== is && was.startsWith(is);
    });
    if (!cut) continue;
    throw new SetupError(
      `${file}: looks cut short in the ${cut} of ${quoted(sku)}, its last row. ` +
        "If the file is complete, end it with a line break.",
    );
  }
}
