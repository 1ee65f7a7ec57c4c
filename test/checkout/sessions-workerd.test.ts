import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { expect, it, onTestFinished } from "vitest";
import { adapterFor, INTENT, SECRETS, WEBHOOK_SECRET } from "./sessions/platforms.js";
import { SHOP_URL } from "./sessions/shop.js";

const WORKER = `
  import { acpPlatform as acp } from "./src/checkout/acp/platform.js";
  import { ucpPlatform as ucp } from "./src/checkout/ucp/platform.js";
  export default {
    async fetch(request, env) {
      const { name, intent, event } = await request.json();
      const config = { store: { url: "https://shop.test", currency: "USD" } };
      const context = { config, secrets: env, fetch, now: Date.now, log() {} };
      const { checkout } = { acp, ucp }[name]({ url: "${SHOP_URL}" }, { issue: () => ({}) }, context);
      const { readBack, memo } = await checkout.create(intent, request.signal);
      const { status } = await checkout.fetch(new Request(request.url, event), { path: "/webhooks" });
      await checkout.revoke({ ...intent, memo }, request.signal);
      return Response.json({ total: readBack.total, status });
    },
  };`;

it.each(["acp", "ucp mcp with sessions"])("%s runs in workerd", async (variant) => {
  const { shop } = adapterFor(variant);
  const { outputFiles } = await build({
    stdin: { contents: WORKER, resolveDir: process.cwd() },
    bundle: true,
    format: "esm",
    write: false,
  });
  const worker = new Miniflare({
    modules: true,
    script: outputFiles[0].text,
    compatibilityDate: "2026-04-01",
    cf: false,
    bindings: SECRETS,
    outboundService: async (request) =>
      shop.fetch(request.url, {
        method: request.method,
        headers: [...request.headers],
        body: (await request.text()) || undefined,
      }),
  });
  onTestFinished(() => worker.dispose());
  const event = shop.orderEvent("unknown", { secret: WEBHOOK_SECRET, now: Date.now() });
  const response = await worker.dispatchFetch("https://shop.test/", {
    method: "POST",
    body: JSON.stringify({ name: variant.slice(0, 3), intent: INTENT, event }),
  });
  expect(await response.json()).toEqual({ total: INTENT.total, status: 200 });
  expect([...shop.sessions.values()].map(({ status }) => status)).toEqual(["canceled"]);
});
