import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { expect, it, onTestFinished } from "vitest";
import { setUp } from "./setup.js";

const WORKER = `
import { shopifyPlatform } from "../../../src/checkout/shopify/platform.js";

export default {
  async fetch(request, secrets) {
    const context = { config: {}, secrets, fetch, now: () => secrets.NOW, jobs: { schedule() {} } };
    const { checkout } = shopifyPlatform({ url: secrets.URL }, context);
    const path = new URL(request.url).pathname.split("/").pop();
    if (path === "webhooks") return checkout.fetch(request, { path });
    return Response.json((await checkout[path](await request.json(), request.signal)) ?? null);
  },
};`;

it("makes and revokes handoffs, and verifies webhooks, in workerd", async () => {
  const { shop, clock, intent } = setUp();
  const { outputFiles } = await build({
    stdin: { contents: WORKER, resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
    bundle: true,
    format: "esm",
    write: false,
  });
  const worker = new Miniflare({
    modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
    compatibilityDate: "2026-04-01",
    cf: false,
    bindings: { ...shop.clientSecrets, URL: shop.url, NOW: clock.at },
    outboundService: async (request) => shop.fetch(request.url, await initOf(request)),
  });
  onTestFinished(() => worker.dispose());
  async function call(name: string, body: object) {
    const init = { method: "POST", body: JSON.stringify(body) };
    return (await worker.dispatchFetch(`http://localhost/${name}`, init)).json();
  }

  for (const made of [intent("checkout_link"), intent("discount_code")]) {
    expect(await call("create", made)).toMatchObject({ readBack: { total: 18000 } });
    await call("revoke", made);
    expect([...shop.drafts, ...shop.discounts]).toEqual([]);
  }

  async function deliver(secret?: string) {
    const init = await initOf(shop.webhook("orders/paid", {}, { secret }));
    return (await worker.dispatchFetch("http://localhost/webhooks", init)).status;
  }
  expect([await deliver(), await deliver("another")]).toEqual([200, 401]);
}, 60_000);

async function initOf(request) {
  return { method: "POST", headers: [...request.headers], body: await request.text() };
}
