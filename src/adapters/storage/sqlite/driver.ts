import { createRequire } from "node:module";
import type BetterSqlite3 from "better-sqlite3";
import { errorText, SetupError } from "../../../lib/errors.js";

const require = createRequire(import.meta.url);

/** Version 13 needs N-API 10 and crashes Node 20; version 12 aborts on Node 24. So there are two. */
export function driverPath(): string {
  const isNew = Number(process.versions.napi) >= 10;
  return require.resolve(isNew ? "better-sqlite3" : "better-sqlite3-node20");
}

export function loadDriver(): typeof BetterSqlite3 {
  try {
    const Driver: typeof BetterSqlite3 = require(driverPath());
    // The native part loads only when a database is opened.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    throw new SetupError(
      `SQLite could not be loaded (${errorText(error).split(/\n| Tried:/)[0]}). Use Node 22 or later, or ` +
        "install python3, make and a C++ compiler and then install this package again.",
    );
  }
}
