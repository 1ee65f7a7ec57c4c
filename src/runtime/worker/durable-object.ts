// The Durable Object: the whole gateway on the object's own SQLite, with its jobs run by its alarm.

import type { Hono } from "hono";
import type { OptionalPlatforms } from "../../adapters/platforms/platforms.js";
import { clearCopy } from "../../adapters/storage/copies/durable.js";
import type { Database } from "../../adapters/storage/database.js";
import { sqlJobs } from "../../adapters/storage/jobs.js";
import { savedLimiters } from "../../adapters/storage/rate-limits.js";
import { openDurable } from "../../adapters/storage/sqlite/durable.js";
import type { DurableStorage } from "../../adapters/storage/sqlite/durable-storage.js";
import type { Config } from "../../config/schema.js";
import { type Batch, MAIN_LANE } from "../../core/jobs/jobs.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { createGateway, type Gateway } from "../../gateway.js";
import { errorText } from "../../lib/errors.js";
import type { Secrets } from "../../lib/secrets.js";
import { type Instant, MINUTE } from "../../lib/time.js";
import { waitAtMost } from "../../lib/timeout.js";
import { addressOf } from "../../server/shared/request.js";
import { readVerification } from "./binding.js";
import { copyRoutes } from "./copies.js";
import { workerFetchPublic } from "./fetch-public.js";
import { consoleLog, unavailable } from "./log.js";
import { STORAGE_PATH } from "./paths.js";

const RETRY_AFTER_FAILURE_MS = 5 * MINUTE;
/** Long enough for a healthy receiver, whose batch then costs no second setting of the alarm. */
const WAIT_FOR_WEBHOOKS_MS = 250;

export interface StoreOptions extends OptionalPlatforms {
  /**
   * Makes the shop's own checkouts from the Worker's secrets. They come before those in the
   * configuration. Defaults to none.
   */
  checkouts?(secrets: Secrets): readonly Checkout[];
  /** For `chat.model`: the default export of its provider's SDK. Without it, no SDK is bundled. */
  readonly modelSdk?: new (
    options: never,
  ) => object;
}

export type StoreClass = new (
  state: { readonly storage: ObjectStorage },
  env: object,
) => { fetch(request: Request): Promise<Response>; alarm(): Promise<void> };

interface ObjectStorage extends DurableStorage {
  getAlarm(): Promise<number | null>;
  setAlarm(at: number): Promise<void>;
}

export function createStoreClass(readConfig: () => Config, options: StoreOptions): StoreClass {
  return class AgentOffersStore {
    readonly #storage: ObjectStorage;
    readonly #secrets: Secrets;
    #opened: Promise<Gateway> | undefined;
    #database: Database | undefined;
    #copies: Hono | undefined;
    /** When the alarm is set for: infinity if it is not set, and undefined until that is known. */
    #alarmAt: Instant | undefined;
    #isRunningJobs = false;
    /** The gateway's own, once it is open, which leaves out the backlog behind a running batch. */
    #nextJobAt: Gateway["nextJobAt"] | undefined;

    constructor({ storage }: { readonly storage: ObjectStorage }, env: object) {
      this.#storage = storage;
      this.#secrets = Object.fromEntries(
        Object.entries(env).filter(([, value]) => typeof value === "string"),
      );
    }

    fetch(request: Request): Promise<Response> {
      return this.#answer(request).catch(unavailable);
    }

    async #answer(request: Request): Promise<Response> {
      const { store } = readConfig();
      if (!addressOf(store).pathOf(request.url).startsWith(STORAGE_PATH))
        return (await this.#gateway()).fetch(request);
      const host = { storage: this.#storage, secrets: this.#secrets, store };
      this.#copies ??= copyRoutes({ ...host, restart: () => this.#restart() });
      return this.#copies.fetch(request);
    }

    /** Requests under way fail at their next statement. The alarm opens the store again. */
    async #restart(): Promise<void> {
      this.#opened = undefined;
      this.#nextJobAt = undefined;
      await this.#database?.close();
      await this.#wakeBy(Date.now());
    }

    /** Starts one batch in each lane, because each invocation has its own allowance of outside calls. */
    async alarm(): Promise<void> {
      this.#isRunningJobs = true;
      const started = this.#gateway().then((gateway) => gateway.startJobs());
      await this.#wakeAfter(
        started.then(waitForAlarm).finally(() => {
          this.#isRunningJobs = false;
          this.#alarmAt = Number.POSITIVE_INFINITY;
        }),
      );
      for (const { done } of await started.catch(() => [])) void this.#wakeAfter(done);
    }

    async #wakeAfter(work: Promise<unknown>): Promise<void> {
      try {
        await work;
        await this.#wakeBy(await (await this.#gateway()).nextJobAt());
      } catch (error) {
        // Caught, because Cloudflare gives up on an alarm that has thrown six times.
        consoleLog("error", "jobs_unavailable", { cause: errorText(error) });
        await this.#wakeBy(Date.now() + RETRY_AFTER_FAILURE_MS);
      }
    }

    /** Opens the gateway on first use. After a failure, the next call tries again. */
    #gateway(): Promise<Gateway> {
      if (this.#opened) return this.#opened;
      const opened = this.#open().catch((error: unknown) => {
        if (this.#opened === opened) this.#opened = undefined;
        throw error;
      });
      this.#opened = opened;
      return opened;
    }

    async #open(): Promise<Gateway> {
      const config = readConfig();
      // A copy that an eviction cut off has left its triggers or its tables.
      if (!this.#copies) clearCopy(this.#storage);
      const database = openDurable(this.#storage);
      this.#database = database;
      const gateway = await createGateway({
        config,
        source: "the deployed configuration",
        database: this.#withAlarm(database),
        // The object is evicted after ten idle seconds, which must not reset any limit.
        createLimiter: await savedLimiters(database, Date.now(), consoleLog),
        secrets: this.#secrets,
        checkouts: options.checkouts?.(this.#secrets),
        platforms: options,
        loadSdk: () => options.modelSdk,
        isStandalone: true,
        verify: readVerification,
        fetchPublic: workerFetchPublic(config.store),
        log: consoleLog,
      });
      this.#nextJobAt = gateway.nextJobAt;
      await this.#wakeBy(await gateway.nextJobAt());
      return gateway;
    }

    /** Sets the alarm after each write. The request may die in a call to a platform before it ends. */
    #withAlarm(database: Database): Database {
      const { nextRunAt } = sqlJobs(database);
      return {
        ...database,
        write: async (work) => {
          const result = await database.write(work);
          await this.#wakeBy(await (this.#nextJobAt ?? nextRunAt)());
          return result;
        },
      };
    }

    /** Setting the alarm is billed as a row written, so it is only ever brought forward. */
    async #wakeBy(at: Instant | undefined): Promise<void> {
      if (at === undefined || this.#isRunningJobs) return;
      this.#alarmAt ??= (await this.#storage.getAlarm()) ?? Number.POSITIVE_INFINITY;
      if (at >= this.#alarmAt) return;
      this.#alarmAt = Math.max(at, Date.now());
      await this.#storage.setAlarm(this.#alarmAt);
    }
  };
}

/**
 * Alarms never overlap, so one that waited for a slow receiver would delay every job. That batch goes
 * on after the alarm has returned, and its lease brings it back if the object is evicted first.
 */
async function waitForAlarm(batches: readonly Batch[]): Promise<void> {
  const main = batches.find(({ lane }) => lane === MAIN_LANE);
  if (main) await main.done;
  else if (batches.length > 0) {
    await waitAtMost(WAIT_FOR_WEBHOOKS_MS, Promise.race(batches.map(({ done }) => done)));
  }
}
