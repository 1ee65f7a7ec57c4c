// Loads the configuration and catalog files, and loads them again when they change.

import { basename, dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { OptionalPlatforms } from "../../adapters/platforms/platforms.js";
import type { Database } from "../../adapters/storage/database.js";
import { currenciesOfStore } from "../../config/currencies.js";
import type { Config } from "../../config/schema.js";
import type { ImportSummary } from "../../core/catalog/catalog-store.js";
import type { Gateway } from "../../gateway.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { type ConfigInput, checkConfig } from "../config.js";
import { catalogPaths, importCatalogFile } from "./catalog-file.js";
import { readConfigFile } from "./input-file.js";
import { loadOptionalPlatforms } from "./optional.js";
import { POLL_MS, watchFiles } from "./watch-files.js";

/** An import logs its progress after every so many products. */
const PROGRESS_EVERY = 20_000;

/** The wait before files that could not be stored are tried again. It doubles each time. */
const RETRY_MS = { first: 1000, longest: 10_000 };

interface ReloadOptions {
  readonly source: string | ConfigInput;
  readonly gateway: Gateway;
  readonly database: Database;
  /** The gateway's own object, which gains a platform when a new configuration names one. */
  readonly platforms: OptionalPlatforms;
  readonly hasOwnCatalog: boolean;
  readonly log: Log;
}

export async function readSource(source: string | ConfigInput): Promise<Config> {
  return typeof source === "string" ? readConfigFile(source) : checkConfig(source);
}

/**
 * Loads the catalog, and then watches the files. A bad edit changes nothing, and the merchant is told.
 * One that could not be stored is tried again. Throws only if the store has never had a catalog.
 */
export async function loadAndWatch(options: ReloadOptions): Promise<{ stop(): Promise<void> }> {
  const { source, gateway, database, platforms, hasOwnCatalog, log } = options;
  const files = typeof source === "string" ? [resolve(source)] : [];
  const baseDir = files[0] ? dirname(files[0]) : process.cwd();
  const inForce = (): Config => gateway.current().config;

  let writtenCurrency = inForce().store.currency;

  async function loadCatalog(config: Config): Promise<void> {
    if (hasOwnCatalog || !config.catalog) return;
    const store = gateway.current().catalogStore;
    // While a change of currency is held, the file's prices may be in either.
    if (writtenCurrency !== config.store.currency) {
      const cause = `The catalog is not read while store.currency says ${writtenCurrency} and ${config.store.currency} is in force.`;
      await store.recordFailure({ at: Date.now(), source: basename(config.catalog.file), cause });
      throw new SetupError(cause);
    }
    const onProgress = (products: number): void => {
      if (products % PROGRESS_EVERY === 0) log("info", "catalog_importing", { products });
    };
    const load = (): Promise<ImportSummary> =>
      importCatalogFile({ config, baseDir, store, now: Date.now, onProgress });
    // One instance at a time, because a new import cancels one that is unfinished.
    const {
      notes = [],
      at,
      limits,
      held,
      ...counts
    } = await (database.exclusively?.(load) ?? load());
    log("info", "catalog_imported", counts);
    for (const note of notes) log("warn", "catalog_note", { note });
  }

  async function loadConfig(): Promise<void> {
    const config = await readSource(source);
    Object.assign(platforms, await loadOptionalPlatforms(config));
    writtenCurrency = config.store.currency;
    await gateway.reconfigure(config);
  }

  /** The configuration by which the catalog was last read. */
  let catalogRead = inForce();

  /** Returns the faults. Each file fails by itself, so that one does not hold back the other. */
  async function reload(): Promise<{ config?: unknown; catalog?: unknown }> {
    const config = await loadConfig()
      .catch(async (error: unknown) => {
        log("error", "configuration_refused", { cause: errorText(error) });
        await gateway.refuseConfig(errorText(error));
        return error;
      })
      .catch((error: unknown) => error);
    catalogRead = inForce();
    const catalog = await loadCatalog(catalogRead).catch((error: unknown) => {
      log("error", "catalog_refused", { cause: errorText(error) });
      return error;
    });
    return { config, catalog };
  }

  let isStopped = false;
  let retry: NodeJS.Timeout | undefined;
  let loading: ReturnType<typeof reload> = Promise.resolve({});

  function reloadSoon(wait = RETRY_MS.first): ReturnType<typeof reload> {
    loading = loading.then(async () => {
      clearTimeout(retry);
      if (isStopped) return {};
      const faults = await reload();
      if (Object.values(faults).some(mayPass))
        retry = setTimeout(reloadSoon, wait, Math.min(2 * wait, RETRY_MS.longest)).unref();
      return faults;
    });
    return loading;
  }

  const watcher = watchFiles(
    () => [...files, ...(hasOwnCatalog ? [] : catalogPaths(inForce(), baseDir))],
    () => reloadSoon(),
  );
  // Confirming a held edit touches no file, but may change how the catalog is read.
  const follower = setInterval(() => {
    if (isDeepStrictEqual(readingOf(inForce()), readingOf(catalogRead))) return;
    catalogRead = inForce();
    void reloadSoon();
  }, POLL_MS).unref();
  async function stop(): Promise<void> {
    isStopped = true;
    clearInterval(follower);
    watcher.close();
    await loading;
  }

  // This reads the configuration again too, since an edit made while the database opened went unseen.
  const faults = await reloadSoon();
  if (faults.catalog && !(await gateway.current().changes.hasHadCatalog())) {
    await stop();
    throw faults.catalog;
  }
  return { stop };
}

/** The settings that decide what the catalog's files say. */
function readingOf({ catalog, store }: Config): unknown {
  return [catalog, currenciesOfStore(store), store.prices_include_tax];
}

/** Whether the database, and not the file, was at fault. */
function mayPass(fault: unknown): boolean {
  return fault !== undefined && (!(fault instanceof SetupError) || fault.cause !== undefined);
}
