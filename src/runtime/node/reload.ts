// Loads the configuration and catalog files, and loads them again when they change.

import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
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

/** An import logs its progress after every so many products. */
const PROGRESS_EVERY = 20_000;

const POLL_MS = 250;
/** A changed file is loaded once it has stayed the same for so many polls. */
const QUIET_POLLS = 3;
/** Wait longer for a file that has gone or shrunk, because it is more likely to be half written. */
const QUIET_POLLS_IF_SHRUNK = 20;
const SHRUNK_BELOW = 0.9;

interface ReloadOptions {
  readonly source: string | ConfigInput;
  readonly gateway: Gateway;
  readonly database: Database;
  /** The gateway's own object, which gains a platform when a new configuration names one. */
  readonly platforms: OptionalPlatforms;
  readonly hasOwnCatalog: boolean;
  readonly log: Log;
}

type Snapshot = ReadonlyMap<string, { readonly stamp: string; readonly size: number }>;

export async function readSource(source: string | ConfigInput): Promise<Config> {
  return typeof source === "string" ? readConfigFile(source) : checkConfig(source);
}

/** Loads the catalog, and then watches the files. A bad edit is logged, and changes nothing. */
export async function loadAndWatch(options: ReloadOptions): Promise<{ stop(): Promise<void> }> {
  const { source, gateway, database, platforms, hasOwnCatalog, log } = options;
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
    // One instance at a time, because a new import cancels one that is unfinished.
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

  /** The configuration was read before the database opened, so an edit since then has gone unseen. */
  async function catchUp(): Promise<void> {
    if (files.length > 0 && !isDeepStrictEqual(await readSource(source), inForce()))
      await loadConfig();
  }

  // Each fails by itself, so that a broken catalog does not hold back a stricter policy, or the reverse.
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

/**
 * Calls `onChange`, never twice at once, when the files have changed and then settled. `onChange`
 * must report its own errors. Polling, unlike `fs.watch`, follows a path through renames and swapped
 * symbolic links, and works on mounted volumes.
 */
export function watchFiles(
  paths: () => string[],
  onChange: () => Promise<void>,
  pollMs = POLL_MS,
): { close(): void } {
  let closed = false;

  async function run(): Promise<void> {
    let loaded = await snapshot(paths());
    let previous = loaded;
    let quiet = 0;
    while (!closed) {
      await sleep(pollMs, undefined, { ref: false });
      const current = await snapshot(paths());
      quiet = isSame(current, previous) ? quiet + 1 : 0;
      previous = current;
      if (closed || isSame(current, loaded)) continue;
      if (quiet < (hasShrunk(current, loaded) ? QUIET_POLLS_IF_SHRUNK : QUIET_POLLS)) continue;
      loaded = current;
      await onChange().catch(() => undefined);
    }
  }

  void run();
  return {
    close() {
      closed = true;
    },
  };
}

async function snapshot(paths: readonly string[]): Promise<Snapshot> {
  const entries = paths.map(async (path) => {
    const file = await stat(path).catch(() => undefined);
    const stamp = file ? `${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}` : "missing";
    return [path, { stamp, size: file?.size ?? 0 }] as const;
  });
  return new Map(await Promise.all(entries));
}

function isSame(a: Snapshot, b: Snapshot): boolean {
  return a.size === b.size && [...a].every(([path, { stamp }]) => b.get(path)?.stamp === stamp);
}

function hasShrunk(current: Snapshot, loaded: Snapshot): boolean {
  return [...current].some(
    ([path, { size }]) => size < (loaded.get(path)?.size ?? 0) * SHRUNK_BELOW,
  );
}
