// Where `backup`, `restore` and `move` find a store.

import { type Command, Option } from "commander";
import { publicUrl } from "../../config/store.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Place } from "../../runtime/node/backups/place.js";
import { postgresPlace } from "../../runtime/node/backups/postgres-place.js";
import { sqlitePlace } from "../../runtime/node/backups/sqlite-place.js";
import { databaseUrl, hasDatabase } from "../../runtime/node/database.js";
import { readConfigFile } from "../../runtime/node/input-file.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import { connectToGateway, type GatewayOptions } from "./merchant-client.js";
import { workerPlace } from "./worker-place.js";
import { isWorkersProject } from "./workers-project.js";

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
    `the address of a store on Workers, unless this is its project. Needs ${TOKEN_VARIABLE}`,
  );
}

/** The command's options. In a Worker's project, they name the Worker unless they name another place. */
export async function placeOptions<Options extends PlaceOptions>(
  command: Command,
): Promise<Options> {
  const options = command.opts<Options>();
  const isNamed =
    options.url !== undefined ||
    command.getOptionValueSource("data") !== "default" ||
    databaseUrl(process.env) !== undefined;
  if (isNamed || !isWorkersProject(options.config)) return options;
  const url = publicUrl((await readConfigFile(options.config)).store);
  if (hasDatabase(options.data)) {
    throw new SetupError(
      `This project has a Worker, and a store on this computer too. Add --url ${url} for the Worker, or --data ${options.data} for the other.`,
    );
  }
  return { ...options, url };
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
