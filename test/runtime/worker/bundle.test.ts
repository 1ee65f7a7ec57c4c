import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { parseConfig } from "../../../src/runtime/config.js";
import { openChat } from "../../support/chat.js";
import { TOKEN } from "../../support/gateway.js";
import { MODEL_SECRETS, modelDouble } from "../../support/model.js";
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
  ["the models' SDKs", /\/node_modules\/(?:openai|@anthropic-ai)\//],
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

it.each(["anthropic", "openai"])(
  "chats through the SDK of %s, under 1 MiB gzipped",
  async (provider) => {
    const bundle = await dryRun(ROOT, `test/runtime/worker/${provider}-entry.js`);
    expect(bundle.output).not.toContain("WARNING");
    expect(gzipSync(bundle.script).length).toBeLessThan(1024 * 1024);
    const model = await modelDouble(() => ({ act: "counter", amount: "570", reply: ["thanks"] }));
    const settings = { chat: { enabled: true, model: model.settings(provider) } };
    const chat = await openChat(await testWorker({ settings, bundle, secrets: MODEL_SECRETS }));
    const reply = await chat.say("Ich biete 570 dafür");
    expect(reply.message).toContain("Thank you. I read your bid as 570.00 USD");
    expect(await chat.sayAt(chat.opening.next, "Ich biete 570 dafür")).toEqual(reply);
    expect(model.calls).toHaveLength(1);
  },
);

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
