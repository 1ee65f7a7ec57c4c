// Connections to PostgreSQL. Nothing is ever set on a session, because behind a pooler in
// transaction mode the next transaction on it may be the shop's.

import pg from "pg";
import { MINUTE } from "../../../lib/time.js";
import { type Command, type Rows, send } from "./pipeline.js";

/** The database may be the shop's too, with a `products` or `jobs` table of its own. */
export const SCHEMA = "agent_offers";
const CONNECTIONS = 10;
const SQLSTATE = { serializationFailure: "40001", deadlock: "40P01", lockTimeout: "55P03" };

/** One round trip: see `send`. */
export type Send = (commands: readonly Command[], results?: Rows[]) => Promise<Rows[]>;

export interface Connections {
  /** The limit on a wait for a connection or a statement. */
  readonly timeoutMs: number;
  /** Lends a connection from the pool. `use` must end any transaction, unless `needsNewConnection`. */
  borrow<T>(use: (send: Send) => Promise<T>): Promise<T>;
  /** Opens a connection for one long task. Its transaction and locks end with it. */
  withOwn<T>(use: (client: pg.Client) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function connectionsTo(url: string, timeoutMs: number): Connections {
  const config: pg.ClientConfig = {
    connectionString: url,
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: timeoutMs,
  };
  const pool = new pg.Pool({
    ...config,
    max: CONNECTIONS,
    idleTimeoutMillis: MINUTE,
    allowExitOnIdle: true,
  });
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));

  return {
    timeoutMs,
    async borrow(use) {
      const client = await pool.connect();
      let isBroken = false;
      try {
        // Longer than the server's own timeout, which should fire first.
        return await use((commands, results) => send(client, commands, timeoutMs * 1.2, results));
      } catch (error) {
        isBroken = needsNewConnection(error);
        throw error;
      } finally {
        client.release(isBroken);
      }
    },
    async withOwn(use) {
      const client = new pg.Client(config).on("error", ignore);
      try {
        await client.connect();
        return await use(client);
      } finally {
        await client.end();
      }
    },
    close: async () => (pool.ending ? undefined : pool.end()),
  };
}

/** At the default cost, which is a spinning disk's, a lookup by SKU scans a catalog of thousands. */
const ALWAYS = { search_path: `'${SCHEMA}'`, random_page_cost: 1 };

/** Sets the schema and these settings until the transaction ends. The values are SQL. */
export function localSettings(settings: Record<string, string | number>): Command {
  const calls = Object.entries({ ...ALWAYS, ...settings }).map(
    ([name, value]) => `set_config('${name}', cast(${value} as text), true)`,
  );
  return { text: `select ${calls.join(", ")}` };
}

/** The server undid the transaction to let another through, so it is worth trying again. */
export function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && Object.values(SQLSTATE).includes(error.code ?? "");
}

/** The server refused one statement, so nothing was committed and the others may well succeed. */
export function isStatementFault(error: unknown): boolean {
  // These classes are for a connection that failed, and a server that is shutting down.
  return error instanceof pg.DatabaseError && !/^(08|57P)/.test(error.code ?? "");
}

/** Any other error may mean a broken connection, or a server that has become a standby. */
function needsNewConnection(error: unknown): boolean {
  return !isContention(error);
}

/** An `error` event with no listener would end the process. The next statement reports the failure. */
function ignore(): void {}
