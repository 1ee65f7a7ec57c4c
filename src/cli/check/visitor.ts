// The live check's way onto the network. It remembers each response, for `diagnose`.

import { type Network, storeFetch } from "../../buyer/client/transport.js";
import { readBoundedText } from "../../lib/read-body.js";
import type { Seen } from "./diagnosis.js";

const MAX_PAGE_BYTES = 2 * 1024 * 1024;

export interface Visitor {
  readonly fetch: typeof fetch;
  readonly seen: readonly Seen[];
  /** Undefined if the latest request got no response. */
  last(): Seen | undefined;
}

/** Only the `named` origins may be private, because a page of the shop can link to anywhere. */
export function createVisitor(shop: string, network: Network): Visitor {
  const guarded = storeFetch(shop, network);
  const seen: Seen[] = [];
  let last: Seen | undefined;
  return {
    seen,
    last: () => last,
    async fetch(input, init = {}) {
      const url = String(input);
      last = undefined;
      const send = network.named.has(new URL(url).origin) ? network.fetch : guarded;
      const response = await send(url, init);
      const { status, headers } = response;
      const isPage = response.body && headers.get("content-type")?.includes("html");
      const page = isPage
        ? ((await readBoundedText(response.body, MAX_PAGE_BYTES)) ?? "")
        : undefined;
      const clockLead = Date.parse(headers.get("date") ?? "") - Date.now() || 0;
      last = { method: init.method ?? "GET", url, status, headers, page, clockLead };
      seen.push(last);
      return isPage ? new Response(page, { status, headers }) : response;
    },
  };
}
