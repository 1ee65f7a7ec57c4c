import { DrizzleQueryError } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { bigint, customType, index, pgTable, primaryKey } from "drizzle-orm/pg-core";
import type { PoolClient } from "pg";
import pg from "pg";
import { SetupError } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import {
  type Builder,
  CREATE_VERSIONS,
  type Database,
  READ_VERSION,
  type Statement,
  type Step,
  upgrade,
  type Work,
} from "../database.js";
import { defineTables, type TableKit, type Tables } from "../tables.js";
import { migrations } from "./migrations.generated.js";

const TIMEOUT_MS = 5 * SECOND;
const MAX_TRIES = 5;
const INSUFFICIENT_PRIVILEGE = "42501";
/** Advisory locks are named by two numbers. The first spells "AOff". */
const LOCKS = { space: 0x414f6666, migration: 1, exclusive: 2 };

/** Connects to a database, and migrates it. */
export async function openPostgres(url: string, timeoutMs = TIMEOUT_MS): Promise<Database> {
  /** The lock ends with its connection, so an instance that dies cannot keep it. */
  async function holding<T>(lock: number, task: (client: pg.Client) => Promise<T>): Promise<T> {
    const client = new pg.Client(clientConfig(url, timeoutMs)).on("error", ignore);
    try {
      await client.connect();
      await client.query("set statement_timeout = 0");
      await client.query("select pg_advisory_lock($1, $2)", [LOCKS.space, lock]);
      return await task(client);
    } finally {
      await client.end();
    }
  }

  await holding(LOCKS.migration, migrate);
  const pool = createPool(url, timeoutMs);
  return {
    read: (work) => pool.lend(({ run }) => run(work())),
    write: (work) => pool.lend((session) => transact(session, work)),
    exclusively: (task) => holding(LOCKS.exclusive, () => task()),
    close: pool.close,
  };
}

async function transact<T>({ run, command }: Session, work: () => Work<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    // Each condition is a conditional write, which at this level sees what a rival has committed.
    await command("begin isolation level read committed");
    try {
      const value = await run(work());
      await command("commit");
      return value;
    } catch (error) {
      // After any other error the pool drops the connection, which undoes the work without a wait.
      if (error instanceof Error && !isContention(error)) throw error;
      await command("rollback");
      if (!isContention(error) || tries === MAX_TRIES) throw error;
    }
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
  await client.query(CREATE_VERSIONS);
  const [{ version }] = (await client.query(READ_VERSION)).rows;
  for (const statement of upgrade(migrations, version)) await client.query(statement);
  await client.query("commit");
}

async function createSchema(client: pg.Client): Promise<void> {
  try {
    await client.query(`create schema ${SCHEMA}`);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || error.code !== INSUFFICIENT_PRIVILEGE) throw error;
    const role = client.escapeIdentifier(client.user ?? "");
    throw new SetupError(
      `The role ${role} may not make a schema. Have the database's owner run: ` +
        `create schema ${SCHEMA} authorization ${role};`,
    );
  }
}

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

interface Prepared {
  execute(params: object): Promise<unknown>;
}

export type Runner = <T>(work: Work<T>) => Promise<T>;

/** Runs work on one connection, which keeps the statements that it has prepared. */
export function postgresRunner(client: PoolClient): Runner {
  const db = drizzle({ client, casing: "snake_case" }) as unknown as Builder["db"];
  const builder: Builder = { db, t: tables, dialect: "postgres" };
  const cache = new Map<Statement, Prepared>();

  function prepare(statement: Statement): Prepared {
    let prepared = cache.get(statement);
    if (!prepared) {
      const query = statement.build(builder) as { prepare(name?: string): unknown };
      prepared = query.prepare(statement.reused ? `s${cache.size}` : undefined) as Prepared;
      if (statement.reused) cache.set(statement, prepared);
    }
    return prepared;
  }

  async function execute({ statement, params }: Step): Promise<unknown> {
    try {
      return await prepare(statement).execute(withoutNul(params));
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

/** PostgreSQL refuses NUL, even as a value to look for. It becomes what a lone surrogate becomes. */
function withoutNul(params: object): object {
  let clean = params;
  for (const [name, value] of Object.entries(params)) {
    if (typeof value !== "string" || !value.includes("\0")) continue;
    clean = { ...clean, [name]: value.replaceAll("\0", "\uFFFD") };
  }
  return clean;
}

const kit = {
  table: pgTable,
  // Ids and cursors rely on SQLite's order, whatever locale the database was made with.
  text: customType<{ data: string }>({ dataType: () => 'text COLLATE "C"' }),
  integer: () => bigint({ mode: "number" }),
  index,
  primaryKey,
} satisfies Record<keyof TableKit, unknown>;

export const tables: Tables = defineTables(kit as unknown as TableKit);
