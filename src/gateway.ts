// Joins the server to the core and its adapters. It knows nothing of the runtime that it is in.

import { createRegistry } from "./adapters/erc8004/erc8004.js";
import { type LoadSdk, openModel } from "./adapters/models/models.js";
import { emailSender } from "./adapters/notifications/email.js";
import { slackSender } from "./adapters/notifications/slack.js";
import {
  webhookAnnouncer,
  webhookHandlers,
  webhookObserver,
} from "./adapters/notifications/webhooks.js";
import { keysFrom } from "./adapters/platforms/common/hmac.js";
import {
  createPlatforms,
  DEFAULT_CHECKOUT,
  hasCatalogSource,
  type OptionalPlatforms,
  PLATFORM_JOB_LABELS,
} from "./adapters/platforms/platforms.js";
import { requireNotMoved, sqlRestores } from "./adapters/storage/arrivals.js";
import { carryOverBudgets, sqlBudgets } from "./adapters/storage/budget.js";
import { withEarlyRefusals } from "./adapters/storage/budget-refusals.js";
import { heldProducts } from "./adapters/storage/catalog/held.js";
import { indexHandlers } from "./adapters/storage/catalog/search-index.js";
import { changeStock } from "./adapters/storage/catalog/stock.js";
import { catalogStore } from "./adapters/storage/catalog/store.js";
import { sqlChanges } from "./adapters/storage/changes.js";
import { sqlClock } from "./adapters/storage/clock.js";
import { sqlControls } from "./adapters/storage/controls.js";
import type { Database } from "./adapters/storage/database.js";
import { watchDatabase } from "./adapters/storage/database-health.js";
import { sqlJobs } from "./adapters/storage/jobs.js";
import { sqlLedger } from "./adapters/storage/ledger.js";
import { sqlLiveOffers } from "./adapters/storage/live-offers.js";
import { sqlModelCalls } from "./adapters/storage/model-calls.js";
import {
  pruneOrdersHandlers,
  pruneOrdersJob,
  sqlOrders,
  sqlSales,
} from "./adapters/storage/orders.js";
import { pruneHandlers, pruneJob } from "./adapters/storage/prune.js";
import { reportProjection } from "./adapters/storage/report-projection.js";
import { sqlReports } from "./adapters/storage/reports.js";
import { ensureKeys, ROTATIONS, sqlSetting, sqlSignOuts } from "./adapters/storage/settings.js";
import { sqlTrials } from "./adapters/storage/trials.js";
import { listeningFaults } from "./config/conflicts.js";
import { type IdentityConfig, reputationSettings } from "./config/identity.js";
import type { Config } from "./config/schema.js";
import { calendarOf } from "./config/store.js";
import { createAdmission, createLimiters } from "./core/agents/admission.js";
import { createDirectories } from "./core/agents/key-directories.js";
import { withLiveCheck } from "./core/agents/live-check.js";
import { createInitialScore, type InitialScore } from "./core/agents/reputation.js";
import { createVerifier, type Verify } from "./core/agents/verify-signature.js";
import { type Catalog, checkedCatalog } from "./core/catalog/catalog.js";
import { withOwnLimits } from "./core/catalog/own-limits.js";
import { catalogGuard } from "./core/changes/catalog-guard.js";
import type { GuardServices } from "./core/changes/changes.js";
import { PolicyGuard, type PolicyServices, screenHeldAgain } from "./core/changes/policy-guard.js";
import { type ChatModel, createChatModel } from "./core/chat/chat-model.js";
import { openClock } from "./core/jobs/clock.js";
import {
  type Batch,
  type Job,
  type JobHandlers,
  LaneRunner,
  recurringJobs,
} from "./core/jobs/jobs.js";
import { learningHandlers, learningJobs } from "./core/learning/job.js";
import { createLearning } from "./core/learning/learning.js";
import { keyedLottery } from "./core/learning/trial.js";
import { countHandlers } from "./core/negotiation/below-limits.js";
import { type Checkout, checkCheckouts } from "./core/negotiation/checkout.js";
import { cleanUpHandlers } from "./core/negotiation/clean-up.js";
import { currencyViews } from "./core/negotiation/currencies.js";
import { withFinalExpiry } from "./core/negotiation/final-expiry.js";
import type { Random } from "./core/negotiation/ids.js";
import {
  matchOrderHandlers,
  matchOrderObserver,
  redeemedOffers,
} from "./core/negotiation/paid-offers.js";
import { createPayments } from "./core/negotiation/payments.js";
import { createRedemptions, type Redemptions } from "./core/negotiation/redemptions.js";
import { settleRestore } from "./core/negotiation/restores.js";
import { OrderBook } from "./core/orders/order-book.js";
import { type OrderReports, orderIntake } from "./core/orders/wire.js";
import { createPricing } from "./core/pricing/pricing.js";
import type { Mailer } from "./core/reporting/notices.js";
import { KeyedMutex } from "./lib/concurrency.js";
import { randomBytes } from "./lib/crypto.js";
import { errorText, SetupError } from "./lib/errors.js";
import type { FetchPublic } from "./lib/fetch-public.js";
import type { Log } from "./lib/log.js";
import { type CreateLimiter, limiterInMemory } from "./lib/rate-limiter.js";
import type { Secrets } from "./lib/secrets.js";
import { type Clock, forwardOnly, type Instant } from "./lib/time.js";
import { sum } from "./protocol/money.js";
import { type App, createApp } from "./server/app.js";
import { LoadShedder } from "./server/load-shedding.js";
import { LoginThrottle } from "./server/merchant/auth.js";
import { CatalogNames } from "./server/merchant/catalog-names.js";
import { openCredentials, storeTakeovers } from "./server/merchant/credentials.js";
import { noticeHandlers } from "./server/merchant/notice-job.js";
import { isTrial } from "./server/merchant/notices.js";
import { RefusedSignatures } from "./server/merchant/refused-signatures.js";
import type { MerchantServices, MerchantState } from "./server/merchant/state.js";
import { tokenFaults } from "./server/merchant/tokens.js";
import { Metrics } from "./server/metrics.js";
import { createRoutes } from "./server/routes.js";

/** The mutex's key for changes of configuration. */
const CONFIGURING = "configuration";

export interface GatewayOptions {
  readonly config: Config;
  /** Where the configuration comes from, such as its file's name. */
  readonly source?: string;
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
  /** For the SDK of the chat's language model. */
  readonly loadSdk?: LoadSdk;
  /** The shop is another program, so it can redeem codes only through the merchant API. */
  readonly isStandalone?: boolean;
  /** The address that `serve` listens on. */
  readonly host?: string;
  /** For a runtime that verifies signatures before the request gets here. */
  readonly verify?: Verify;
  /** For addresses that the merchant configured. */
  readonly fetch?: typeof fetch;
  /** For a runtime that can speak SMTP. */
  readonly smtp?: (url: string) => Mailer;
  /** For a runtime whose rate limits must outlast its memory. */
  readonly createLimiter?: CreateLimiter;
  readonly now?: Clock;
  readonly random?: Random;
}

export interface Gateway extends App {
  /** The services of the configuration now in force. */
  current(): MerchantServices;
  /** These always use the configuration in force, so a caller can keep them. */
  readonly redemptions: Redemptions;
  readonly orders: OrderReports;
  readonly metrics: Metrics;
  /** Takes effect for new requests, unless it is held. If it throws, the old configuration stays. */
  reconfigure(config: Config): Promise<void>;
  /** Tells the merchant that an edit to the configuration could not be used. */
  refuseConfig(cause: string): Promise<void>;
  /** Starts the jobs that are due, a batch in each free lane. The runtime calls it on a timer. */
  startJobs(): Promise<Batch[]>;
  /** The same, but it waits for them, and returns how many there were. */
  runJobs(): Promise<number>;
  nextJobAt(): Promise<Instant | undefined>;
}

/** All that is made anew for each configuration. */
interface Configured {
  readonly services: MerchantServices;
  readonly app: App;
  readonly handlers: JobHandlers;
  /** The recurring jobs that it needs. */
  readonly jobs: readonly Job[];
}

export async function createGateway(options: GatewayOptions): Promise<Gateway> {
  const { secrets, fetchPublic, log, checkouts: own = [] } = options;
  const {
    source = "the configuration",
    fetch = (...args) => globalThis.fetch(...args),
    now: systemClock = Date.now,
    random = randomBytes,
    createLimiter = limiterInMemory,
  } = options;

  // These outlive a change of configuration.
  const { database, databaseFault } = watchDatabase(options.database, systemClock, log);
  await requireNotMoved(database);
  const keys = await ensureKeys(database, random);
  const deriveKey = keysFrom(keys.secret);
  const clock = await openClock(systemClock, sqlClock(database), log);
  const { now } = clock;
  const credentials = await openCredentials(
    sqlSetting(database, ROTATIONS),
    keys.signingKey,
    secrets,
    now,
  );
  const { prover } = credentials;
  await carryOverBudgets(database);
  const projection = reportProjection(database, now, log);
  const ledger = withEarlyRefusals(sqlLedger(database, changeStock, projection.onCommit), database);
  const controls = sqlControls(database);
  const jobs = sqlJobs(database);
  const recurring = recurringJobs(jobs);
  const lanes = new LaneRunner();
  const mutex = new KeyedMutex();
  const directories = createDirectories({ fetchPublic, now: forwardOnly(now) });
  const limiters = createLimiters(createLimiter);
  const shedders = { verify: new LoadShedder(), negotiate: new LoadShedder() };
  const metrics = new Metrics();
  const ownCatalog = options.catalog && checkedCatalog(options.catalog);
  const changes = sqlChanges(database, heldProducts);
  const policyGuard = new PolicyGuard(changes, options.config, source);
  const merchantState: MerchantState = {
    changes: {
      ...changes,
      settle: (...args) => changes.settle(...args).finally(followPolicy),
    },
    policyServices: () => policyServices(current.services.config),
    followPolicy,
    storeSecret: keys.secret,
    reports: sqlReports(database, projection),
    liveOffers: sqlLiveOffers(database),
    budgets: sqlBudgets(database),
    signOuts: sqlSignOuts(database),
    noticeSettings: sqlSetting(database, "notices"),
    liveCheck: sqlSetting(database, "live_check"),
    credentials,
    loginThrottle: new LoginThrottle(now, createLimiter),
    catalogNames: new CatalogNames(),
    refusedSignatures: new RefusedSignatures(now),
    platformJobLabels: PLATFORM_JOB_LABELS,
  };

  /** Undefined if the store keeps no scores. */
  function initialScoreFor(identity: IdentityConfig): InitialScore | undefined {
    const settings = reputationSettings(identity);
    if (!settings) return undefined;
    const { newcomer, erc8004 } = settings;
    const allowPrivate = identity.allow_private_hosts;
    const registry = erc8004 && {
      scoreOf: createRegistry(erc8004, { fetch, fetchPublic, allowPrivate }),
      cacheMs: erc8004.cache,
    };
    return createInitialScore({ newcomer, registry, now: forwardOnly(now), log });
  }

  function chatModelFor({
    chat: { enabled, model: settings },
    identity,
  }: Config): ChatModel | undefined {
    if (!enabled || !settings) return undefined;
    const model = openModel(settings, { secrets, fetch, loadSdk: options.loadSdk });
    return createChatModel({ model, settings, identity, calls: sqlModelCalls(database), now, log });
  }

  function guardServices(config: Config): GuardServices {
    return { announce: webhookAnnouncer(config), random, now, log };
  }

  /** Throws a SetupError if the gateway cannot run this configuration. It changes nothing. */
  function configure(config: Config): Configured {
    const { identity } = config;
    const guard = catalogGuard(config, guardServices(config));
    const stored = withOwnLimits(catalogStore(database, config.store.currency, guard), config);
    const catalog = ownCatalog ? withOwnLimits(ownCatalog, config) : stored;
    const offers = redeemedOffers((): MerchantServices => services);
    const orders = new OrderBook({ config, catalog, store: sqlOrders(database), offers, now });
    const platforms = createPlatforms(
      config.checkout ?? (own.length > 0 ? [] : DEFAULT_CHECKOUT),
      {
        ...{ config, secrets, fetch, now, log, createLimiter, deriveKey },
        ...{ catalogStore: stored, orders, jobs },
      },
      options.platforms ?? {},
    );
    const initialScore = initialScoreFor(identity);
    const sales = sqlSales(database, config.store.currency);
    const trials = {
      config,
      sales,
      trials: sqlTrials(database),
      lottery: keyedLottery(keys.secret),
      now,
    };
    const home = {
      config,
      catalog,
      pricing: createPricing(config, keys.secret),
      checkouts: checkCheckouts([...own, ...platforms.map(({ checkout }) => checkout)]),
    };
    const parts: MerchantServices = {
      ...{ secrets, fetch, now, random, log },
      ...{ ledger, controls, jobs, databaseFault, prover, mutex },
      ...merchantState,
      isShopSynced: hasCatalogSource(config.checkout ?? []),
      senders: {
        email: emailSender(secrets, fetch, options.smtp),
        webhook: slackSender(fetchPublic, isTrial(config.store)),
      },
      ...home,
      currencies: currencyViews(home, keys.secret),
      orders,
      sales,
      learning: createLearning(trials),
      catalogStore: stored,
      admission: createAdmission({ identity, controls, limiters, initialScore, now }),
      chatModel: chatModelFor(config),
      observers: [matchOrderObserver, webhookObserver(config)],
    };
    const services = { ...parts, ledger: withFinalExpiry(parts, clock) };
    const remoteCheckouts = options.isStandalone ? services.checkouts : [];
    const faults = [
      ...tokenFaults(secrets, config.store, remoteCheckouts),
      ...listeningFaults(identity, options.host),
    ];
    if (faults.length > 0) throw new SetupError(faults.join("\n"));

    const verify = withLiveCheck(options.verify ?? createVerifier({ identity, directories, now }), {
      identity,
      storeSecret: keys.secret,
      now,
    });
    const routes = createRoutes(services, verify, shedders, metrics);
    const payments = createPayments(services);
    const handlers = Object.assign(
      {},
      cleanUpHandlers(services, payments),
      pruneHandlers(
        database,
        projection,
        config.retention.negotiations,
        now,
        config.policy.offer_ttl,
        clock.trusted,
      ),
      projection.handlers,
      countHandlers(services),
      noticeHandlers(services),
      learningHandlers(trials),
      matchOrderHandlers(orders),
      pruneOrdersHandlers(database, now, clock.trusted),
      indexHandlers(database, now),
      webhookHandlers(services, clock.trusted),
      ...platforms.flatMap((each) => [each.handlers, each.paymentHandlers?.(payments)]),
    );
    const app = createApp(services, routes, metrics);
    const platformJobs = platforms.flatMap((each) => each.recurring ?? []);
    return { services, app, handlers, jobs: [...platformJobs, ...learningJobs(config, now())] };
  }

  function policyServices(config: Config): PolicyServices {
    return {
      ...guardServices(current.services.config),
      config,
      store: changes,
      catalogIn: (currency) => ownCatalog ?? catalogStore(database, currency),
      isOwnCatalog: !!ownCatalog,
    };
  }

  function propose({ services }: Configured): Promise<void> {
    return policyGuard.propose(policyServices(services.config));
  }

  async function followPolicy(): Promise<void> {
    await followStoredPolicy();
    await screenHeldAgain(policyServices(current.services.config));
  }

  /** Runs the policy that is stored, which the merchant or another instance may have changed. */
  function followStoredPolicy(): Promise<void> {
    return mutex.runExclusive(CONFIGURING, async () => {
      const config = await policyGuard.configToRun();
      await projection.useZone(calendarOf(config.store).zone);
      if (config === current.services.config) return;
      const isStarting = current.services.config === options.config;
      current = configure(config);
      if (isStarting) return;
      await recurring.add(current.jobs);
      log("info", "configuration_loaded");
    });
  }

  async function startJobs(): Promise<Batch[]> {
    await followStoredPolicy();
    await credentials.refresh();
    await clock.tick();
    await recurring.storeWaiting();
    return lanes.start({ jobs, handlers: current.handlers, now, log });
  }

  let current = configure(options.config);
  // On a full disk the stored policy is served, and the runtime proposes this one again later.
  await propose(current).catch((error) =>
    log("error", "configuration_refused", { cause: errorText(error) }),
  );
  await followStoredPolicy();
  // Only now, so that a token that the start refuses ends no other.
  await storeTakeovers(credentials);
  await settleRestore(current.services, sqlRestores(database));
  await options.database.unseal?.();
  await recurring.add([pruneJob(now()), pruneOrdersJob(now()), ...current.jobs]);
  const intake = (): OrderReports => orderIntake(current.services);
  const redemptions = (): Redemptions => createRedemptions(current.services);
  return {
    current: () => current.services,
    metrics,
    fetch: (request) => current.app.fetch(request),
    answer: (request, requestId) => current.app.answer(request, requestId),
    handles: (url) => current.app.handles(url),
    redemptions: {
      hold: (request) => redemptions().hold(request),
      confirm: (id) => redemptions().confirm(id),
      release: (id) => redemptions().release(id),
    },
    orders: {
      record: (order) => intake().record(order),
      refund: (orderId, refund) => intake().refund(orderId, refund),
    },
    async reconfigure(config) {
      const proposed = configure(config);
      await mutex.runExclusive(CONFIGURING, () => propose(proposed));
      await followStoredPolicy();
    },
    refuseConfig: (cause) =>
      policyGuard.refuse({ at: now(), source, cause }, guardServices(current.services.config)),
    startJobs,
    async runJobs() {
      const batches = await startJobs();
      await Promise.all(batches.map(({ done }) => done));
      return sum(batches, ({ size }) => size);
    },
    nextJobAt: () => lanes.nextRunAt(jobs),
  };
}
