import { join } from "node:path";
import type { Row } from "../../src/adapters/storage/copies/pages.js";
import { workerPlace } from "../../src/cli/shared/worker-place.js";
import type { Place } from "../../src/runtime/node/backups/place.js";
import { postgresPlace } from "../../src/runtime/node/backups/postgres-place.js";
import { sqlitePlace } from "../../src/runtime/node/backups/sqlite-place.js";
import { withStaged } from "../../src/runtime/node/backups/staging.js";
import { openDatabase } from "../../src/runtime/node/database.js";
import { type StoreOptions, scratch, TOKEN, testStore } from "./gateway.js";
import { type TestWorker, testWorker } from "./worker.js";

type Options = Pick<StoreOptions, "settings" | "products" | "secrets">;

/** A running store and the place that it is kept in. `stop` is what a restore or a move needs. */
export async function nodeSite(options?: Options, DATABASE_URL = "") {
  const data = join(scratch(), "data");
  const store = await testStore({
    ...options,
    openDatabase: () => openDatabase(data, { DATABASE_URL }),
  });
  const place = DATABASE_URL ? await postgresPlace(DATABASE_URL) : sqlitePlace(data);
  return { store, place, stop: () => store.database.close(), start: store.restart };
}

export async function workerSite(options?: Options) {
  const store = await testWorker(options);
  return { store, place: placeOfWorker(store), stop: async () => {}, start: async () => {} };
}

export type Site = Awaited<ReturnType<typeof nodeSite | typeof workerSite>>;

export function placeOfWorker({ url }: TestWorker, fetch = globalThis.fetch, token = TOKEN) {
  return workerPlace({ url, token, fetch, wait: async () => {} });
}

/** Every row that a copy of the store has, by table. */
export function rowsAt(place: Pick<Place, "read">) {
  return place.read((snapshot) =>
    withStaged(scratch(), snapshot, async (staged) => {
      const rows: Record<string, Row[]> = {};
      for (const page of staged.pages())
        rows[page.table] = [...(rows[page.table] ?? []), ...page.rows];
      return rows;
    }),
  );
}
