// PostgreSQL, through `pg`. Several instances of the gateway can share one database.

import { DrizzleQueryError } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { bigint, customType, index, pgTable, primaryKey } from "drizzle-orm/pg-core";
import pg from "pg";
import { SetupError } from "../../../lib/errors.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import {
  CREATE_VERSIONS,
  type Database,
  pendingMigrations,
  type QueryContext,
  READ_VERSION,
  type Statement,
  type Step,
  type Work,
} from "../database.js";
import { defineTables, type TableBuilders, type Tables } from "../tables.js";
import { migrations } from "./migrations.generated.js";

/** The database may be the shop's too, with a `products` or `jobs` table of its own. */
const SCHEMA = "agent_offers";
const CONNECTIONS = 10;
const TIMEOUT_MS = 5 * SECOND;
const MAX_TRIES = 5;
/** An advisory lock is named by two numbers. The first spells "AOff". */
const LOCKS = { namespace: 0x414f6666, migration: 1, exclusive: 2 };
const SQLSTATE = { serializationFailure: "40001", deadlock: "40P01", noPrivilege: "42501" };

const builders = {
  table: pgTable,
  // Ids and cursors rely on SQLite's sort order, whatever locale the database was made with.
  text: customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' }),
  integer: () => bigint({ mode: "number" }),
  index,
  primaryKey,
} satisfies Record<keyof TableBuilders, unknown>;

export const tables: Tables = defineTables(builders as unknown as TableBuilders);

/** A pooled connection, while it is checked out. */
interface Session {
  run: Runner;
  command(text: string): Promise<void>;
}

type Runner = <T>(work: Work<T>) => Promise<T>;

interface PreparedQuery {
  execute(params: object): Promise<unknown>;
}

/** Connects and migrates. Waits for a connection, a lock or an answer all have a time limit. */
export async function openPostgres(url: string, timeoutMs = TIMEOUT_MS): Promise<Database> {
  const config: pg.ClientConfig = {
    connectionString: url,
    fallback_application_name: "agent-offers",
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: timeoutMs,
  };
  await withLock(config, LOCKS.migration, migrate);

  const pool = new pg.Pool({
    ...config,
    max: CONNECTIONS,
    // Longer than the server's own timeout, which should fire first.
    query_timeout: timeoutMs * 1.2,
    idleTimeoutMillis: MINUTE,
    allowExitOnIdle: true,
  });
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const runners = new WeakMap<pg.PoolClient, Runner>();

  async function withSession<T>(use: (session: Session) => Promise<T>): Promise<T> {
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
        await command(sessionSettings(timeoutMs));
        run = createRunner(client);
        runners.set(client, run);
      }
      return await use({ run, command });
    } catch (error) {
      isBroken ||= needsNewConnection(error);
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  return {
    read: (work) => withSession(({ run }) => run(work())),
    write: (work) => withSession((session) => transact(session, work)),
    exclusively: (task) => withLock(config, LOCKS.exclusive, () => task()),
    close: async () => (pool.ending ? undefined : pool.end()),
  };
}

/** The timeouts free the locks of an instance that freezes. A commit must be on disk when it returns. */
function sessionSettings(timeoutMs: number): string {
  return `set search_path = ${SCHEMA};
    set statement_timeout = ${timeoutMs};
    set idle_in_transaction_session_timeout = ${timeoutMs * 3};
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;
}

async function transact<T>({ run, command }: Session, work: () => Work<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    // This level is enough: every check is a conditional write, which sees what others have committed.
    await command("begin isolation level read committed");
    try {
      const value = await run(work());
      await command("commit");
      return value;
    } catch (error) {
      // Dropping the connection rolls back too, without waiting for a server that may be gone.
      if (needsNewConnection(error)) throw error;
      await command("rollback");
      if (!isContention(error) || tries === MAX_TRIES) throw error;
    }
  }
}

/** Runs work on one connection, and prepares each statement there on first use. */
function createRunner(client: pg.PoolClient): Runner {
  const db = drizzle({ client, casing: "snake_case" }) as unknown as QueryContext["db"];
  const cache = new Map<Statement, PreparedQuery>();

  async function execute({ statement, params }: Step): Promise<unknown> {
    let query = cache.get(statement);
    if (!query) {
      const built: { prepare(name: string): unknown } = statement({
        db,
        t: tables,
        dialect: "postgres",
      });
      query = built.prepare(`s${cache.size}`) as PreparedQuery;
      cache.set(statement, query);
    }
    try {
      return await query.execute(withoutNul(params));
    } catch (error) {
      // Drizzle's wrapper quotes the parameters, and so would put codes and floors in the log.
      throw error instanceof DrizzleQueryError ? error.cause : error;
    }
  }

  return async (work) => {
    let step = work.next();
    while (!step.done) step = work.next(await execute(step.value));
    return step.value;
  };
}

/** PostgreSQL refuses NUL, even in a search. It becomes U+FFFD, as a lone surrogate does. */
function withoutNul(params: object): object {
  let clean = params;
  for (const [name, value] of Object.entries(params)) {
    if (typeof value !== "string" || !value.includes("\0")) continue;
    clean = { ...clean, [name]: value.replaceAll("\0", "\uFFFD") };
  }
  return clean;
}

/** The lock has a connection of its own and ends with it, so an instance that dies cannot keep it. */
async function withLock<T>(
  config: pg.ClientConfig,
  lock: number,
  task: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = new pg.Client(config).on("error", ignore);
  try {
    await client.connect();
    await client.query("set statement_timeout = 0");
    await client.query("select pg_advisory_lock($1, $2)", [LOCKS.namespace, lock]);
    return await task(client);
  } finally {
    await client.end();
  }
}

async function migrate(client: pg.Client): Promise<void> {
  const [{ server_encoding: encoding }] = (await client.query("show server_encoding")).rows;
  if (encoding !== "UTF8") {
    throw new SetupError(
      `The database's encoding is ${encoding}. Make one with \`createdb --encoding UTF8 --template template0\`.`,
    );
  }
  await client.query("begin");
  // Not `if not exists`, which would need the right to make a schema even when there is one.
  const found = await client.query("select 1 from pg_namespace where nspname = $1", [SCHEMA]);
  if (found.rowCount === 0) await createSchema(client);
  await client.query(`set search_path = ${SCHEMA}`);
  // Not `if not exists` either, which a read-only database refuses.
  const [{ versions }] = (await client.query("select to_regclass('schema_versions') as versions"))
    .rows;
  if (versions === null) await client.query(CREATE_VERSIONS);
  const [{ version }] = (await client.query(READ_VERSION)).rows;
  for (const statement of pendingMigrations(migrations, version)) await client.query(statement);
  await client.query("commit");
}

async function createSchema(client: pg.Client): Promise<void> {
  try {
    await client.query(`create schema ${SCHEMA}`);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || error.code !== SQLSTATE.noPrivilege) throw error;
    const role = client.escapeIdentifier(client.user ?? "");
    throw new SetupError(
      `The role ${role} may not make a schema. Have the database's owner run: ` +
        `create schema ${SCHEMA} authorization ${role};`,
    );
  }
}

/** The server undid the transaction to let another through, so it is worth trying again. */
function isContention(error: unknown): boolean {
  return (
    error instanceof pg.DatabaseError &&
    (error.code === SQLSTATE.deadlock || error.code === SQLSTATE.serializationFailure)
  );
}

/**
 * Any other Error may mean a broken connection, or a server that has become a standby. The ledger
 * rolls back on purpose by throwing something that is not an Error.
 */
function needsNewConnection(error: unknown): boolean {
  return error instanceof Error && !isContention(error);
}

/** An `error` event with no listener would end the process. The next statement reports the failure. */
function ignore(): void {}
