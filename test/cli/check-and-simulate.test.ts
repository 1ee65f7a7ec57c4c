import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import * as check from "../../src/cli/check.js";
import * as simulate from "../../src/cli/simulate.js";
import { openGateway } from "../../src/runtime/node/open.js";
import { basketOf, negotiate, product, STORE } from "../core/pricing/shop.js";
import { scratch, TOKEN } from "../support/gateway.js";

const CATALOG = "sku,title,price,cost,floor\nV15,Vacuum,649.00,400.00,560.00\nF1,Filter,19.99,,\n";

beforeEach(() => {
  vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", TOKEN);
  return () => vi.unstubAllEnvs();
});

function shop(settings = {}) {
  const folder = scratch();
  const [config, data] = [join(folder, "shop.json"), join(folder, "data")];
  const policy = { max_discount: "15%", min_margin: "20%" };
  const write = (more) =>
    writeFileSync(
      config,
      JSON.stringify({ store: STORE, catalog: "products.csv", policy, ...more }),
    );
  write(settings);
  writeFileSync(join(folder, "products.csv"), CATALOG);

  async function run({ command }, ...flags) {
    const lines = [];
    const log = vi.spyOn(console, "log").mockImplementation((line) => lines.push(line));
    const args = ["--config", config, "--data", data, ...flags];
    const error = await command()
      .parseAsync(args, { from: "user" })
      .then(
        () => undefined,
        (cause) => cause,
      );
    const failed = error !== undefined || process.exitCode === 1;
    log.mockRestore();
    process.exitCode = undefined;
    return { text: lines.join("\n"), error, failed };
  }
  return { config, data, write, run };
}

test("check shows each product's range before the first start, and makes no database", async () => {
  const { run, data } = shop();
  const { text, failed } = await run(check);
  expect(text).toMatch(/^V15 +Vacuum +649\.00 +560\.00 +563\.08 to 590\.80 +floor +\(policy\)$/m);
  expect(text).toContain('warning: min_margin has no cost to work from for 1 of 2 products: "F1".');
  expect({ failed, made: existsSync(data) }).toEqual({ failed: false, made: false });
});

test("beside a running gateway, check gives its exact lowest offer, with or without a catalog file", async () => {
  const { run, write, config, data } = shop();
  const { gateway, close } = await openGateway({ config, data, log: () => {} });
  onTestFinished(close);
  const basket = basketOf([product({ sku: "V15", price: 64_900, cost: 40_000, floor: 56_000 })]);
  const { ask } = negotiate(gateway.current().pricing, basket, [1, 2, 3]).at(-1);
  const lowest_offer = (ask.lines[0].unitPrice / 100).toFixed(2);

  for (const catalog of ["products.csv", undefined]) {
    write({ catalog });
    const report = JSON.parse((await run(check, "--json")).text);
    expect(report).toMatchObject({
      ok: true,
      exact: true,
      currency: "USD",
      products: { length: 2 },
    });
    expect(report.products.find(({ sku }) => sku === "V15")).toMatchObject({
      limit: "560.00",
      lowest_offer,
      set_by: "floor",
      rule: null,
    });
  }
});

test("check --json reports a bad configuration as JSON too", async () => {
  const { text, error } = await shop({ policy: { max_discount: 15 } }).run(check, "--json");
  expect(error.message).toMatch(/shop\.json:1: policy\.max_discount must be a percentage/);
  expect(JSON.parse(text)).toEqual({
    ok: false,
    findings: [{ level: "error", message: error.message }],
    products: [],
  });
});

test("check fails on a platform's error, and --offline calls none", async () => {
  let calls = 0;
  const server = createServer((_, response) => {
    calls++;
    response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("SHOPIFY_ACCESS_TOKEN", "a-token");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  const perks = [{ code: "gift", description: "Gift", cost: 1, value: 2 }];
  const checkout = [{ platform: "shopify", url: `http://127.0.0.1:${server.address().port}` }];
  const { run } = shop({ checkout, policy: { max_discount: "15%", perks } });

  const offline = await run(check, "--offline");
  expect({ calls, failed: offline.failed }).toEqual({ calls: 0, failed: false });
  expect(offline.text).toContain("no configured checkout can deliver it");
  expect(await run(check)).toMatchObject({
    failed: true,
    text: expect.stringContaining("error: Shopify"),
  });
});

const SHOPIFY = [{ platform: "shopify", url: "https://shop.myshopify.invalid" }];
const WEBHOOKS = [{ url: "https://hooks.invalid/offers" }];

test.each([
  ["SHOPIFY_ACCESS_TOKEN", { checkout: SHOPIFY }],
  ["AGENT_OFFERS_WEBHOOK_SECRET", { webhooks: WEBHOOKS }],
  ["catalog is required", { catalog: undefined, store: { ...STORE, url: "http://127.0.0.1" } }, ""],
  ["prices_include_tax", { store: { ...STORE, currency: "EUR" }, policy: { max_discount: "30%" } }],
])(
  "check fails where serve does, and for the same cause: %s",
  async (cause, settings, token = TOKEN) => {
    vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", token);
    const { run, config, data } = shop(settings);
    const { text, failed } = await run(check, "--offline");
    const refusal = await openGateway({ config, data, log: () => {} }).catch((error) => error);
    expect(refusal.message).toContain(cause);
    expect(text).toContain(`error: The gateway will not start. ${refusal.message}`);
    expect(failed).toBe(true);
  },
);

test("--secrets-elsewhere excuses missing secrets, and nothing else", async () => {
  vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", "");
  const { run, write } = shop({ checkout: SHOPIFY, webhooks: WEBHOOKS });
  expect((await run(check, "--offline", "--secrets-elsewhere")).failed).toBe(false);
  write({ store: { ...STORE, currency: "EUR" }, policy: {} });
  expect((await run(check, "--offline", "--secrets-elsewhere")).failed).toBe(true);
});

test("--secrets-elsewhere still judges a secret that is here", async () => {
  vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", "too-short");
  const { text } = await shop().run(check, "--secrets-elsewhere");
  expect(text).toMatch(/^error: The gateway will not start\. AGENT_OFFERS_MERCHANT_TOKEN/m);
});

test("check --offline needs no secrets for a Worker, but does beside an unrelated one", async () => {
  vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", "");
  const { run, config } = shop({ checkout: SHOPIFY, webhooks: WEBHOOKS });
  const wrangler = join(config, "../wrangler.toml");
  writeFileSync(wrangler, 'class_name = "AgentOffersStore"');
  expect((await run(check, "--offline")).failed).toBe(false);
  writeFileSync(wrangler, 'name = "storefront"');
  expect((await run(check, "--offline")).failed).toBe(true);
});

test("a rule's name cannot steer the terminal", async () => {
  const rules = [
    { name: "a\u001b[2J\nerror: b", when: { buyer_type: "business" }, max_discount: "30%" },
  ];
  const { text } = await shop({ policy: { rules } }).run(check);
  expect(text).toContain("a [2J error: b");
  expect(text).not.toContain("\u001b");
});

test("simulate sets the policy beside four baselines and the worst case, and says what it assumed", async () => {
  const currencies = { EUR: { rate: 0.92, prices_include_tax: false } };
  const { run } = shop({ store: { ...STORE, currencies } });
  const { text } = await run(simulate);
  expect(text.match(/\d% +[\d.]+% +\d+\.\d\d$/gm)).toHaveLength(6);
  expect(text).toContain("The buyers are simulated.");
  expect(text).toContain("Products with no cost (1)");
  expect(text).toContain("Only prices in USD are simulated, and not those in EUR.");
  expect(text).toMatch(/earns less than list prices in a shop that is "loyal"/);
  expect(text).toContain("set policy.control or stance: adaptive");
});

test("simulate says where the policy loses, and that a year of learning stops the loss", async () => {
  const { run } = shop();
  const { kinds, looks_like, sellers } = JSON.parse((await run(simulate, "--json")).text);
  const [ours, probed, atList] = sellers;
  expect(ours.deal_rate).toBeGreaterThan(atList.deal_rate);
  expect(probed.mean_discount).toBeGreaterThan(ours.mean_discount);

  const [loyal, , thrifty] = kinds;
  expect([loyal.loses, thrifty.loses, looks_like]).toEqual([true, false, null]);
  const learnt = ({ learning, list_profit_per_100_visits }) =>
    learning.at(-1).profit_per_100_visits / list_profit_per_100_visits;
  expect(loyal.profit_per_100_visits / loyal.list_profit_per_100_visits).toBeLessThan(0.95);
  expect(learnt(loyal)).toBeGreaterThan(0.97);
  expect(learnt(thrifty)).toBeGreaterThan(1.1);
});

test("with no products, check warns and simulate says how to get some", async () => {
  const { run } = shop({ catalog: undefined });
  expect((await run(check)).text).toContain("warning: There are no products");
  expect((await run(simulate)).error.message).toContain("add `catalog: FILE`");
});

test("check shows the prices in another currency, and warns of a rate that they belie", async () => {
  const store = (rate) => ({ ...STORE, currencies: { CAD: { rate, prices_include_tax: false } } });
  const { run, write, config } = shop({ store: store(1.5) });
  const catalog = "sku,title,price,floor,price_cad\nV15,Vacuum,649.00,560.00,949.00\n";
  writeFileSync(join(config, "../products.csv"), catalog);
  const { text } = await run(check, "--currency", "cad");
  expect(text).toMatch(/^V15 +Vacuum +949\.00 +840\.00 +844\.\d\d to 886\.\d\d +floor/m);
  expect(text).toContain("Amounts are in CAD");
  expect((await run(check, "--currency", "GBP")).error.message).toContain("does not have GBP");
  write({ store: store(0.15) });
  expect((await run(check)).text).toContain('1 of 1 products ("V15") get no offer in CAD');
});
