// Where `backup`, `restore` and `move` find a store.

import { Option } from "commander";
import { z } from "zod";
import { FORMAT, MAX_PAGE_BYTES, Page } from "../../adapters/storage/copies/pages.js";
import { StoreSummary } from "../../adapters/storage/copies/summary.js";
import { errorText, SetupError } from "../../lib/errors.js";
import type { Place } from "../../runtime/node/backups/place.js";
import { postgresPlace } from "../../runtime/node/backups/postgres-place.js";
import { sqlitePlace } from "../../runtime/node/backups/sqlite-place.js";
import { databaseUrl } from "../../runtime/node/database.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import {
  type Connection,
  callMerchantApi,
  connect,
  type GatewayOptions,
} from "./merchant-client.js";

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
  workers: async (options) => workerPlace(await connect(options)),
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
    const cause = errorText(error instanceof AggregateError ? error.errors[0] : error);
    throw new SetupError(`${failure}: ${cause}`, { cause: error });
  }
}

const Done = z.object({});
const Begun = z.object({ id: z.uuid() });
const BegunDownload = Begun.extend({ format: z.int().min(1) });
const NextPage = z.strictObject({ page: Page.optional() });

export function workerPlace(connection: Connection): Place {
  const forPages = { ...connection, maxAnswerBytes: MAX_PAGE_BYTES };
  const call = <T>(method: string, path: string, schema: z.ZodType<T>, body?: object): Promise<T> =>
    callMerchantApi(forPages, method, `/storage${path}`, schema, body);
  // The Worker gives up a copy by itself, if it is not told to.
  const end = (path: string): Promise<unknown> => call("DELETE", path, Done).catch(() => undefined);

  async function* pagesAt(path: string): AsyncGenerator<Page> {
    for (let number = 0; ; number++) {
      const { page } = await call("GET", `${path}/${number}`, NextPage);
      if (!page) return;
      yield page;
    }
  }

  return {
    name: `the Worker at ${connection.url}`,
    stagingFolder: ".",
    summary: () => call("GET", "", StoreSummary),
    async read(use) {
      const { id, format } = await call("POST", "/downloads", BegunDownload);
      const path = `/downloads/${id}`;
      return use({ format, pages: pagesAt(path) }).finally(() => end(path));
    },
    requireStopped: async () => {},
    setMove: async (move) => void (await call("PUT", "/move", Done, { move })),
    async replace(staged) {
      const path = `/uploads/${(await call("POST", "/uploads", Begun, { format: FORMAT })).id}`;
      try {
        let rows = 0;
        for (const page of staged.pages()) {
          await call("PUT", path, Done, page);
          rows += page.rows.length;
        }
        await call("POST", `${path}/finish`, Done, { rows });
      } finally {
        await end(path);
      }
    },
  };
}
