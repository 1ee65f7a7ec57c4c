import { basename } from "node:path";
import { hasCatalogSource } from "../../adapters/platforms/platforms.js";
import { sharedLimiters } from "../../adapters/storage/postgres/rate-limits.js";
import type { Services } from "../../core/negotiation/services.js";
import { createGateway, type Gateway, type GatewayOptions } from "../../gateway.js";
import { SetupError } from "../../lib/errors.js";
import { merchantToken, TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { requireWritable } from "./database.js";
import { askNameServers } from "./dns.js";
import { nodeFetchPublic } from "./fetch-public.js";
import { startJobTimer } from "./job-timer.js";
import { jsonLog } from "./log.js";
import { loadOptionalPlatforms, loadSdk } from "./optional.js";
import type { NodeOptions } from "./options.js";
import { loadAndWatch, readSource } from "./reload.js";
import { smtpMailer } from "./smtp.js";
import { claimLatestCopy, openRecordedStore, recordStore } from "./store-record.js";

export interface NodeGateway {
  readonly gateway: Gateway;
  close(): Promise<void>;
}

/** Starts a gateway on Node: opens its database, loads and watches its files, and runs its jobs. */
export async function openGateway(
  options: NodeOptions & Pick<GatewayOptions, "isStandalone" | "host">,
): Promise<NodeGateway> {
  const { config: source, catalog, checkouts, env: secrets = process.env, log = jsonLog } = options;
  const config = await readSource(source);
  const platforms = { ...(await loadOptionalPlatforms(config)) };
  const file = typeof source === "string" ? source : undefined;
  const location = { file, config, data: options.data, env: secrets };
  requireWritable(options.data, secrets);
  const database = await openRecordedStore(location);
  try {
    await claimLatestCopy(location, database, log);
    const fetchPublic = nodeFetchPublic({ lookup: askNameServers });
    const gateway = await createGateway({
      config,
      source: typeof source === "string" ? basename(source) : undefined,
      database,
      secrets,
      catalog,
      checkouts,
      platforms,
      loadSdk,
      isStandalone: options.isStandalone,
      host: options.host,
      fetchPublic,
      smtp: smtpMailer,
      log,
      createLimiter: database.isShared ? sharedLimiters(database, log) : undefined,
    });
    if (!catalog) await requireProducts(gateway.current(), file ?? "configuration");
    const files = await loadAndWatch({
      source,
      gateway,
      database,
      platforms,
      hasOwnCatalog: Boolean(catalog),
      log,
    });
    await recordStore(location, database, log);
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
    // A database's own error, as on a first start with no room, has a code and needs no stack.
    if (error instanceof SetupError || !(error instanceof Error && "code" in error)) throw error;
    throw new SetupError(`The gateway could not start: ${error.message}`, { cause: error });
  }
}

/** Refuses to start a store that has no products and no way to get any. */
export async function requireProducts(
  { config, secrets, catalogStore }: Pick<Services, "config" | "secrets" | "catalogStore">,
  file: string,
): Promise<void> {
  if (config.catalog || merchantToken(secrets) || hasCatalogSource(config.checkout ?? [])) return;
  if ((await catalogStore.status()).last) return;
  throw new SetupError(
    `${file}:1: catalog is required: the path of a product file. ` +
      `Or set ${TOKEN_VARIABLE}, and load one with \`agent-offers import\`.`,
  );
}
