// Where `backup`, `restore` and `move` find a store.

import { Option } from "commander";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Place } from "../../runtime/node/backups/place.js";
import { postgresPlace } from "../../runtime/node/backups/postgres-place.js";
import { sqlitePlace } from "../../runtime/node/backups/sqlite-place.js";
import { databaseUrl } from "../../runtime/node/database.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { connectToGateway, type GatewayOptions } from "./merchant-client.js";
import { workerPlace } from "./worker-place.js";

export interface PlaceOptions extends GatewayOptions {
  readonly data: string;
}

export const PLACES = {
  sqlite: async ({ data }) => sqlitePlace(data),
  async postgres() {
    const url = databaseUrl(process.env);
    if (!url) throw new SetupError("Set DATABASE_URL to the PostgreSQL database.");
    return postgresPlace(url);
  },
  workers: async (options) => workerPlace(await connectToGateway(options)),
} satisfies Record<string, (options: PlaceOptions) => Promise<Place>>;

export function workerOption(): Option {
  return new Option(
    "--url <gateway>",
    `the address of a store on Workers. Needs ${TOKEN_VARIABLE}`,
  );
}

/** The Worker at `--url`, or else the database that `serve` would open. */
export function placeOf(options: PlaceOptions): Promise<Place> {
  if (options.url !== undefined) return PLACES.workers(options);
  return PLACES[databaseUrl(process.env) ? "postgres" : "sqlite"](options);
}

/** A disk's or a database's own error needs no stack, only a word on what it stopped. */
export async function explained<T>(failure: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw new SetupError(`${failure}: ${errorText(error)}`, { cause: error });
  }
}
