import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { parseConfig } from "../../../src/runtime/config.js";
import { TOKEN } from "../../support/gateway.js";
import { ROOT } from "../../support/process.js";
import { rootBundle, testWorker } from "../../support/worker.js";
import { dryRun } from "../../support/wrangler.js";

const X402 = {
  platform: "x402",
  network: "eip155:8453",
  pay_to: `0x${"1".repeat(40)}`,
  goods: "all",
  no_tax_due: true,
  facilitator_url: "http://127.0.0.1:9",
  rpc_url: "http://127.0.0.1:9",
};

it("passes `wrangler deploy --dry-run` without a warning, under 1 MiB gzipped", async () => {
  const { script, output } = await rootBundle();
  expect(output).toContain("AGENT_OFFERS");
  expect(output).not.toContain("WARNING");
  expect(gzipSync(script).length).toBeLessThan(1024 * 1024);
  expect(script).not.toContain("better-sqlite3");
  const example = readFileSync(join(ROOT, "examples/worker/agent-offers.yaml"), "utf8");
  expect(parseConfig(example).store.url).toBe("https://shop.example");
});

it.each([
  ["x402", /\/@x402\/|\/viem\/|\/platforms\/x402\/(?!platform\.ts)/],
  ["PostgreSQL", /\/pg\/|\/storage\/postgres\//],
  ["Node's runtime and pino", /\/runtime\/node\/|\/pino\//],
  ["the CSV and XML readers", /\/catalog-files\/|\/csv-parse\/|\/saxes\//],
  ["Temporal", /\/temporal-polyfill\//],
])("leaves %s out of the default bundle", async (_, unwanted) => {
  const { sources } = await rootBundle();
  expect(sources).toContainEqual(expect.stringMatching(/\/hono\//));
  expect(sources).toContainEqual(expect.stringMatching(/\/storage\/ledger\./));
  expect(sources.filter((path) => unwanted.test(path))).toEqual([]);
});

it("has x402 and a shop's own checkout only if the entry names them", async () => {
  const settings = { checkout: [X402] };
  const without = await testWorker({ settings, products: [] });
  expect((await fetch(`${without.url}/agent-offers/health`)).status).toBe(503);
  await expect.poll(() => JSON.stringify(without.logs)).toContain("agent-offers/x402");

  const bundle = await dryRun(ROOT, "test/runtime/worker/x402-entry.js");
  expect(bundle.script.length).toBeGreaterThan((await rootBundle()).script.length + 10_000);
  const { url } = await testWorker({ settings, bundle, secrets: { OWN_KEY: "key" } });
  const get = async (path: string) => (await fetch(url + path)).json();
  expect((await get("/.well-known/agent-offers.json")).handoffs).toEqual(["discount_code", "x402"]);
  expect(await get("/agent-offers/checkout/own/hook")).toEqual({ sees: "key" });
});

it("serves the Durable Object's metrics", async () => {
  const { url } = await testWorker();
  await (await fetch(`${url}/agent-offers/health`)).text();
  const headers = { authorization: `Bearer ${TOKEN}` };
  const text = await (await fetch(`${url}/agent-offers/merchant/metrics`, { headers })).text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'agent_offers_requests_total{route="/agent-offers/health",status="200"} 1',
      'agent_offers_request_duration_seconds_count{route="/agent-offers/health"} 1',
      'agent_offers_shed_total{stage="verify"} 0',
      "agent_offers_database_up 1",
    ]),
  );
});
