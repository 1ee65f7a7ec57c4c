import pg from "pg";
import { SetupError } from "../../../lib/errors.js";
import { SECOND } from "../../../lib/time.js";
import type { Database, Work } from "../database.js";
import { CREATE_VERSIONS, READ_VERSION, upgrade } from "../migrate.js";
import { migrations } from "./migrations.generated.js";
import { clientConfig, createPool, ignore, isContention, SCHEMA, type Session } from "./pool.js";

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
