import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { OptionalPlatforms } from "../../adapters/platforms/platforms.js";
import { catalogStore } from "../../adapters/storage/catalog/store.js";
import type { Database } from "../../adapters/storage/database.js";
import type { Config } from "../../config/schema.js";
import type { ImportSummary } from "../../core/catalog/catalog-store.js";
import type { Gateway } from "../../gateway.js";
import { errorText } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { type ConfigInput, checkConfig } from "../config.js";
import { catalogPaths, importCatalogFile } from "./catalog-file.js";
import { readConfigFile } from "./input-file.js";
import { loadOptionalPlatforms } from "./optional.js";
import { watchFiles } from "./watch.js";

const PROGRESS_EVERY = 20_000;

export async function readSource(source: string | ConfigInput): Promise<Config> {
  return typeof source === "string" ? readConfigFile(source) : checkConfig(source);
}

interface Following {
  readonly source: string | ConfigInput;
  readonly gateway: Gateway;
  readonly database: Database;
  /** The gateway's own object, which gains a platform when a new configuration names one. */
  readonly platforms: OptionalPlatforms;
  readonly hasOwnCatalog: boolean;
  readonly log: Log;
}

/** Loads the catalog, and from then on follows the files. A bad edit is logged, and changes nothing. */
export async function followFiles(following: Following): Promise<{ stop(): Promise<void> }> {
  const { source, gateway, database, platforms, hasOwnCatalog, log } = following;
  const files = typeof source === "string" ? [resolve(source)] : [];
  const baseDir = files[0] ? dirname(files[0]) : process.cwd();
  const inForce = (): Config => gateway.current().config;

  async function loadCatalog(config: Config): Promise<void> {
    if (hasOwnCatalog || !config.catalog) return;
    const store = catalogStore(database, config.store.currency);
    const onProgress = (products: number): void => {
      if (products % PROGRESS_EVERY === 0) log("info", "catalog_importing", { products });
    };
    const load = (): Promise<ImportSummary> =>
      importCatalogFile({ config, baseDir, store, now: Date.now, onProgress });
    // Instances take turns, because an import that begins ends any that is unfinished.
    const { notes = [], at, limits, ...counts } = await (database.exclusively?.(load) ?? load());
    log("info", "catalog_imported", counts);
    for (const note of notes) log("warn", "catalog_note", { note });
  }

  async function loadConfig(): Promise<void> {
    const config = await readSource(source);
    Object.assign(platforms, await loadOptionalPlatforms(config));
    // Old prices mean nothing in a new currency, so that change waits for its catalog.
    if (config.store.currency !== inForce().store.currency) await loadCatalog(config);
    await gateway.reconfigure(config);
    log("info", "configuration_loaded");
  }

  function refuseConfig(error: unknown): void {
    log("error", "configuration_refused", { cause: errorText(error) });
  }

  /** The configuration was read before the database opened, when nothing watched it yet. */
  async function catchUp(): Promise<void> {
    if (files.length > 0 && !isDeepStrictEqual(await readSource(source), inForce()))
      await loadConfig();
  }

  // Each by itself, so that a broken catalog does not hold back a tighter policy, nor the reverse.
  async function reload(): Promise<void> {
    await loadConfig().catch(refuseConfig);
    await loadCatalog(inForce()).catch((error) =>
      log("error", "catalog_refused", { cause: errorText(error) }),
    );
  }

  let loading = Promise.resolve();
  const watcher = watchFiles(
    () => [...files, ...(hasOwnCatalog ? [] : catalogPaths(inForce(), baseDir))],
    () => {
      loading = loading.then(reload, () => {});
      return loading;
    },
  );
  try {
    loading = catchUp()
      .catch(refuseConfig)
      .then(() => loadCatalog(inForce()));
    await loading;
  } catch (error) {
    watcher.close();
    throw error;
  }
  return {
    stop() {
      watcher.close();
      return loading;
    },
  };
}
