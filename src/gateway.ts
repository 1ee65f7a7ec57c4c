import { createAdmission, createLimiters } from "./admission/admission.js";
import type { Catalog } from "./catalog/catalog.js";
import type { CatalogStore } from "./catalog/catalog-store.js";
import { checkedCatalog } from "./catalog/own.js";
import type { Platform, Secrets } from "./checkout/platform.js";
import { createPlatforms, type OptionalPlatforms } from "./checkout/platforms.js";
import { reputationSettings } from "./config/identity.js";
import type { Config } from "./config/schema.js";
import { chatDoor } from "./doors/chat/door.js";
import type { Door } from "./doors/door.js";
import { formDoor } from "./doors/form/door.js";
import { type App, createApp } from "./doors/http/app.js";
import { checkoutRoutes } from "./doors/http/checkout-routes.js";
import { documents } from "./doors/http/documents.js";
import { httpDoor } from "./doors/http/door.js";
import { health } from "./doors/http/health.js";
import { identifyWith } from "./doors/http/identify.js";
import { mcpDoor } from "./doors/mcp/door.js";
import { webMcpDoor } from "./doors/webmcp/door.js";
import { createDirectories } from "./identity/directories.js";
import type { FetchPublic } from "./identity/fetch-public.js";
import { createVerifier, type Verify } from "./identity/verify.js";
import type { JobHandlers } from "./jobs/jobs.js";
import { runDueJobs } from "./jobs/runner.js";
import type { Log } from "./log.js";
import type { MerchantContext } from "./merchant/context.js";
import { createOversight } from "./merchant/oversight.js";
import { merchantRoutes } from "./merchant/routes.js";
import { TOKEN_VARIABLE } from "./merchant/token.js";
import { checkCheckouts } from "./negotiation/check-checkouts.js";
import type { Checkout } from "./negotiation/checkout.js";
import { cleanUpHandlers } from "./negotiation/clean-up.js";
import type { Random } from "./negotiation/ids.js";
import { createOperations, type Operations } from "./negotiation/operations.js";
import { createPayments } from "./negotiation/payments.js";
import { createProver } from "./negotiation/prover.js";
import { createRedemptions, type Redemptions } from "./negotiation/redemptions.js";
import { createReviews } from "./negotiation/reviews.js";
import type { Services } from "./negotiation/services.js";
import { createTurns } from "./negotiation/turns.js";
import { createPricing } from "./pricing/create.js";
import { randomBytes } from "./protocol/crypto.js";
import type { Clock, Instant } from "./protocol/time.js";
import { createFirstScores } from "./reputation/first-score.js";
import { catalogStore } from "./storage/catalog/store.js";
import { sqlControls } from "./storage/controls.js";
import type { Database } from "./storage/database.js";
import { sqlJobs } from "./storage/jobs.js";
import { ensureKeys } from "./storage/keys.js";
import { sqlLedger } from "./storage/ledger.js";
import { pruneHandlers, pruneJob } from "./storage/prune.js";
import { sqlReports } from "./storage/reports/reports.js";
import { sqlSignOuts } from "./storage/reports/sign-outs.js";
import { metrics } from "./traffic/metrics.js";
import { boundedOperations, boundedVerify } from "./traffic/overload.js";
import { Traffic } from "./traffic/traffic.js";
import { webhookHandlers } from "./webhooks/delivery.js";
import { webhookObserver } from "./webhooks/observer.js";

const DOORS: readonly Door[] = [httpDoor, mcpDoor, formDoor, chatDoor, webMcpDoor];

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
  const inTurn = createTurns();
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
    const firstScore =
      settings && createFirstScores({ settings, fetch, fetchPublic, allowPrivate, now, log });
    return {
      config,
      catalog: options.catalog ? checkedCatalog(options.catalog) : stored,
      pricing: createPricing(config, keys.secret),
      admission: createAdmission({ identity, controls, limiters, firstScore, now }),
      checkouts: checkCheckouts([...own, ...platforms.map(({ checkout }) => checkout)]),
      observers: [webhookObserver(config)],
      ledger,
      prover,
      inTurn,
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
      ...DOORS.map((door) => door(context)),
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
