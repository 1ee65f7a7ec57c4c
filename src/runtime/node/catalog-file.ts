import { readFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { parse } from "csv-parse/sync";
import type { Product } from "../../catalog/catalog.js";
import type { CatalogStore, ImportSummary } from "../../catalog/catalog-store.js";
import { importProducts } from "../../catalog/import.js";
import { SetupError } from "../../config/parse.js";
import type { Config } from "../../config/schema.js";
import { errorText } from "../../log.js";
import { parseMoney } from "../../protocol/money.js";
import type { Clock } from "../../protocol/time.js";

export interface FileImport {
  readonly config: Config;
  readonly baseDir: string;
  readonly store: CatalogStore;
  readonly now: Clock;
  onProgress?(products: number): void;
}

/** The catalog's file, then its file of costs if it has one. */
export function catalogPaths({ catalog }: Config, baseDir: string): string[] {
  return [catalog?.file, catalog?.costs].flatMap((path) => (path ? [resolve(baseDir, path)] : []));
}

export async function readCatalogProducts(config: Config, baseDir: string): Promise<Product[]> {
  const [path] = catalogPaths(config, baseDir);
  if (!path) throw new SetupError("The configuration names no catalog. Add `catalog: FILE`.");
  const rows = parse<Record<string, string>>(await readFile(path), { columns: true, bom: true });
  return rows.map((row, index) => {
    const amount = (name: string): number => {
      const parsed = parseMoney(row[name] ?? "", config.store.currency);
      if ("amount" in parsed) return parsed.amount;
      throw new SetupError(`${path}: row ${index + 2}: ${name} ${parsed.fault}`);
    };
    return {
      sku: row.sku ?? "",
      title: row.title ?? "",
      price: amount("price"),
      cost: row.cost ? amount("cost") : undefined,
      floor: row.floor ? amount("floor") : undefined,
      stock: row.stock ? Number(row.stock) : undefined,
      tags: row.tags ? row.tags.split(/\s*[,;|]\s*/) : undefined,
      gtin: row.gtin || undefined,
      mpn: row.mpn || undefined,
      brand: row.brand || undefined,
      url: row.url || undefined,
      description: row.description || undefined,
    };
  });
}

/** If it fails, the old catalog keeps serving and the store's status says why. */
export async function importCatalogFile(options: FileImport): Promise<ImportSummary> {
  const { config, baseDir, store, now, onProgress } = options;
  const source = basename(config.catalog?.file ?? "");
  try {
    const products = await readCatalogProducts(config, baseDir);
    const result = await importProducts(store, { source, products, now, onProgress });
    if (!result.ok) throw new SetupError(`${source}: ${result.problem.detail}`);
    return result.value;
  } catch (error) {
    await store.recordFailure({ at: now(), source, cause: errorText(error) });
    throw error instanceof SetupError ? error : new SetupError(`${source}: ${errorText(error)}`);
  }
}
