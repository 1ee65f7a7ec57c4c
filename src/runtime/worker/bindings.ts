// The few Workers types that are needed, so that nobody must install the whole set.

import type { DurableSql } from "../../adapters/storage/sqlite/durable-sql.js";
import type { Secrets } from "../../lib/secrets.js";

export interface Env {
  readonly AGENT_OFFERS?: {
    getByName(name: string): { fetch(request: Request): Promise<Response> };
  };
}

export interface AlarmStorage {
  getAlarm(): Promise<number | null>;
  setAlarm(at: number): Promise<void>;
}

export interface ObjectState {
  readonly storage: DurableSql & AlarmStorage;
}

/** Another name would be another, empty store. */
const OBJECT_NAME = "store";

export function callStore({ AGENT_OFFERS }: Env, request: Request): Promise<Response> {
  if (!AGENT_OFFERS) throw new Error("wrangler.toml binds no Durable Object as AGENT_OFFERS");
  return AGENT_OFFERS.getByName(OBJECT_NAME).fetch(request);
}

export function secretsOf(env: object): Secrets {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => typeof value === "string"));
}
