import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { connect } from "../../src/client.js";
import { signingFetch } from "../../src/protocol/signatures/sign.js";
import { AGENT, scratch, testConfig } from "../support/gateway.js";
import { CLI, freePort, runNode, startNode } from "../support/process.js";

const identity = { key: AGENT.key, agent: AGENT.url };
const items = [{ sku: "V15", quantity: 1 }];

async function project() {
  const cwd = scratch();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  const configure = (settings = {}) =>
    write(
      "agent-offers.yaml",
      stringify(testConfig(url, { catalog: "products.csv", ...settings })),
    );
  configure();
  write("products.csv", "sku,title,price,cost\nV15,Vacuum,649.00,400.00\n");
  const args = [CLI, "serve", "--port", String(port)];
  return { cwd, url, write, configure, args, start: () => startNode(args, /listening/, { cwd }) };
}

test("an answer that was sent survives a kill, and replays unchanged", async () => {
  const { cwd, url, start } = await project();
  const fetch = await signingFetch(identity);
  const ask = () =>
    fetch(`${url}/agent-offers/offers`, {
      method: "POST",
      body: JSON.stringify({ id: "sent-before-the-kill", items }),
    });
  const first = await start();
  const answer = await (await ask()).text();
  await first.stop("SIGKILL");

  const second = await start();
  const replay = await ask();
  expect([replay.status, replay.headers.get("idempotent-replayed"), await replay.text()]).toEqual([
    201,
    "true",
    answer,
  ]);
  expect(statSync(join(cwd, "data/agent-offers.sqlite")).mode & 0o077).toBe(0);
  expect(await second.stop()).toBe(0);
});

test("it follows its files, and a bad edit leaves the old ones serving", async () => {
  const { url, write, configure, start } = await project();
  const server = await start();
  const store = await connect(url, identity);
  const total = async () => (await store.requestOffer({ items })).total;
  const patiently = { timeout: 30_000, interval: 600 };

  configure({ policy: { stance: "firm" } });
  await expect.poll(total, patiently).toBe("649.00");
  write("agent-offers.yaml", "policy: [");
  await server.printed(/configuration_refused.*agent-offers.yaml:1/);
  write("products.csv", "sku,title,price,cost\nV15,Vacuum,599.00,400.00\n");
  await expect.poll(total, patiently).toBe("599.00");
  write("products.csv", "sku,title,price\nV15,Vacuum,cheap\n");
  await server.printed(/catalog_refused.*cheap/);
  expect(await total()).toBe("599.00");
});

const STORE = "store:\n  name: Shop\n  url: https://shop.example\n  currency: USD\n";

test.each([
  [
    `${STORE}catalog: products.csv\npolicy:\n  max_discont: 15%\n`,
    /agent-offers.yaml:7: policy.max_discont is not a known key/,
  ],
  [
    `${STORE}catalog: products.csv\npolicy:\n  max_discount: 0.15\n`,
    /agent-offers.yaml:7: policy.max_discount must be a percentage/,
  ],
  [
    `${STORE}  prices_include_tax: true\npolicy:\n  min_margin: 20%\n`,
    /agent-offers.yaml:7: .*tax_rate/,
  ],
  [
    `${STORE}identity:\n  agents:\n    - url: https://a.example\n      keys: [{ kty: OKP }]\n`,
    /agent-offers.yaml:8: identity.agents\[0\].keys\[0\]/,
  ],
  [`${STORE}catalog: missing.csv\n`, /missing.csv/],
  [STORE, /agent-offers.yaml:1: catalog is required/],
])(
  "a bad configuration (%#) stops the start with its place and cause, and no stack",
  async (text, cause) => {
    const { cwd, write, args } = await project();
    write("agent-offers.yaml", text);
    const env = { AGENT_OFFERS_CHECKOUT_TOKEN: "the-checkout-token-for-tests" };
    const { code, stderr } = await runNode(args, { cwd, env });
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  },
);
