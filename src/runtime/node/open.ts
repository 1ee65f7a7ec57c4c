import { basename } from "node:path";
import { hasCatalogSource } from "../../adapters/platforms/platforms.js";
import { sharedLimiters } from "../../adapters/storage/postgres/rate-limits.js";
import type { Services } from "../../core/negotiation/services.js";
import { createGateway, type Gateway, type GatewayOptions } from "../../gateway.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { merchantToken, TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { requireWritable } from "./database.js";
import { askNameServers } from "./dns.js";
import { nodeFetchPublic } from "./fetch-public.js";
import { jsonLog } from "./log.js";
import { loadOptionalPlatforms, loadSdk } from "./optional.js";
import type { NodeOptions } from "./options.js";
import { loadAndWatch, readSource } from "./reload.js";
import { smtpMailer } from "./smtp.js";
import { claimLatestCopy, openRecordedStore, recordStore } from "./store-record.js";

/** How often the job timer looks for due jobs, and how long it waits after a failure. */
const JOB_WAIT_MS = { idle: 250, failed: 5000 };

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

/** Runs the gateway's jobs until it is stopped. It never keeps the process alive by itself. */
export function startJobTimer(gateway: Gateway, log: Log): { stop(): Promise<void> } {
  const running = new Set<Promise<void>>();
  let isStopped = false;
  let timer: NodeJS.Timeout | undefined;

  function track(work: Promise<unknown>, waitAfter: number): void {
    const tracked = work
      .then(
        () => schedule(waitAfter),
        (error) => {
          log("error", "jobs_unavailable", { cause: errorText(error) });
          schedule(JOB_WAIT_MS.failed);
        },
      )
      .finally(() => running.delete(tracked));
    running.add(tracked);
  }

  /** The timer goes on while batches run, and each one that ends brings it forward. */
  async function tick(): Promise<void> {
    for (const { done } of await gateway.startJobs()) track(done, 0);
  }

  function schedule(wait: number): void {
    // The idle wait must not put off a run that a finished batch has asked for.
    if (isStopped || (timer && wait === JOB_WAIT_MS.idle)) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      track(tick(), JOB_WAIT_MS.idle);
    }, wait).unref();
  }

  schedule(0);
  return {
    async stop() {
      isStopped = true;
      clearTimeout(timer);
      while (running.size > 0) await Promise.all(running);
    },
  };
}
