// A store on Workers as a `Place`, through the routes in runtime/worker/copies.ts.

import { z } from "zod";
import { FORMAT, MAX_PAGE_BYTES, Page } from "../../adapters/storage/copies/pages.js";
import { StoreSummary } from "../../adapters/storage/copies/summary.js";
import type { Place } from "../../runtime/node/backups/place.js";
import { type Connection, callMerchantApi } from "./merchant-client.js";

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
