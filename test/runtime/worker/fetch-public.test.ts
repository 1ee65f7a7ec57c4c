import { afterEach, expect, it, vi } from "vitest";
import { StoreSection } from "../../../src/config/store.js";
import { workerFetchPublic } from "../../../src/runtime/worker/fetch-public.js";

afterEach(() => vi.unstubAllGlobals());

it.each([
  ["https://www.shop.example", "https://shop.example/keys", false],
  ["https://shop.example", "https://admin.shop.example./keys", false],
  ["https://www.shop.co.uk", "https://admin.shop.co.uk/keys", false],
  ["https://www.abc.de", "https://admin.abc.de:8443/keys", false],
  ["https://www.shop.co.uk", "https://agent.co.uk/keys", true],
  ["https://shop.example", "https://myshop.example/keys", true],
  ["https://www.shop.gov.uk", "https://admin.shop.gov.uk/keys", false],
  ["https://www.shop.gov.uk", "https://agent.gov.uk/keys", true],
  ["https://www.shop.example.", "https://admin.shop.example/keys", false],
  ["https://shop.mine.workers.dev", "https://admin.mine.workers.dev/keys", false],
  ["https://shop.mine.workers.dev", "https://agent.other.workers.dev/keys", true],
  ["https://workers.dev", "https://admin.mine.workers.dev/keys", false],
])("for the shop %s, a stranger's %s is fetched: %s", async (url, target, isFetched) => {
  const fetch = vi.fn(async () => new Response());
  vi.stubGlobal("fetch", fetch);
  const fetchPublic = workerFetchPublic(StoreSection.parse({ name: "Shop", url, currency: "USD" }));
  const options = { allowPrivate: false, signal: new AbortController().signal };
  const fetched = await fetchPublic(target, options).then(
    () => true,
    () => false,
  );
  expect([fetched, fetch.mock.calls.length]).toEqual([isFetched, Number(isFetched)]);
});
