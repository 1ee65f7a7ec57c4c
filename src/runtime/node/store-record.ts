// Remembers which store a configuration runs on, in a file outside the data folder. A wrong folder
// or DATABASE_URL would otherwise begin a new store: no earlier code would redeem, and its new
// secret would give agents a second clue to every floor.

import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { isAbsolute, resolve, sep } from "node:path";
import { z } from "zod";
import { RESTORED_AT, sqlRestores } from "../../adapters/storage/arrivals.js";
import { laterRotations, type StoreSummary } from "../../adapters/storage/copies/summary.js";
import type { Database } from "../../adapters/storage/database.js";
import { ROTATIONS, readKeys, readSetting, sqlSetting } from "../../adapters/storage/settings.js";
import type { Config } from "../../config/schema.js";
import { hashOf } from "../../lib/crypto.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import type { Secrets } from "../../lib/secrets.js";
import {
  databaseFile,
  databaseUrl,
  hasDatabase,
  openDatabase,
  serverName,
  summaryIfReadable,
  summaryOfFile,
  useAlone,
} from "./database.js";

export const RECORD_SUFFIX = ".store-id";

const Recorded = z.object({
  id: z.string(),
  host: z.string(),
  database: z.string(),
  restoredAt: z.number().optional(),
});
type Recorded = z.output<typeof Recorded>;

/** A store in one place, as messages name that. */
type Copy = Pick<StoreSummary, "id" | "restoredAt"> & { readonly database: string };

export interface StoreLocation {
  /** The configuration's path. Absent if it was given as an object. */
  readonly file?: string;
  readonly config: Config;
  readonly data: string;
  readonly env: Secrets;
}

/**
 * Opens the database, unless the configuration is known to have run on another store. Ids are
 * compared, and not paths, so a folder can be moved.
 */
export async function openRecordedStore(location: StoreLocation): Promise<Database> {
  const { data, env } = location;
  // Before opening, which would make the folder.
  if (!hasDatabase(data, env)) requireRecordedStore(location, undefined);
  const database = await openDatabase(data, env);
  try {
    await requireOwnStore(location, await storeId(database));
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** `id` is that of the store at the location, if there is one. */
export async function requireOwnStore(
  location: StoreLocation,
  id: string | undefined,
): Promise<void> {
  await requireNoHiddenStore(location, id);
  requireRecordedStore(location, id);
}

/**
 * Refuses an unused PostgreSQL database while the data folder holds a SQLite store. It works
 * without a record, since release 0.1.0 wrote none, and a read-only folder gets none.
 */
async function requireNoHiddenStore(
  location: StoreLocation,
  idThere: string | undefined,
): Promise<void> {
  const url = databaseUrl(location.env);
  const file = resolve(databaseFile(location.data));
  if (url === undefined || (idThere && readRecord(location)?.id === idThere)) return;
  const { id, move } = idThere ? summaryIfReadable(file) : summaryOfFile(file);
  if (id === undefined || id === idThere) return;
  const { postgresCopies } = await import("../../adapters/storage/postgres/copies.js");
  // Any start makes a store's keys, so only an offer shows that the one there is meant.
  if ((await postgresCopies(url).summary()).isUsed) return;
  const found =
    move?.stage === "left"
      ? `the one in ${file} has moved to ${move.to}. Correct DATABASE_URL.`
      : `there is one in ${file}. Carry it over with \`agent-offers move sqlite postgres\`, or unset DATABASE_URL.`;
  throw new SetupError(
    `There is ${idThere ? "only an unused" : "no"} store in ${placeOf(location)}, but ${found} To begin an empty store, move that file away.`,
  );
}

/**
 * Refuses a copy of the store that the configuration has left behind, as after a restore to another
 * folder. It lacks all that has happened since, so codes that are spent would work in it.
 */
export function requireLatestCopy(file: string, here: Copy): void {
  requireRecordedCopy(file + RECORD_SUFFIX, here);
}

/** The same for an open store, unless it has just been restored, and so will take over. */
export async function requireLatestStore(
  location: StoreLocation,
  database: Database,
): Promise<void> {
  const path = recordPath(location);
  if (path && readRecord(location) && !(await sqlRestores(database).isPending()))
    requireRecordedCopy(path, await copyAt(location, database));
}

/** For a gateway that is about to serve. */
export async function claimLatestCopy(
  location: StoreLocation,
  database: Database,
  log: Log,
): Promise<void> {
  if (!(await sqlRestores(database).isPending())) return requireLatestStore(location, database);
  const recorded = readRecord(location);
  if (recorded && isLeftBehind(await copyAt(location, database), recorded)) {
    requireStopped(recorded);
    await takeRotations(summaryIfReadable(recorded.database), database);
  }
  await recordStore(location, database, log);
}

/** A copy that is still selling is the real store, and a rehearsal must not take its place. */
function requireStopped({ database: file }: Copy): void {
  try {
    if (!isAbsolute(file) || useAlone(file, () => {})) return;
  } catch {
    // A copy that cannot even be opened is a reason to restore.
    return;
  }
  throw new SetupError(
    `A gateway is still using ${file}. Stop it first, if the restored store is to take its place. To rehearse, serve this one with a copy of the settings file.`,
  );
}

/** The earlier copy may have served on after the restore, and had a leaked key or token ended. */
async function takeRotations({ id, rotations }: StoreSummary, database: Database): Promise<void> {
  if (!rotations || id !== (await storeId(database))) return;
  await sqlSetting<StoreSummary["rotations"]>(database, ROTATIONS).update(rotations, (stored) =>
    laterRotations(stored, rotations),
  );
}

function requireRecordedCopy(path: string, here: Copy): void {
  const recorded = parseRecord(path);
  if (!recorded || recorded.id !== here.id || !isLeftBehind(here, recorded)) return;
  throw new SetupError(
    `This store last ran in ${recorded.database}, so the copy in ${here.database} is out of date. ` +
      `If that was only a rehearsal, and this copy has the real sales, delete ${resolve(path)} and try again. ` +
      "Otherwise point --data (`data` in code) or DATABASE_URL at that one, or go back with `agent-offers restore`.",
  );
}

/**
 * Whether the store last ran in another copy. A recorded file that is gone counts as moved here.
 * PostgreSQL databases are compared by their last restore, since a pooler gives one a second name.
 */
function isLeftBehind(here: Copy, recorded: Copy): boolean {
  if (!isAbsolute(recorded.database))
    return isAbsolute(here.database) || (here.restoredAt ?? 0) < (recorded.restoredAt ?? 0);
  const [earlier, present] = [recorded, here].map(({ database: path }) =>
    existsSync(path) ? statSync(path, { bigint: true }) : undefined,
  );
  return earlier !== undefined && (earlier.dev !== present?.dev || earlier.ino !== present.ino);
}

/** After a restore or a move: changes the configuration's record, if it has one that `isAffected`. */
export function updateRecord(
  file: string,
  change: Omit<Recorded, "host">,
  isAffected: (recorded: Recorded) => boolean,
): void {
  const path = file + RECORD_SUFFIX;
  const recorded = parseRecord(path);
  if (!recorded || !isAffected(recorded)) return;
  writeRecord(path, { host: recorded.host, ...change }, (cause) =>
    console.error(`Warning: delete ${path} before the next start. It is out of date: ${cause}`),
  );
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
  const { id, database: place, restoredAt } = await copyAt(location, database);
  const old = readRecord(location);
  if (!path || !id || (old?.id === id && old.database === place && old.restoredAt === restoredAt))
    return;
  writeRecord(path, { id, host: hostOf(location), database: place, restoredAt }, (cause) =>
    log("warn", "store_not_recorded", { cause }),
  );
}

async function copyAt(location: StoreLocation, database: Database): Promise<Copy> {
  const restoredAt = await database.read(() => readSetting<number>(RESTORED_AT));
  return { id: await storeId(database), database: placeOf(location), restoredAt };
}

function writeRecord(path: string, record: Recorded, onFailure: (cause: string) => void): void {
  try {
    // In place, because a service's user may own this file and not its folder, and must go on owning it.
    writeFileSync(path, `${JSON.stringify(record)}\n`, { flush: true });
  } catch (error) {
    onFailure(errorText(error));
  }
}

/** Where the store with this id last ran, if it is this configuration's. */
export function recordedPlaceOf(file: string, id: string): string | undefined {
  const recorded = parseRecord(file + RECORD_SUFFIX);
  return recorded?.id === id ? recorded.database : undefined;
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

function placeOf({ data, env }: StoreLocation): string {
  const url = databaseUrl(env);
  return url === undefined ? resolve(databaseFile(data)) : serverName(url);
}
