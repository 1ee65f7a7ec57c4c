// Remembers which store a configuration runs on, in a file outside the data folder. A wrong folder
// or DATABASE_URL would otherwise begin a new store: no earlier code would redeem, and its new
// secret would give agents a second clue to every floor.

import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolve, sep } from "node:path";
import { z } from "zod";
import type { Database } from "../../adapters/storage/database.js";
import { readKeys } from "../../adapters/storage/settings.js";
import type { Config } from "../../config/schema.js";
import { hashOf } from "../../lib/crypto.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Secrets } from "../../lib/secrets.js";
import { databaseFile, databaseUrl, hasDatabase, openDatabase, withReadOnly } from "./database.js";

export const RECORD_SUFFIX = ".store-id";

const Recorded = z.object({ id: z.string(), host: z.string(), database: z.string() });
type Recorded = z.output<typeof Recorded>;

interface StoreLocation {
  /** The configuration's path. Absent if it was given as an object. */
  readonly file?: string;
  readonly config: Config;
  readonly data: string;
  readonly env: Secrets;
}

/**
 * Opens the database, unless the configuration is known to have run on another store. Ids are
 * compared, and not paths, so a folder can be moved and a backup restored anywhere.
 */
export async function openRecordedStore(location: StoreLocation): Promise<Database> {
  const { data, env } = location;
  // Before opening, which would make the folder.
  if (!hasDatabase(data, env)) requireRecordedStore(location, undefined);
  const database = await openDatabase(data, env);
  try {
    requireRecordedStore(location, await storeId(database));
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** `id` is that of the store at the location, if there is one. */
export function requireRecordedStore(location: StoreLocation, id: string | undefined): void {
  const path = recordPath(location);
  const recorded = readRecord(location);
  if (!recorded || recorded.id === id) return;
  const here = placeOf(location);
  const found = id === undefined ? "no store" : "a different store";
  throw new SetupError(
    `There is ${found} in ${here}, but this configuration has run before, on the store ` +
      `${recorded.database === here ? "that was there" : `in ${recorded.database}`}. ` +
      "Point --data (`data` in code) or DATABASE_URL at that store, or restore its backup. " +
      `To go on without its offers and codes, delete ${path} and try again.`,
  );
}

/** A failure is only logged, because the configuration's folder may be read-only on purpose. */
export async function recordStore(
  location: StoreLocation,
  database: Database,
  log: Log,
): Promise<void> {
  const path = recordPath(location);
  const id = await storeId(database);
  const recorded = readRecord(location);
  const place = placeOf(location);
  if (!path || (recorded?.id === id && recorded?.database === place)) return;
  const partial = `${path}.${crypto.randomUUID()}`;
  try {
    writeFileSync(partial, `${JSON.stringify({ id, host: hostOf(location), database: place })}\n`);
    renameSync(partial, path);
  } catch (error) {
    log("warn", "store_not_recorded", { cause: errorText(error) });
    if (existsSync(partial)) rmSync(partial);
  }
}

/** Where this configuration's store is, if it is known not to be the one with this id. */
export function otherRecordedStore(file: string, id: string | undefined): string | undefined {
  const recorded = parseRecord(file + RECORD_SUFFIX);
  return recorded?.id === id ? undefined : recorded?.database;
}

/** The public half of the signing key: every store has one, and it is no secret. */
async function storeId(database: Database): Promise<string | undefined> {
  return (await readKeys(database))?.signingKey.x;
}

/** Reads a SQLite file without migrating it. */
export function storeIdInFile(file: string): string | undefined {
  const select = "select value ->> '$.signingKey.x' from settings where name = 'keys'";
  return withReadOnly(file, (connection) => connection.prepare<[], string>(select).pluck().get());
}

/** Settings in code have no file. The working directory stands for them, if the data is inside it. */
function recordPath(location: StoreLocation): string | undefined {
  if (location.file !== undefined) return resolve(location.file) + RECORD_SUFFIX;
  if (!resolve(location.data).startsWith(process.cwd() + sep)) return undefined;
  return resolve(`agent-offers-${hashOf(location.config.store.url).slice(0, 8)}${RECORD_SUFFIX}`);
}

/** A record for another host is not this shop's: it came along when a trial was copied to a server. */
function readRecord(location: StoreLocation): Recorded | undefined {
  const path = recordPath(location);
  const recorded = path === undefined ? undefined : parseRecord(path);
  return recorded?.host === hostOf(location) ? recorded : undefined;
}

function parseRecord(path: string): Recorded | undefined {
  try {
    return Recorded.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return undefined;
  }
}

function hostOf({ config }: StoreLocation): string {
  return new URL(config.store.url).hostname;
}

/** Leaves out the user and the password. */
function placeOf({ data, env }: StoreLocation): string {
  const url = databaseUrl(env);
  if (url === undefined) return resolve(databaseFile(data));
  const name = /^[^?#]*@([\w.:[\]-]*\/[\w-]+)(?:\?[^@]*)?$/.exec(url)?.[1];
  return name ? `the PostgreSQL database ${name}` : "a PostgreSQL database";
}
