import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { AGENT, TOKEN } from "../../support/gateway.js";
import { POSTGRES, usePostgres } from "../../support/postgres.js";
import { CLI, runNode } from "../../support/process.js";
import { offerRequest, type Served, serve, shopFolder } from "../../support/served.js";

const PATIENCE = { timeout: 40_000, interval: 200 };

const CONFIG = `store: { name: Shop, url: "https://shop.example", currency: USD }
identity: { rate_limit: 9999/s, agents: [{ url: "${AGENT.url}", keys: [${JSON.stringify(AGENT.publicKey)}] }] }
catalog: { file: products.csv, costs: costs.csv }
policy:
  opening_discount: 30%
  max_discount: 30%
  min_margin: 20%
`;
const PRODUCTS = "sku,title,price\nFAN,Fan,50.00\nV15,Vacuum,100.00\n";
const COSTS = "sku,cost\nFAN,20.00\nV15,72.00\n";

function shop() {
  const folder = shopFolder();
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  write("agent-offers.yaml", CONFIG);
  write("products.csv", PRODUCTS);
  write("costs.csv", COSTS);
  return { folder, write };
}

const health = async (gateway: Served) =>
  (await gateway.merchant("/health", undefined, "GET")).body;
const causes = async (gateway: Served) =>
  (await health(gateway)).held_changes.flatMap(({ causes }: { causes: string[] }) => causes);
const total = async (gateway: Served) => Number((await gateway.send(offerRequest())).body.total);

it("reads no catalog in the old currency while a new one is held, and reads it once confirmed", async () => {
  const { folder, write } = shop();
  const gateway = await serve(folder);
  const price = async () => {
    const { currency, list_total } = (await gateway.send(offerRequest())).body;
    return `${list_total} ${currency}`;
  };
  write("agent-offers.yaml", CONFIG.replace("USD", "CAD"));
  write("products.csv", PRODUCTS.replace("100.00", "135.00"));
  await expect
    .poll(async () => (await health(gateway)).warnings.join(), PATIENCE)
    .toContain("The catalog is not read while store.currency says CAD");
  expect(await price()).toBe("100.00 USD");
  const check = await runNode([CLI, "check", "--secrets-elsewhere"], { cwd: folder });
  expect(check.stdout).toMatch(/warning: A change from .* is held.*store\.currency/);

  const [{ id }] = (await health(gateway)).held_changes;
  await gateway.merchant(`/changes/${id}/confirm`);
  await expect.poll(price, PATIENCE).toBe("135.00 CAD");
  expect((await health(gateway)).warnings).toEqual([]);
});

it("has check say that a discarded file is not in force, until the file is put right", async () => {
  const { folder, write } = shop();
  const gateway = await serve(folder);
  const run = (...args: string[]) => runNode([CLI, ...args], { cwd: folder });
  const check = async () => (await run("check", "--secrets-elsewhere")).stdout;
  write("agent-offers.yaml", CONFIG.replace("20%", "2%"));
  await expect.poll(() => causes(gateway), PATIENCE).toEqual(["margin"]);
  await gateway.merchant(`/changes/${(await health(gateway)).held_changes[0].id}/discard`);
  expect(await check()).toMatch(/warning: A change from \S+ was discarded.*margin/);
  write("agent-offers.yaml", CONFIG);
  await expect.poll(check, PATIENCE).not.toContain("discarded");

  write("agent-offers.yaml", `${CONFIG}  bad: [`);
  expect((await run("changes")).stderr).toContain("give the gateway's address with --url");
});

it("starts after a confirmed slip of the currency, so that the way back can be confirmed", async () => {
  const { folder, write } = shop();
  write("products.csv", PRODUCTS.replace("100.00", "100.00 USD"));
  const confirmAll = async (gateway: Served) => {
    await expect.poll(() => causes(gateway), PATIENCE).toEqual(["currency"]);
    await gateway.merchant(`/changes/${(await health(gateway)).held_changes[0].id}/confirm`);
  };
  const first = await serve(folder);
  write("agent-offers.yaml", CONFIG.replace("USD", "CAD"));
  await confirmAll(first);
  await first.stop();

  write("agent-offers.yaml", CONFIG);
  const second = await serve(folder);
  await confirmAll(second);
  expect((await second.send(offerRequest())).body).toMatchObject({
    currency: "USD",
    list_total: "100.00",
  });
});

it("holds files that are cut short, until the command confirms them", async () => {
  const { folder, write } = shop();
  const gateway = await serve(folder);
  const changes = (...args: string[]) =>
    runNode([CLI, "changes", ...args, "--url", gateway.url], {
      env: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN },
    });
  write(
    "agent-offers.yaml",
    CONFIG.slice(0, CONFIG.indexOf("  min_margin")).replace("Shop", "New"),
  );
  write("costs.csv", COSTS.slice(0, COSTS.indexOf("V15")));
  await expect.poll(() => causes(gateway), PATIENCE).toEqual(["margin", "cost"]);
  expect(await total(gateway)).toBeGreaterThan(90);
  const name = async () => (await gateway.get("/.well-known/agent-offers.json")).text;
  expect(await name()).not.toContain('"New"');

  const { stdout } = await changes();
  expect(stdout).toMatch(/V15 +Vacuum +Cost +72.00 +none/);
  expect((await changes("confirm")).stderr).toContain("Name the change");
  for (const [, id = ""] of stdout.matchAll(/changes confirm (\S+)/g))
    expect((await changes("confirm", id)).stdout).toContain("Confirmed.");
  expect(await total(gateway)).toBeLessThan(81);
  expect(await name()).toContain('"New"');
  expect((await changes()).stdout).toBe("No change is held.\n");
  expect(gateway.output()).not.toContain("72.00");
});

it("reads the catalog by an edit's new settings once that edit is confirmed", async () => {
  const { folder, write } = shop();
  write("products.csv", "sku,title,price,dealer\nFAN,Fan,50.00,\nV15,Vacuum,100.00,97.00\n");
  const gateway = await serve(folder);
  const edited = CONFIG.replace("costs.csv", "costs.csv, columns: { floor: dealer }");
  write("agent-offers.yaml", edited.replace("max_discount: 30%", "max_discount: 60%"));
  await expect.poll(() => causes(gateway), PATIENCE).toEqual(["lowest_price"]);
  await expect.poll(() => gateway.output().match(/catalog_imported/g), PATIENCE).toHaveLength(2);
  expect(await total(gateway)).toBeLessThan(97);

  const [{ id }] = (await health(gateway)).held_changes;
  await gateway.merchant(`/changes/${id}/confirm`);
  await expect.poll(() => total(gateway), PATIENCE).toBeGreaterThan(97);
});

it("restarts on what it has stored if the catalog file is refused, and says so until it is mended", async () => {
  const { folder, write } = shop();
  await (await serve(folder)).stop();
  write("products.csv", 'sku,title,price\nFAN,Fan,50.00\nV15,"Vac');
  const gateway = await serve(folder);
  expect(await total(gateway)).toBeGreaterThan(90);

  write("agent-offers.yaml", CONFIG.replace("min_margin", "min_margn"));
  const sources = async () =>
    (await health(gateway)).refused_changes.map(({ source }: { source: string }) => source);
  await expect.poll(sources, PATIENCE).toEqual(["agent-offers.yaml", "products.csv"]);
  expect((await health(gateway)).warnings[0]).toContain("Is it min_margin?");

  write("agent-offers.yaml", CONFIG);
  write("products.csv", PRODUCTS);
  await expect.poll(async () => (await health(gateway)).warnings, PATIENCE).toEqual([]);
});

it("starts with no policy, and a backup and `check` then have the one that was edited", async () => {
  const { folder, write } = shop();
  write("agent-offers.yaml", CONFIG.slice(0, CONFIG.indexOf("policy:")));
  const gateway = await serve(folder);
  expect(await total(gateway)).toBe(100);
  const edit = { policy: { max_discount: "10%" }, products: [{ sku: "FAN", floor: "47.31" }] };
  await gateway.merchant("/policy/versions", { ...edit, base_version: 1 });
  expect(await total(gateway)).toBeLessThan(100);
  await gateway.stop();
  for (const command of [
    ["backup", "copy"],
    ["restore", "copy", "--data", "restored"],
  ])
    expect((await runNode([CLI, ...command], { cwd: folder })).stderr).toBe("");

  const check = async () =>
    (await runNode([CLI, "check", "--secrets-elsewhere", "--data", "restored"], { cwd: folder }))
      .stdout;
  expect(await check()).toMatch(/FAN.*47\.31.*V15.*90\.00.*Version 2 of the policy is shown/s);
  write("agent-offers.yaml", CONFIG);
  expect(await check()).toMatch(/FAN.*47\.31.*It will be held/s);
});

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  const server = usePostgres();

  it("applies edits made while it was down, and a confirmation reaches the other instance", async () => {
    const { folder, write } = shop();
    const env = { DATABASE_URL: await server.create() };
    const [one, other] = [await serve(folder, { env }), await serve(folder, { env })];
    await server.crash();
    write("agent-offers.yaml", CONFIG.replace("  min_margin: 20%", "  min_margin: 2% "));
    write("products.csv", PRODUCTS.replace("100.00", "110.00"));
    await Promise.all([one, other].map((each) => each.printed(/catalog_refused/)));
    await server.start();

    const listed = async () => (await one.send(offerRequest())).body.list_total;
    await expect.poll(listed, PATIENCE).toBe("110.00");
    await Promise.all([one, other].map((each) => each.printed(/change_held/)));
    expect(await total(other)).toBeGreaterThan(90);
    const [{ id }] = (await health(other)).held_changes;
    await one.merchant(`/changes/${id}/confirm`);
    await expect.poll(() => total(other), PATIENCE).toBeLessThan(89);
  });
});
