import { dirname, resolve } from "node:path";
import type { Catalog } from "../../catalog/catalog.js";
import type { Secrets } from "../../checkout/platform.js";
import { checkConfig } from "../../config/parse.js";
import type { Config, ConfigInput } from "../../config/schema.js";
import { createGateway, type Gateway } from "../../gateway.js";
import type { Log } from "../../log.js";
import type { Checkout } from "../../negotiation/checkout.js";
import { catalogStore } from "../../storage/catalog/store.js";
import { importCatalogFile } from "./catalog-file.js";
import { readConfigFile } from "./config-file.js";
import { openData } from "./data.js";
import { nodeFetchPublic } from "./fetch-public.js";
import { startJobTimer } from "./job-timer.js";
import { jsonLog } from "./log.js";
import { loadOptionalPlatforms } from "./optional.js";

export interface NodeOptions {
  /** The path of the configuration file, or the same settings as an object. */
  readonly config: string | ConfigInput;
  /** The folder for the database. */
  readonly data: string;
  /** The shop's own product lookup, instead of a catalog file. */
  readonly catalog?: Catalog;
  /** The shop's own checkouts. They come before those in the configuration. */
  readonly checkouts?: readonly Checkout[];
  /** Where secrets are read from. Defaults to `process.env`. */
  readonly env?: Secrets;
  /** Defaults to JSON lines on standard error. */
  readonly log?: Log;
}

export interface NodeGateway {
  readonly gateway: Gateway;
  close(): Promise<void>;
}

/** A running gateway on Node: its files loaded and watched, its database open, its jobs on a timer. */
export async function openGateway(options: NodeOptions): Promise<NodeGateway> {
  const { catalog, checkouts, env: secrets = process.env, log = jsonLog } = options;
  const source = options.config;
  const baseDir = typeof source === "string" ? dirname(resolve(source)) : process.cwd();
  const config = typeof source === "string" ? await readConfigFile(source) : checkConfig(source);
  const platforms = { ...(await loadOptionalPlatforms(config)) };
  const database = await openData(options.data);

  async function loadCatalog(next: Config): Promise<void> {
    if (catalog || !next.catalog) return;
    const store = catalogStore(database, next.store.currency);
    const {
      notes = [],
      at,
      ...summary
    } = await importCatalogFile({ config: next, baseDir, store, now: Date.now });
    log("info", "catalog_imported", summary);
    for (const note of notes) log("warn", "catalog_note", { note });
  }

  try {
    const gateway = await createGateway({
      config,
      database,
      secrets,
      catalog,
      checkouts,
      platforms,
      log,
      fetchPublic: nodeFetchPublic(),
    });
    await loadCatalog(config);
    const timer = startJobTimer(gateway, log);
    return {
      gateway,
      async close() {
        await timer.stop();
        await database.close();
      },
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}
