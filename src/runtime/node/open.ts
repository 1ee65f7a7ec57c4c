import { hasCatalogSource } from "../../adapters/platforms/platforms.js";
import { createGateway, type Gateway } from "../../gateway.js";
import { SetupError } from "../../lib/errors.js";
import { merchantToken, TOKEN_VARIABLE } from "../../server/merchant/auth.js";
import { openDatabase } from "./database.js";
import { nodeFetchPublic } from "./fetch-public.js";
import { startJobTimer } from "./job-timer.js";
import { jsonLog } from "./log.js";
import { loadOptionalPlatforms } from "./optional.js";
import type { NodeOptions } from "./options.js";
import { loadAndWatch, readSource } from "./reload.js";

export interface NodeGateway {
  readonly gateway: Gateway;
  close(): Promise<void>;
}

/** A running gateway on Node: its database open, its files loaded and watched, its jobs on a timer. */
export async function openGateway(options: NodeOptions): Promise<NodeGateway> {
  const { config: source, catalog, checkouts, env: secrets = process.env, log = jsonLog } = options;
  const config = await readSource(source);
  const platforms = { ...(await loadOptionalPlatforms(config)) };
  const database = await openDatabase(options.data, secrets);
  try {
    const fetchPublic = nodeFetchPublic();
    const gateway = await createGateway({
      config,
      database,
      secrets,
      catalog,
      checkouts,
      platforms,
      fetchPublic,
      log,
    });
    if (!catalog)
      await requireProducts(gateway, typeof source === "string" ? source : "configuration");
    const files = await loadAndWatch({
      source,
      gateway,
      database,
      platforms,
      hasOwnCatalog: Boolean(catalog),
      log,
    });
    const timer = startJobTimer(gateway, log);
    return {
      gateway,
      async close() {
        await Promise.all([files.stop(), timer.stop()]);
        await database.close();
      },
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function requireProducts(gateway: Gateway, file: string): Promise<void> {
  const { config, secrets, catalogStore } = gateway.current();
  const token = merchantToken(secrets);
  const { catalog, checkout = [] } = config;
  if (catalog || token || hasCatalogSource(checkout)) return;
  if ((await catalogStore.status()).last) return;
  throw new SetupError(
    `${file}:1: catalog is required: the path of a product file. ` +
      `Or set ${TOKEN_VARIABLE}, and load one with \`agent-offers import\`.`,
  );
}
