// Lends a store to a command that only reads it. Opening a store migrates it, which would pull it from
// under an earlier release that is still serving. So a store in an earlier format is read from a copy.

import { tmpdir } from "node:os";
import { FORMAT } from "../../../adapters/storage/copies/pages.js";
import { NO_STORE } from "../../../adapters/storage/copies/summary.js";
import type { Database } from "../../../adapters/storage/database.js";
import { openSqlite } from "../../../adapters/storage/sqlite/node.js";
import { openThrowaway } from "../../../adapters/storage/sqlite/throwaway.js";
import { databaseUrl, hasDatabase } from "../database.js";
import { openRecordedStore, requireOwnStore, type StoreLocation } from "../store-record.js";
import { postgresPlace } from "./postgres-place.js";
import { sqlitePlace } from "./sqlite-place.js";
import { withStaged } from "./staging.js";

/** Where there is no database, it makes none, and lends an empty one. */
export async function inspectStore<T>(
  location: StoreLocation,
  use: (database: Database) => Promise<T>,
): Promise<T> {
  const lend = (database: Database): Promise<T> => use(database).finally(() => database.close());
  if (!hasDatabase(location.data, location.env)) return lend(openThrowaway());

  const url = databaseUrl(location.env);
  const place = url === undefined ? sqlitePlace(location.data) : await postgresPlace(url);
  // If it cannot be read, opening it says why.
  const { id, format = FORMAT } = await place.summary().catch(() => NO_STORE);
  if (format >= FORMAT) return lend(await openRecordedStore(location));

  await requireOwnStore(location, id);
  return place.read((snapshot) =>
    withStaged(tmpdir(), snapshot, (staged) => lend(openSqlite(staged.close()))),
  );
}
