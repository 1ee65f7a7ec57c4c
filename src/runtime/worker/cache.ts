import QuickLRU from "quick-lru";
import { SECOND } from "../../lib/time.js";
import { REQUEST_ID } from "../../server/app.js";

const LIFETIME_MS = 10 * SECOND;
/** QuickLRU holds up to twice this many. */
const ENTRIES = 32;
const MAX_ENTRY_BYTES = 256 * 1024;

export interface ReadCache {
  through(key: string, load: () => Promise<Response>): Promise<Response>;
  clear(): void;
}

/** In the isolate's memory, so that a new deployment never serves an old one's answers. */
export function createReadCache(): ReadCache {
  const entries = new QuickLRU<string, { body: ArrayBuffer; headers: [string, string][] }>({
    maxSize: ENTRIES,
    maxAge: LIFETIME_MS,
  });
  return {
    async through(key, load) {
      let entry = entries.get(key);
      if (!entry) {
        const response = await load();
        if (response.status !== 200) return response;
        const headers = [...response.headers].filter(([name]) => name !== REQUEST_ID);
        entry = { body: await response.arrayBuffer(), headers };
        if (entry.body.byteLength <= MAX_ENTRY_BYTES) entries.set(key, entry);
      }
      return new Response(entry.body, { headers: entry.headers });
    },
    clear: () => entries.clear(),
  };
}
