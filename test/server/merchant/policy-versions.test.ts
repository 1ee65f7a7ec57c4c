import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { openPostgres } from "../../../src/adapters/storage/postgres/database.js";
import { createOperations } from "../../../src/core/negotiation/operations.js";
import { DAY } from "../../../src/lib/time.js";
import { parseConfig } from "../../../src/runtime/config.js";
import { AGENT, type Json, testStore } from "../../support/gateway.js";
import { POSTGRES, usePostgres } from "../../support/postgres.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";
import { idOf } from "./support.js";

const LAMP = { sku: "V15", title: "Lamp", price: 10_000, stock: 10, tags: ["home"] };
const FAN = { sku: "FAN", title: "Fan", price: 5000, floor: 4800 };
const policyOf = (max_discount: string, more = {}) => ({
  max_discount,
  min_margin: "20%",
  ...more,
});
const shop = { products: [LAMP, FAN], settings: { policy: policyOf("10%") } };

const get = async (store: AnyStore, path: string) =>
  (await store.merchant(path, undefined, "GET")).body;
const newest = async (store: AnyStore) => (await get(store, "/policy/versions")).versions[0];
const limitOf = async (store: AnyStore, sku = "V15") =>
  (await get(store, `/policy?query=${sku}`)).products[0].deepest.limit;
const held = async (store: AnyStore): Promise<Json[]> => (await store.health()).held_changes;

async function save(store: AnyStore, edit: object, path = "/policy/versions") {
  return store.merchant(path, { base_version: (await newest(store)).version, ...edit });
}

onEachRuntime((open) => {
  it("saves, refuses, holds and restores versions, and each offer names its own", async () => {
    const store = await open(shop);
    const first = await newest(store);
    const offer = await store.offer();
    const edits = ["12%", "14%"].map((limit) => ({
      policy: policyOf(limit),
      base_version: first.version,
      note: `Try ${limit}`,
    }));
    const answers = await Promise.all(
      edits.map((each) => store.merchant("/policy/versions", each)),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
    const { policy, note } = edits[answers.findIndex(({ status }) => status === 201)];
    const second = { version: first.version + 1, source: "the merchant API", note, policy };
    expect((await get(store, "/policy/versions")).versions.slice(0, 2)).toMatchObject([
      second,
      first,
    ]);

    await store.counter(offer, { total: "1.00" });
    const { timeline } = await get(store, `/negotiations/${idOf(offer)}`);
    expect(timeline.map((step: Json) => step.offer.policy_version)).toEqual([
      first.version,
      second.version,
    ]);

    const slip = await save(store, { policy: policyOf("90%") });
    expect(slip).toMatchObject({ status: 202, body: { status: "held", products: 1 } });
    await store.restart();
    expect(await newest(store)).toMatchObject(second);
    expect((await store.merchant(`/changes/${slip.body.id}/confirm`)).status).toBe(200);
    expect(await limitOf(store)).toBe("10.00");

    const back = await save(store, { restore: first.version });
    expect(back.body).toMatchObject({ version: first.version + 3, policy: first.policy });
    expect(await limitOf(store)).toBe("90.00");
    expect((await get(store, `/policy/versions/${back.body.version}`)).differences).toEqual([
      { part: "policy", key: "max_discount", from: "90%", to: "10%" },
    ]);
  });

  it("leaves an edit alone until the file's policy changes, and then holds the file's", async () => {
    const store = await open(shop);
    await save(store, { policy: policyOf("12%") });
    await store.restart();
    await store.proposeSettings({ ...shop.settings, store: { market: "US-CA" } });
    expect([await limitOf(store), await held(store)]).toEqual(["88.00", []]);

    await store.proposeSettings({ policy: policyOf("5%") });
    const [{ id, causes }] = await held(store);
    expect([await limitOf(store), causes]).toEqual(["88.00", ["conflict"]]);
    expect(await get(store, `/policy/held/${id}`)).toMatchObject({
      policy: policyOf("5%"),
      in_force: { policy: policyOf("12%") },
    });
    await store.settleAll("discard");
    await save(store, { policy: policyOf("13%") });
    await store.restart();
    expect([await limitOf(store), await held(store)]).toEqual(["87.00", []]);

    await store.proposeSettings({ policy: policyOf("6%") });
    await store.settleAll("confirm");
    await store.proposeSettings({ policy: policyOf("7%") });
    expect([await limitOf(store), await held(store)]).toEqual(["93.00", []]);
  });

  it("keeps the merchant's floor over imports, restarts and a file's new policy", async () => {
    const store = await open(shop);
    expect((await save(store, { products: [{ sku: "V15", floor: "97" }] })).status).toBe(201);
    await store.setProducts([{ ...LAMP, floor: 9100 }, FAN]);
    await store.proposeSettings({ policy: policyOf("11%") });
    await store.restart();
    let offer = await store.offer();
    while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1.00" })).body;
    expect(Number(offer.total)).toBeGreaterThan(97);
    expect((await get(store, "/policy/products?own=true")).products).toEqual([
      {
        sku: "V15",
        title: "Lamp",
        price: "100.00",
        catalog: { floor: "91.00" },
        own: { floor: "97.00" },
      },
    ]);

    const slip = await save(store, { products: [{ sku: "FAN", floor: "4.80" }] });
    expect(slip).toMatchObject({ status: 202, body: { causes: ["floor"] } });
    await save(store, { products: [{ sku: "V15", floor: null }] });
    expect([await limitOf(store), await held(store)]).toEqual(["91.00", []]);
  });
});

it("names each wrong field", async () => {
  const store = await testStore(shop);
  const fields = async (edit: object) => {
    const { status, body } = await save(store, edit);
    expect(status).toBe(400);
    return body.errors.map(({ field }: Json) => field);
  };
  const policy = { max_discount: 15, max_discont: "1%", rules: [{ when: { tags: [] } }] };
  expect(await fields({ policy })).toEqual([
    "policy.max_discount",
    "policy.rules[0].when.tags",
    "policy.max_discont",
  ]);
  expect(await fields({ policy: { rules: [{ name: "a" }, { name: "a" }] } })).toEqual([
    "policy.rules[1].name",
  ]);
  for (const wrong of [undefined, null, "10%", []])
    expect(await fields({ policy: wrong })).toEqual(["policy"]);
  expect(await fields({ policy: {}, base_version: undefined })).toEqual(["base_version"]);
  expect(await fields({ restore: 99 })).toEqual(["restore"]);
  expect(await fields({ products: [{ sku: "NONE", cost: "0", floor: "1.234" }] })).toEqual(
    ["sku", "cost", "floor"].map((key) => `products[0].${key}`),
  );
});

it("never lets one held policy undo a version that its merchant has not seen beside it", async () => {
  const store = await testStore(shop);
  await store.proposeSettings({ policy: policyOf("80%") });
  const edit = (await save(store, { policy: policyOf("60%") })).body;
  const [file] = await held(store);
  expect(await held(store)).toMatchObject([{ causes: ["lowest_price"] }, { id: edit.id }]);

  await store.merchant(`/changes/${edit.id}/confirm`);
  expect((await store.merchant(`/changes/${file.id}/confirm`)).status).toBe(404);
  expect(await held(store)).toMatchObject([
    { causes: ["lowest_price", "conflict"], examples: [{ from: "40.00" }] },
  ]);

  await store.settleAll("confirm");
  await save(store, { policy: policyOf("99%") });
  await store.proposeSettings({ policy: policyOf("70%") });
  expect(await limitOf(store)).toBe("30.00");
  expect(await held(store)).toMatchObject([
    { source: "the merchant API", causes: ["lowest_price", "conflict"] },
  ]);
});

it("confirms a held change of the store's settings without undoing an edit made meanwhile", async () => {
  const store = await testStore({
    ...shop,
    settings: { ...shop.settings, store: { markets: ["US"] } },
  });
  await store.proposeSettings({ ...shop.settings, store: { name: "Renamed" } });
  await save(store, { policy: policyOf("12%") });
  expect(store.gateway.current().config.store.name).not.toBe("Renamed");
  await store.settleAll("confirm");
  expect(store.gateway.current().config.store).toMatchObject({
    name: "Renamed",
    markets: undefined,
  });
  expect(await limitOf(store)).toBe("88.00");
});

it("holds a new SKU for a product that would lose the merchant's floor with it", async () => {
  const store = await testStore(shop);
  await save(store, { products: [{ sku: "V15", floor: "97" }] });
  await store.proposeProducts([{ ...LAMP, sku: "V16" }, FAN]);
  expect(await held(store)).toMatchObject([{ examples: [{ sku: "V16", cause: "floor" }] }]);
  expect(await limitOf(store, "V16")).toBe("97.00");
  await store.proposeProducts([LAMP, FAN]);
  expect([await held(store), await limitOf(store)]).toEqual([[], "97.00"]);
});

it("lays a cost over a shop's own lookup", async () => {
  const catalog = { get: async () => [LAMP], search: async () => ({ products: [LAMP] }) };
  const store = await testStore({ settings: shop.settings, catalog, products: [] });
  await save(store, { products: [{ sku: "V15", cost: "76" }] });
  expect(await limitOf(store)).toBe("95.00");
});

it("dates a held clearance for each product, and a preview names the currencies left out", async () => {
  const stockedAt = (Math.floor(Date.now() / DAY) - 30) * DAY;
  const products = [
    { ...LAMP, stockedAt },
    { ...LAMP, sku: "OLD", price: 9000, stockedAt: stockedAt - 365 * DAY },
    { ...LAMP, sku: "UNDATED" },
  ];
  const currencies = { EUR: { rate: 0.92, prices_include_tax: false } };
  const store = await testStore({
    products,
    settings: { ...shop.settings, store: { currencies } },
  });
  const rules = [{ when: { min_stock_age: "180d" }, max_discount: "50%" }];
  const edit = { policy: policyOf("10%", { rules }) };
  const starts = (rows: Json[]) =>
    Object.fromEntries(rows.map((row) => [row.sku, row.starts_at && Date.parse(row.starts_at)]));
  const expected = { V15: stockedAt + 180 * DAY, OLD: undefined };

  const { body } = await save(store, edit, "/policy/preview");
  expect(body.currencies_left_out).toEqual(["EUR"]);
  await save(store, edit);
  expect(starts((await held(store))[0].examples)).toStrictEqual(expected);
});

it("previews the moves, the worst case and the month's negotiations, and stores nothing", async () => {
  const store = await testStore(shop);
  const old = await store.offer();
  await store.counter(old, { total: "1.00" });
  store.advance(31 * DAY);
  let offer = await store.offer();
  for (const total of ["70.00", "75.00", "80.00"])
    offer = (await store.counter(offer, { total })).body;
  const from = new Date(store.now() + 5 * DAY).toISOString();
  const sale = { name: "Sale", when: { from, tags: ["home", "hmoe"] }, max_discount: "40%" };
  const policy = policyOf("2%", { rules: [sale] });
  const { body } = await save(store, { policy }, "/policy/preview");
  expect(body).toMatchObject({
    products: 2,
    falls: {
      count: 1,
      largest: [{ sku: "V15", from: "90.00", to: "60.00", rule: "Sale", starts_at: from }],
    },
    rises: { count: 1, largest: [{ sku: "FAN", from: "48.00", to: "49.00" }] },
    worst_case: { extra: "300.00", units: 10, before: "102.00", after: "401.00" },
    replay: { negotiations: 1, is_sample: false, offered: offer.total, before: offer.total },
  });
  expect(body.warnings.join()).toContain('"hmoe"');
  expect(await held(store)).toEqual([]);

  const later = policyOf("10%", { rules: [sale] });
  const preview = (await save(store, { policy: later }, "/policy/preview")).body;
  expect(preview.replay).toMatchObject({
    priced_at: from,
    lower: 1,
    bids_met: { before: 0, after: 1 },
  });
  expect((await save(store, { policy: later, confirm: body.held.confirm })).status).toBe(202);
  expect((await save(store, { policy: later, confirm: preview.held.confirm })).status).toBe(201);
  store.advance(5 * DAY);
  let again = await store.offer();
  for (const total of ["70.00", "75.00", "80.00"])
    if (Number(total) < Number(again.total)) again = (await store.counter(again, { total })).body;
  expect(again.total).toBe(preview.replay.after);
});

it("replays a sample of a busy month, and finds a misspelt name in a catalog of many pages", async () => {
  const products = Array.from({ length: 1200 }, (_, n) => ({
    ...LAMP,
    sku: `S${n}`,
    tags: [`t${n}`],
  }));
  const store = await testStore({
    products,
    settings: { ...shop.settings, identity: { rate_limit: "9999/s" } },
  });
  await store.offer({ items: [{ sku: "S1", quantity: 9 }] });
  store.advance(10 * DAY);
  const operations = createOperations(store.gateway.current());
  const request = (id: number) => ({
    id: `message-number-${id}`,
    items: [{ sku: "S1", quantity: 1 }],
  });
  await Promise.all(
    Array.from({ length: 610 }, (_, id) =>
      operations.requestOffer({ strength: "bound", agent: AGENT.url }, request(id)),
    ),
  );

  const policy = policyOf("20%", { exclude: { tags: ["t999", "t99999"] } });
  const { body } = await save(store, { policy }, "/policy/preview");
  expect(body).toMatchObject({ products: 1200, falls: { count: 1199 }, rises: { count: 1 } });
  expect(body.falls.largest).toHaveLength(100);
  expect(body.warnings).toEqual(['policy.exclude names tags that no product has: "t99999".']);
  expect(body.replay).toMatchObject({ negotiations: 600, is_sample: true, lower: 600 });
  expect(body.replay.examples[0].items).toMatchObject([{ quantity: 9 }]);
});

it("previews a rule for old stock by each product's date, and warns in a large catalog too", async () => {
  const many = Array.from({ length: 510 }, (_, n) => ({ ...LAMP, sku: `S${n}` }));
  const store = await testStore({ ...shop, products: many });
  const rule = { name: "Old", when: { min_stock_age: "180d" }, max_discount: "40%" };
  const preview = async (edit: object) => (await save(store, edit, "/policy/preview")).body;
  const policy = policyOf("10%", { rules: [rule] });
  expect(await preview({ policy })).toMatchObject({
    falls: { count: 0 },
    worst_case: { extra: "0.00" },
    warnings: [expect.stringContaining("no product has a stocked_at date")],
    held: { summary: expect.stringContaining("products that are added later") },
  });

  const today = store.now();
  const aged = (sku: string, days: number) => ({
    ...LAMP,
    sku,
    stockedAt: today - days * DAY,
  });
  await store.setProducts([...many, aged("OLD", 200), aged("YOUNG", 170)]);
  const { falls, warnings } = await preview({ policy });
  expect(falls.largest.map(({ sku, starts_at }: Json) => [sku, starts_at])).toEqual([
    ["OLD", undefined],
    ["YOUNG", new Date(today + 10 * DAY).toISOString()],
  ]);
  expect(warnings).toEqual([]);
  expect((await preview({ products: [{ sku: "S99", floor: "950" }] })).warnings).toEqual([
    expect.stringMatching(/no cost to work from.*"S99"/),
    expect.stringMatching(/at or above the list price.*"S99"/),
  ]);
});

it("finds the tags and brands of the whole catalog, as of its last import", async () => {
  const many = Array.from({ length: 1010 }, (_, n) => ({ ...LAMP, sku: `A${n}` }));
  const store = await testStore({ ...shop, products: [...many, { ...FAN, brand: "Zeta" }] });
  expect(await get(store, "/policy/names")).toEqual({ tags: ["home"], brands: ["Zeta"] });
  store.advance(1000);
  await store.setProducts([...many, { ...FAN, tags: ["no-offers"] }]);
  expect(await get(store, "/policy/names?query=offer")).toEqual({
    tags: ["no-offers"],
    brands: [],
  });
});

it("says which held edit a save drops", async () => {
  const store = await testStore(shop);
  const saved = async (limit: string, path?: string) =>
    (await save(store, { policy: policyOf(limit) }, path)).body;
  const first = await saved("60%");
  expect([first.dropped, (await saved("60%")).dropped]).toEqual([undefined, undefined]);
  const second = await saved("70%");
  expect(second.dropped).toMatchObject({ id: first.id, summary: first.summary });
  expect((await saved("12%", "/policy/preview")).drops.id).toBe(second.id);
  expect(await saved("12%")).toMatchObject({ status: "in_force", dropped: { id: second.id } });
});

it("exports a version's own costs and floors as a sheet", async () => {
  const store = await testStore({ ...shop, products: [LAMP, { ...FAN, sku: "007" }] });
  const products = [
    { sku: "V15", cost: "40", floor: "97" },
    { sku: "007", floor: "49" },
  ];
  const { version } = (await save(store, { products })).body;
  const rows = async (query = "") =>
    (await store.merchant(`/policy/export?format=csv${query}`, undefined, "GET")).text
      .trim()
      .split("\r\n");
  expect(await rows()).toEqual(["sku,cost,floor", "'007,,49.00", "V15,40.00,97.00"]);
  expect(await rows(`&version=${version - 1}`)).toEqual(["sku,cost,floor"]);
});

it("exports YAML that a configuration file reads as the same policy", async () => {
  const store = await testStore(shop);
  const head = "store: { name: Shop, url: https://shop.example, currency: USD }\n";
  for (const summary of ["no: # 1", "“Ask”\u00a0us"]) {
    const policy = policyOf("10%", { summary, exclude: { skus: ["007", "1e3", "null"] } });
    await save(store, { policy });
    const { text } = await store.merchant("/policy/export", undefined, "GET");
    expect(parse(text)).toEqual({ policy });
    expect(parseConfig(head + text).policyAsWritten).toEqual(policy);
  }
});

describe.skipIf(!POSTGRES)("with two instances", () => {
  const server = usePostgres();

  it("gives each the other's edit, and lets only one of two at once through", async () => {
    const url = await server.create();
    const openDatabase = () => openPostgres(url);
    const stores = [
      await testStore({ ...shop, openDatabase }),
      await testStore({ ...shop, openDatabase }),
    ];
    const edit = (limit: number) => ({ policy: policyOf(`${11 + limit}%`), base_version: 1 });
    const answers = await Promise.all(
      stores.map((each, at) => each.merchant("/policy/versions", edit(at))),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
    const limit = answers[0].status === 201 ? "89.00" : "88.00";
    for (const store of stores) {
      await store.gateway.runJobs();
      expect(await limitOf(store)).toBe(limit);
    }
  });
});
