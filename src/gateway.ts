import { createRegistry } from "./adapters/erc8004/erc8004.js";
import { webhookHandlers, webhookObserver } from "./adapters/notifications/webhooks.js";
import type { Platform } from "./adapters/platforms/common/platform.js";
import { createPlatforms, type OptionalPlatforms } from "./adapters/platforms/platforms.js";
import { catalogStore } from "./adapters/storage/catalog/store.js";
import { sqlControls } from "./adapters/storage/controls.js";
import type { Database } from "./adapters/storage/database.js";
import { sqlJobs } from "./adapters/storage/jobs.js";
import { sqlLedger } from "./adapters/storage/ledger.js";
import { pruneHandlers, pruneJob } from "./adapters/storage/prune.js";
import { sqlReports } from "./adapters/storage/reports.js";
import { ensureKeys, sqlSignOuts } from "./adapters/storage/settings.js";
import { reputationSettings } from "./config/identity.js";
import type { Config } from "./config/schema.js";
import { createAdmission, createLimiters } from "./core/agents/admission.js";
import { createDirectories } from "./core/agents/key-directories.js";
import { createInitialScore } from "./core/agents/reputation.js";
import { createVerifier, type Verify } from "./core/agents/verify-signature.js";
import { type Catalog, checkedCatalog } from "./core/catalog/catalog.js";
import type { CatalogStore } from "./core/catalog/catalog-store.js";
import { type JobHandlers, runDueJobs } from "./core/jobs/jobs.js";
import { type Checkout, checkCheckouts } from "./core/negotiation/checkout.js";
import { cleanUpHandlers } from "./core/negotiation/clean-up.js";
import type { Random } from "./core/negotiation/ids.js";
import { createOperations, type Operations } from "./core/negotiation/operations.js";
import { createPayments } from "./core/negotiation/payments.js";
import { createProver } from "./core/negotiation/proof.js";
import { createRedemptions, type Redemptions } from "./core/negotiation/redemptions.js";
import { createReviews } from "./core/negotiation/reviews.js";
import type { Services } from "./core/negotiation/services.js";
import { createPricing } from "./core/pricing/pricing.js";
import { KeyedMutex } from "./lib/concurrency.js";
import { randomBytes } from "./lib/crypto.js";
import type { FetchPublic } from "./lib/fetch-public.js";
import type { Log } from "./lib/log.js";
import type { Secrets } from "./lib/secrets.js";
import type { Clock, Instant } from "./lib/time.js";
import { type App, createApp } from "./server/app.js";
import type { Channel } from "./server/channels/channel.js";
import { chatChannel } from "./server/channels/chat/channel.js";
import { formChannel } from "./server/channels/form/channel.js";
import { httpChannel } from "./server/channels/http.js";
import { mcpChannel } from "./server/channels/mcp/channel.js";
import { webMcpChannel } from "./server/channels/webmcp/channel.js";
import { checkoutRoutes } from "./server/checkout-routes.js";
import { documents } from "./server/documents.js";
import { health } from "./server/health.js";
import { boundedOperations, boundedVerify } from "./server/load-shedding.js";
import { TOKEN_VARIABLE } from "./server/merchant/auth.js";
import { merchantRoutes } from "./server/merchant/routes.js";
import { createOversight, type MerchantContext } from "./server/merchant/state.js";
import { metrics, Traffic } from "./server/metrics.js";
import { identifyWith } from "./server/shared/request.js";

const CHANNELS: readonly Channel[] = [
  httpChannel,
  mcpChannel,
  formChannel,
  chatChannel,
  webMcpChannel,
];

export interface GatewayOptions {
  readonly config: Config;
  readonly database: Database;
  readonly secrets: Secrets;
  /** For addresses that strangers choose. */
  readonly fetchPublic: FetchPublic;
  readonly log: Log;
  /** The shop's own lookup, instead of the catalog in the database. */
  readonly catalog?: Catalog;
  /** The shop's own checkouts. They come before the configured ones, and replace the default. */
  readonly checkouts?: readonly Checkout[];
  readonly platforms?: OptionalPlatforms;
  /** For a runtime that verifies signatures before the request gets here. */
  readonly verify?: Verify;
  /** For addresses that the merchant configured. */
  readonly fetch?: typeof fetch;
  readonly now?: Clock;
  readonly random?: Random;
}

export interface Gateway extends App {
  /** The parts for the configuration now in force. */
  current(): Assembly;
  /** These follow the configuration, so they can be kept. */
  readonly redemptions: Redemptions;
  readonly traffic: Traffic;
  /** Takes effect for new requests. If it throws, the old configuration stays. */
  reconfigure(config: Config): Promise<void>;
  /** Runs one batch of due jobs, and returns how many. The runtime calls it on a timer. */
  runJobs(): Promise<number>;
  nextJobAt(): Promise<Instant | undefined>;
}

export interface Assembly extends MerchantContext {
  readonly app: App;
  readonly operations: Operations;
  readonly platforms: readonly Platform[];
  readonly handlers: JobHandlers;
}

/** Puts the parts together. It knows nothing of the runtime that it is in. */
export async function createGateway(options: GatewayOptions): Promise<Gateway> {
  const { database, secrets, fetchPublic, log, checkouts: own = [] } = options;
  const {
    fetch = (...args) => globalThis.fetch(...args),
    now = Date.now,
    random = randomBytes,
  } = options;

  // These outlive a change of configuration.
  const keys = await ensureKeys(database, random);
  const prover = await createProver(keys.signingKey);
  const ledger = sqlLedger(database);
  const controls = sqlControls(database);
  const jobs = sqlJobs(database);
  const directories = createDirectories({ fetchPublic, now });
  const limiters = createLimiters();
  const mutex = new KeyedMutex();
  const traffic = new Traffic();
  const oversight = createOversight(
    { reports: sqlReports(database), signOuts: sqlSignOuts(database), secret: keys.secret },
    now,
  );

  function servicesFor(
    config: Config,
    stored: CatalogStore,
    platforms: readonly Platform[],
  ): Services {
    const { identity } = config;
    const settings = reputationSettings(identity);
    const allowPrivate = identity.allow_private_hosts;
    const erc8004 = settings?.erc8004;
    const registry = erc8004 && {
      scoreOf: createRegistry(erc8004, { fetch, fetchPublic, allowPrivate }),
      cacheMs: erc8004.cache,
    };
    const initialScore =
      settings && createInitialScore({ newcomer: settings.newcomer, registry, now, log });
    return {
      config,
      catalog: options.catalog ? checkedCatalog(options.catalog) : stored,
      pricing: createPricing(config, keys.secret),
      admission: createAdmission({ identity, controls, limiters, initialScore, now }),
      checkouts: checkCheckouts([...own, ...platforms.map(({ checkout }) => checkout)]),
      observers: [webhookObserver(config)],
      catalogStore: stored,
      secrets,
      controls,
      ledger,
      jobs,
      prover,
      fetch,
      mutex,
      now,
      random,
      log,
    };
  }

  async function assemble(config: Config): Promise<Assembly> {
    const stored = catalogStore(database, config.store.currency);
    const platforms = createPlatforms(
      config.checkout ?? (own.length > 0 ? [] : [{ platform: "code" }]),
      { config, secrets, fetch, now, log, catalog: stored, jobs },
      options.platforms ?? {},
    );
    const services = servicesFor(config, stored, platforms);
    const operations = boundedOperations(
      traffic.stages.negotiate,
      createOperations(services),
      config.identity,
    );
    const payments = createPayments(services);
    const merchant: MerchantContext = {
      ...oversight,
      token: secrets[TOKEN_VARIABLE]?.trim() || undefined,
      services,
      redemptions: createRedemptions(services),
      reviews: createReviews(services),
      controls,
      jobs,
      catalogStore: stored,
    };

    const verify = boundedVerify(
      traffic.stages.verify,
      options.verify ?? createVerifier({ identity: config.identity, directories, now }),
      config.identity,
    );
    const context = {
      config,
      operations,
      identify: identifyWith(oversight.refusals.watch(verify), config.store),
      now,
      random,
      log,
    };
    const routes = [
      ...CHANNELS.map((channel) => channel(context)),
      documents(
        config,
        services.checkouts.flatMap(({ kinds }) => kinds),
        prover.jwks,
      ),
      health(controls.isPaused),
      checkoutRoutes(services.checkouts, payments),
      ...merchantRoutes(merchant),
      metrics(traffic, jobs, now),
    ];

    const handlers = Object.assign(
      {},
      cleanUpHandlers(services, payments),
      pruneHandlers(database, config.retention.negotiations, now),
      webhookHandlers({ config, secrets, fetch, now, log }),
      ...platforms.map((platform) => platform.handlers),
    );
    for (const job of platforms.flatMap(({ recurring = [] }) => recurring)) await jobs.ensure(job);
    return {
      ...merchant,
      app: createApp(config.store, routes, log, traffic),
      operations,
      platforms,
      handlers,
    };
  }

  await jobs.ensure(pruneJob(now()));
  let current = await assemble(options.config);
  return {
    current: () => current,
    traffic,
    fetch: (request) => current.app.fetch(request),
    answer: (request, requestId) => current.app.answer(request, requestId),
    handles: (url) => current.app.handles(url),
    redemptions: {
      hold: (request) => current.redemptions.hold(request),
      confirm: (id) => current.redemptions.confirm(id),
      release: (id) => current.redemptions.release(id),
    },
    async reconfigure(config) {
      current = await assemble(config);
    },
    runJobs: () => runDueJobs({ jobs, handlers: current.handlers, now, log }),
    nextJobAt: jobs.nextRunAt,
  };
}
