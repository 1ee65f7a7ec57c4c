import { describe } from "vitest";
import { openPostgres } from "../../src/adapters/storage/postgres/database.js";
import { type StoreOptions, type TestStore, testStore } from "./gateway.js";
import { POSTGRES, usePostgres } from "./postgres.js";
import { type TestWorker, testWorker } from "./worker.js";

export type AnyStore = TestStore | TestWorker;
type Options = Pick<StoreOptions, "settings" | "products" | "secrets">;

/**
 * Runs a suite on SQLite, PostgreSQL and workerd. Its tests keep to what both kinds of store have,
 * and await `advance`.
 */
export function onEachRuntime(suite: (open: (options?: Options) => Promise<AnyStore>) => void) {
  describe("on SQLite", () => suite(testStore));

  describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
    const server = usePostgres();
    suite(async (options) => {
      const url = await server.create();
      return testStore({ ...options, openDatabase: () => openPostgres(url) });
    });
  });

  describe("on workerd", () => suite(testWorker));
}
