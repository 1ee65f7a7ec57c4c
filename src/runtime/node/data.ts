import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../config/parse.js";
import { errorText } from "../../log.js";
import type { Database } from "../../storage/database.js";
import { openSqlite } from "../../storage/sqlite/node.js";

export function databaseFile(folder: string): string {
  return join(folder, "agent-offers.sqlite");
}

/** The database holds costs, floors and the store's keys, so only its owner may read it. */
export async function openData(folder: string): Promise<Database> {
  const file = databaseFile(folder);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    closeSync(openSync(file, "a", 0o600));
    return openSqlite(file);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`${file} cannot be opened: ${errorText(error)}`);
  }
}
