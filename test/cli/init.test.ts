import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { writeXlsx } from "hucre/xlsx";
import { describe, expect, it, vi } from "vitest";
import { adviceFor } from "../../src/cli/init/advice.js";
import { configText } from "../../src/cli/init/config-text.js";
import { planFor } from "../../src/cli/init/plan.js";
import { TARBALL } from "../../src/cli/init/project.js";
import { setUp } from "../../src/cli/init/set-up.js";
import { workerFiles } from "../../src/cli/init/worker-files.js";
import { parseConfig } from "../../src/runtime/config.js";
import { CHAT_CHANNEL_PATHS, isAmong } from "../../src/runtime/worker/paths.js";
import { scratch, TOKEN, testStore } from "../support/gateway.js";
import { CLI, ROOT, runNode, startNode } from "../support/process.js";
import { dryRun } from "../support/wrangler.js";

vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", TOKEN);

const FIXTURES = join(ROOT, "test/adapters/catalog-files/fixtures");

function folder(fixture = "sheet.csv") {
  const cwd = scratch();
  copyFileSync(join(FIXTURES, fixture), join(cwd, "export.csv"));
  const run = (...args: string[]) => runNode([CLI, ...args], { cwd });
  return {
    cwd,
    run,
    init: (...args: string[]) => run("init", "--catalog", "export.csv", ...args),
    text: (name: string) => readFileSync(join(cwd, name), "utf8"),
  };
}

const plan = (fixture: string, options = {}) =>
  planFor({ catalog: join(FIXTURES, fixture), dir: FIXTURES, runtime: "node", ...options });

describe("the configuration", () => {
  it.each([
    ["KES", "sku,title,Price (Ksh),cost\nA,Hat,50,20\n", { currency: "KES" }],
    ["EUR", "sku,title,Price USD,Price EUR,cost\nA,Hat,60,50,20\n", { currency: "EUR" }],
    ["CRC", "sku,title,price,currency,cost\nA,Hat,₡50,CRC,20\n", {}],
  ])("is written for a sheet in %s", async (currency, text, flags) => {
    const file = join(scratch(), "export.csv");
    writeFileSync(file, text);
    const { catalog } = await plan("", { catalog: file, ...flags });
    expect(catalog.fault).toBeUndefined();
    expect(catalog).toMatchObject({ currency, found: { products: 1, withCosts: 1 } });
  });

  it.each([
    ["shopify-old.csv", "shopify"],
    ["shopify-new.csv", "shopify"],
    ["woocommerce.csv", "code"],
    ["google.xml", "code"],
    ["google.tsv", "code"],
    ["products.json", "code"],
    ["shopify-products.json", "shopify"],
    ...`bigcommerce etsy magento prestashop-list square squarespace wix woocommerce-api`
      .split(" ")
      .map((name) => [`${name}.csv`, "code"]),
  ])("for %s checks out by %s", async (fixture, platform) => {
    const planned = await plan(fixture);
    expect(planned.catalog.fault).toBeUndefined();
    const { catalog, checkout } = parseConfig(configText(planned));
    expect([catalog.file, checkout.map((entry) => entry.platform)]).toEqual([fixture, [platform]]);
  });

  it("can be tried without Shopify's credentials, in the way that it says", async () => {
    const text = configText(await plan("shopify-old.csv")).replace(/^checkout:\n( .*\n)+/m, "");
    const { checkout } = parseConfig(text);
    const { gateway, url } = await testStore({ settings: { checkout } });
    const discovery = await gateway.fetch(new Request(`${url}/.well-known/agent-offers.json`));
    expect((await discovery.json()).handoffs).toEqual(["discount_code"]);
  });

  it("is still valid with every example in it switched on", async () => {
    const text = configText(await plan("sheet.csv")).replace(/^ {2}# (?=[a-z_]+:| )/gm, "  ");
    const { store, catalog, policy, identity } = parseConfig(text);
    expect([store.market, catalog.decimal, policy.rules.length, identity.agents.length]).toEqual([
      "US-NY",
      "point",
      1,
      1,
    ]);
  });

  it.each([
    'Tom: "Jerry" #1',
    "007",
    "true",
    "two\nlines",
    "[Ünï] *",
    "«Chez Paul»",
    "„Eck“ Laden",
    "Oui\u00a0!",
    "a\u200bb",
  ])("keeps the name %j", async (name) => {
    expect(parseConfig(configText(await plan("sheet.csv", { name }))).store.name).toBe(name);
  });

  it("takes the currency from the file or the flag, and refuses a conflict", async () => {
    const catalog = join(scratch(), "euros.csv");
    writeFileSync(catalog, "sku;title;price\nA;Kanne;19,90 €\n");
    expect((await plan("", { catalog })).currency).toEqual({ value: "EUR" });
    expect((await plan("woocommerce.csv", { currency: "gbp" })).currency).toEqual({ value: "GBP" });
    await expect(plan("", { catalog, currency: "USD" })).rejects.toThrow(/row 2.*USD/);
  });

  it.each([
    [{ currency: "EUR", tax: "19%" }, true, 19_000, false],
    [{ currency: "EUR", tax: "excluded" }, false, undefined, false],
    [{ currency: "GBP" }, true, 27_000, true],
    [{ currency: "USD" }, undefined, undefined, false],
  ])("states the tax for %j", async (flags, included, rate, isAssumed) => {
    const text = configText(await plan("woocommerce.csv", flags));
    const { store } = parseConfig(text);
    expect([store.prices_include_tax, store.tax_rate]).toEqual([included, rate]);
    expect(/tax_rate.*TODO.*ASSUMED/.test(text)).toBe(isAssumed);
  });

  it.each([
    [{ tax: "19" }, /^--tax must be/],
    [{ url: "shop.example" }, /^--url must be/],
    [{ currency: "dollars" }, /^--currency must be/],
    [{ shopify: "http://shop.example" }, /^--shopify must begin with https/],
  ])("refuses %j", (options, message) =>
    expect(plan("sheet.csv", options)).rejects.toThrow(message),
  );
});

describe("the Worker's routes", () => {
  const toml = async (options: object) =>
    workerFiles(await plan("sheet.csv", { runtime: "workers", ...options }))["wrangler.toml"];
  const routes = (text: string) => /^routes = \[$[\s\S]*?^\]/m.exec(text)[0];

  it("are those of the repository's own wrangler.toml", async () => {
    expect(routes(await toml({}))).toBe(routes(readFileSync(join(ROOT, "wrangler.toml"), "utf8")));
  });

  it("cover every path that the gateway serves, and only the chat's wait for a comment to go", async () => {
    const served = readFileSync(join(ROOT, "test/release/surface/routes.txt"), "utf8").match(
      /^\S+/gm,
    );
    const text = routes(await toml({}));
    const missedBy = (line: RegExp) => {
      const patterns = [...text.matchAll(line)].map(([, pattern]) => pattern);
      return served.filter((path) => !isAmong(patterns, path));
    };
    expect(missedBy(/"shop\.example(.+)"/g)).toEqual([]);
    expect(missedBy(/^ +"shop\.example(.+)"/gm)).toEqual(
      served.filter((path) => isAmong(CHAT_CHANNEL_PATHS, path)),
    );
  });

  it("follow the address, and fetch strictly in public only where no shop is behind", async () => {
    const url = "https://example.org/de";
    const onShop = await toml({ url });
    expect(onShop).toContain('"example.org/de/agent-offers/*"');
    expect(onShop).not.toContain("strictly_public");
    const own = await toml({ url, gatewayUrl: "https://offers.example.org" });
    expect(own).toMatch(
      /strictly_public[\s\S]*pattern = "offers.example.org", custom_domain = true/,
    );
    const hosted = await toml({ url, gatewayUrl: "https://deals.acme.workers.dev" });
    expect(hosted).toMatch(/^name = "deals"[\s\S]*workers_dev = true/);
  });
});

describe("the command", () => {
  it("needs only --catalog, says what it assumed, and its project checks and serves", async () => {
    const { cwd, init, run, text } = folder("woocommerce.csv");
    const { code, stdout } = await init();
    expect([code, stdout]).toEqual([0, expect.stringMatching(/USD was ASSUMED.*\n$/)]);
    expect(text("agent-offers.yaml")).toMatch(/currency: USD # TODO/);
    expect(stdout).toContain("run init with --woocommerce");
    expect((await run("check")).code).toBe(0);
    const { match } = await startNode([CLI, "serve", "--port", "0"], /listening on (\S+)/, { cwd });
    const { products } = await (await fetch(`${match[1]}/agent-offers/catalog`)).json();
    expect(stdout).toContain(`Products: ${products.length}.`);
  });

  it("starts a project from a workbook, which checks", async () => {
    const { cwd, run } = folder();
    const rows = parse(readFileSync(join(FIXTURES, "square.csv")));
    writeFileSync(join(cwd, "items.xlsx"), await writeXlsx({ sheets: [{ name: "Items", rows }] }));
    const { stdout } = await run("init", "--catalog", "items.xlsx");
    expect(stdout).toContain("The catalog is a Square export. Products: 2. With a cost: 1.");
    const checked = await run("check");
    expect([checked.code, checked.stdout]).toEqual([
      0,
      expect.stringContaining("4 rows are left out"),
    ]);
  });

  it("writes a Workers project that wrangler builds from the package packed into it", async () => {
    const { cwd, init, text } = folder("shopify-new.csv");
    const flags = [
      "--runtime",
      "workers",
      "--dir",
      "edge",
      "--gateway-url",
      "https://offers.example.org",
    ];
    const { stdout } = await init(...flags);
    expect(text("edge/shopify/templates/llms.txt.liquid")).toContain(
      "[Agent offers](https://offers.example.org/.well-known/agent-offers.json)",
    );
    expect(stdout).toMatch(/SHOPIFY_CLIENT_SECRET: TODO.*wrangler secret bulk/s);
    const project = join(cwd, "edge");
    const [check] = JSON.parse(text("edge/package.json")).scripts.deploy.split(" && ");
    expect((await runNode([CLI, ...check.split(" ").slice(1)], { cwd: project })).code).toBe(0);

    const tarball = JSON.parse(text("edge/package.json")).dependencies["agent-offers"].replace(
      "file:",
      "",
    );
    const installed = join(project, "node_modules/agent-offers");
    mkdirSync(installed, { recursive: true });
    execFileSync("tar", ["xzf", join(project, tarball), "--strip-components=1", "-C", installed]);
    symlinkSync(join(ROOT, "node_modules"), join(installed, "node_modules"));
    expect((await dryRun(project)).output).toContain("AGENT_OFFERS (AgentOffersStore)");
  });

  it("makes tokens that the other commands read, and keeps them out of Git", async () => {
    const { cwd, text } = folder();
    const env = { AGENT_OFFERS_MERCHANT_TOKEN: "" };
    const run = (...args: string[]) => runNode([CLI, ...args], { cwd, env });
    writeFileSync(join(cwd, ".gitignore"), "mine");
    const { stdout } = await run(
      "init",
      "--catalog",
      "export.csv",
      "--url",
      "https://shop.example",
    );
    const [, token] = /^AGENT_OFFERS_MERCHANT_TOKEN=(\w{64})$/m.exec(text(".env.agent-offers"));
    expect(stdout).not.toContain(token);
    expect(statSync(join(cwd, ".env.agent-offers")).mode & 0o777).toBe(0o600);
    expect(text(".gitignore")).toBe("mine\n.env.agent-offers\n");

    const serve = [CLI, "serve", "--port", "0"];
    const { match } = await startNode(serve, /listening on (\S+)/, { cwd, env });
    const headers = { authorization: `Bearer ${token}` };
    expect((await fetch(`${match[1]}/agent-offers/merchant/health`, { headers })).status).toBe(200);
    env.AGENT_OFFERS_MERCHANT_TOKEN = "short";
    expect((await run("check")).stdout).toContain("AGENT_OFFERS_MERCHANT_TOKEN is too weak");
  });

  it.each([
    [["agent-offers", "express"], [], /agentOffers\(/, /\.tgz|serve\n|forward|llms|env-file/],
    [["agent-offers"], [], /serve\n.*forward/s, /\.tgz|agentOffers\(/],
    [["agent-offers", "express"], ["docker"], /npm install \.\/.*serve\n/s, /agentOffers\(/],
  ])(
    "beside %j, deployed by %j, gives only the steps left",
    async (names, deploy, said, unsaid) => {
      const dir = scratch();
      const dependencies = Object.fromEntries(names.map((name) => [name, "*"]));
      writeFileSync(join(dir, "package.json"), JSON.stringify({ dependencies }));
      for (const name of names) mkdirSync(join(dir, "node_modules", name), { recursive: true });
      if (deploy.length > 0) writeFileSync(join(dir, TARBALL), "");
      const catalog = join(dir, "export.csv");
      copyFileSync(join(FIXTURES, "sheet.csv"), catalog);
      const planned = await plan("", { catalog, dir, deploy, url: "https://shop.example" });
      const advice = adviceFor(await setUp(planned, { secrets: {}, fetch }));
      expect(advice).toMatch(said);
      expect(advice).not.toMatch(unsaid);
    },
  );

  it("overwrites nothing", async () => {
    const { cwd, init, text } = folder();
    writeFileSync(join(cwd, "package.json"), "mine");
    expect((await init()).stdout).toMatch(/npm install \.\/agent-offers-.*\.tgz/);
    writeFileSync(join(cwd, "agent-offers.yaml"), "edited");
    const before = readdirSync(cwd);
    const again = await init("--runtime", "workers");
    expect([again.code, again.stderr]).toEqual([
      1,
      expect.stringContaining("agent-offers.yaml already exists"),
    ]);
    expect([text("package.json"), text("agent-offers.yaml"), readdirSync(cwd)]).toEqual([
      "mine",
      "edited",
      before,
    ]);
  });

  it("writes nothing for a file that no setting could make readable", async () => {
    const { cwd, init } = folder();
    writeFileSync(join(cwd, "export.csv"), "<!doctype html><title>Sign in</title>");
    expect(await init()).toMatchObject({
      code: 1,
      stderr: "export.csv: is a web page, not a product export\n",
    });
    expect(readdirSync(cwd)).toEqual(["export.csv"]);
  });

  it("writes the configuration, and fails, when a setting in it must settle the file", async () => {
    const { cwd, init, text } = folder();
    writeFileSync(join(cwd, "export.csv"), 'sku,title,price\nA,Piano,"1,299"\n');
    expect(await init()).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("catalog.decimal"),
    });
    expect(text("agent-offers.yaml")).toContain("# decimal: point");
  });
});
