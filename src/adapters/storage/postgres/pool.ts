import pg from "pg";
import { postgresRunner, type Runner } from "./runner.js";

const CONNECTIONS = 10;
/** The database may be the shop's too, with a `products` or `jobs` table of its own. */
export const SCHEMA = "agent_offers";

export interface Session {
  readonly run: Runner;
  command(text: string): Promise<void>;
}

export interface Pool {
  lend<T>(use: (session: Session) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function clientConfig(url: string, timeoutMs: number): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "agent-offers",
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: timeoutMs,
  };
}

/** An unheard error event would end the process. The next statement reports the failure anyway. */
export function ignore(): void {}

/** No wait is endless: not for a connection, nor a lock, nor a server that has stopped answering. */
export function createPool(url: string, timeoutMs: number): Pool {
  const pool = new pg.Pool({
    ...clientConfig(url, timeoutMs),
    max: CONNECTIONS,
    // Longer than the server's own limit, which keeps the connection usable.
    query_timeout: timeoutMs * 1.2,
    idleTimeoutMillis: 60_000,
    allowExitOnIdle: true,
  });
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const runners = new WeakMap<pg.PoolClient, Runner>();

  // An instance that freezes must let go of its locks, and an answer must be on disk when it is sent.
  const settings = `set search_path = ${SCHEMA};
    set statement_timeout = ${timeoutMs};
    set idle_in_transaction_session_timeout = ${timeoutMs * 3};
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

  return {
    async lend(use) {
      const client = await pool.connect();
      let isBroken = false;

      async function command(text: string): Promise<void> {
        try {
          await client.query(text);
        } catch (error) {
          isBroken = true;
          throw error;
        }
      }

      try {
        let run = runners.get(client);
        if (!run) {
          await command(settings);
          run = postgresRunner(client);
          runners.set(client, run);
        }
        return await use({ run, command });
      } catch (error) {
        // Trouble with the connection, or a server that is now a standby, needs a fresh connection.
        isBroken ||= error instanceof Error && !isContention(error);
        throw error;
      } finally {
        client.release(isBroken);
      }
    },
    close: async () => (pool.ending ? undefined : pool.end()),
  };
}

/** The server undid the transaction to let another through. */
export function isContention(error: unknown): boolean {
  return error instanceof pg.DatabaseError && (error.code === "40P01" || error.code === "40001");
}
