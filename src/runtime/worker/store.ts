import type { OptionalPlatforms } from "../../adapters/platforms/platforms.js";
import type { Database } from "../../adapters/storage/database.js";
import { sqlJobs } from "../../adapters/storage/jobs.js";
import { openDurable } from "../../adapters/storage/sqlite/durable.js";
import type { Config } from "../../config/schema.js";
import type { Checkout } from "../../core/negotiation/checkout.js";
import { createGateway, type Gateway } from "../../gateway.js";
import type { Secrets } from "../../lib/secrets.js";
import { type Alarm, createAlarm } from "./alarm.js";
import { type ObjectState, secretsOf } from "./bindings.js";
import { workerFetchPublic } from "./fetch-public.js";
import { consoleLog } from "./log.js";
import { unavailable } from "./unavailable.js";
import { readVerdict } from "./verdict.js";

export interface StoreParts extends OptionalPlatforms {
  /** The shop's own checkouts. They come before those in the configuration. */
  checkouts?(secrets: Secrets): readonly Checkout[];
}

export type StoreClass = new (
  state: ObjectState,
  env: object,
) => { fetch(request: Request): Promise<Response>; alarm(): Promise<void> };

/** The Durable Object: the whole gateway on its own SQLite, with its jobs on its alarm. */
export function storeClass(readConfig: () => Config, parts: StoreParts): StoreClass {
  async function open({ storage }: ObjectState, secrets: Secrets, alarm: Alarm): Promise<Gateway> {
    const config = readConfig();
    const gateway = await createGateway({
      config,
      database: arming(openDurable(storage), alarm),
      secrets,
      checkouts: parts.checkouts?.(secrets),
      platforms: parts,
      verify: readVerdict,
      fetchPublic: workerFetchPublic(config.store),
      log: consoleLog,
    });
    await alarm.ringBy(await gateway.nextJobAt());
    return gateway;
  }

  return class AgentOffersStore {
    readonly #alarm: Alarm;
    readonly #gateway: () => Promise<Gateway>;

    constructor(state: ObjectState, env: object) {
      let opened: Promise<Gateway> | undefined;
      this.#alarm = createAlarm(state.storage);
      this.#gateway = () => {
        opened ??= open(state, secretsOf(env), this.#alarm).catch((error: unknown) => {
          opened = undefined;
          throw error;
        });
        return opened;
      };
    }

    fetch(request: Request): Promise<Response> {
      return this.#gateway().then((gateway) => gateway.fetch(request), unavailable);
    }

    /** One batch an alarm, because each invocation has its own allowance of outside calls. */
    alarm(): Promise<void> {
      return this.#alarm.ring(
        async () => (await this.#gateway()).runJobs(),
        async () => (await this.#gateway()).nextJobAt(),
      );
    }
  };
}

/** Arms with the write, not after the request, which may die in its call to a platform. */
function arming(database: Database, alarm: Alarm): Database {
  const { nextRunAt } = sqlJobs(database);
  return {
    ...database,
    async write(work) {
      const result = await database.write(work);
      await alarm.ringBy(await nextRunAt());
      return result;
    },
  };
}
