import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import type { Json } from "../../support/gateway.js";
import { type AnyStore, onEachRuntime } from "../../support/runtimes.js";

const VACUUM = { sku: "V15", title: "Cordless vacuum", price: 64_900, cost: 41_137 };
const WEBHOOK_SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

const thousand = (more: (n: number) => object = () => ({ floor: 9500 })) =>
  Array.from({ length: 1000 }, (_, n) => ({
    sku: `S${n}`,
    title: "Lamp",
    price: 10_000,
    ...more(n),
  }));

const one = (sku: string) => ({ items: [{ sku, quantity: 1 }] });

/** The total that an agent reaches by bidding as low as it can. */
async function lowest(store: AnyStore, sku = "V15") {
  let offer = await store.offer(one(sku));
  while (offer.counters_left > 0) offer = (await store.counter(offer, { total: "1.00" })).body;
  return Number(offer.total);
}

async function receiver() {
  const events: Json[] = [];
  const server = createServer(async (request, response) => {
    events.push(JSON.parse(await text(request)));
    response.end();
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { events, webhooks: [{ url, events: ["change.held", "change.refused"] }] };
}

onEachRuntime((open) => {
  it("makes no offer at a mistyped price, and says so in health, the log, a webhook and a metric", async () => {
    const { events, webhooks } = await receiver();
    const fan = { sku: "FAN", title: "Fan", price: 5000 };
    const store = await open({
      products: [VACUUM, fan],
      settings: { webhooks },
      secrets: { AGENT_OFFERS_WEBHOOK_SECRET: WEBHOOK_SECRET },
    });
    const earlier = await store.offer();
    const mistyped = [
      { ...VACUUM, price: 649 },
      { ...fan, price: 4500 },
    ];
    expect(await store.proposeProducts(mistyped)).toMatchObject({
      changed: 1,
      held: { products: 1 },
    });

    const { body } = await store.request({ items: [{ sku: "V15", quantity: 100 }] });
    expect(body).toMatchObject({ type: "ListPrices", reasons: [{ code: "offers_unavailable" }] });
    expect((await store.counter(earlier, { total: "5.00" })).body.total).toBe(earlier.total);
    expect((await store.offer(one("FAN"))).list_total).toBe("45.00");

    const summary = 'The new catalog cuts the regular price of 1 product ("V15") by more than 25%.';
    const { held_changes, warnings } = await store.health();
    const examples = [{ sku: "V15", cause: "price", from: "649.00", to: "6.49" }];
    expect(held_changes).toMatchObject([{ source: "test", summary, products: 1, examples }]);
    expect(warnings).toEqual([`A change from test is held. ${summary}`]);
    expect((await store.merchant("/metrics", undefined, "GET")).text).toContain("changes_held 1");
    const logged = expect.objectContaining({ event: "change_held", summary });
    await expect.poll(() => store.logs).toContainEqual(logged);

    // A sync brings the same mistake again and again. It stays one change, announced once.
    const { id } = held_changes[0];
    expect((await store.proposeProducts(mistyped)).held?.id).toBe(id);
    await store.runJobs();
    await expect.poll(() => events).toMatchObject([{ type: "change.held", data: { id, summary } }]);
    // Nothing more, because a change's examples hold costs and floors.
    expect(events[0].data).toEqual({
      id,
      subject: "catalog",
      source: "test",
      summary,
      products: 1,
    });

    await store.proposeProducts([VACUUM, fan]);
    expect((await store.health()).held_changes).toEqual([]);
    expect((await store.offer()).list_total).toBe("649.00");
    expect((await store.merchant(`/changes/${id}/confirm`)).status).toBe(404);

    const begun = await store.merchant("/catalog/imports", { source: "erp", currency: "USD" });
    await store.merchant(`/catalog/imports/${begun.body.import_id}/activate`, { products: 5 });
    expect((await store.health()).warnings).toEqual([
      expect.stringContaining("0 products are staged"),
    ]);
    expect((await store.merchant("/metrics", undefined, "GET")).text).toContain(
      "changes_refused 1",
    );
    await store.runJobs();
    await expect.poll(() => events.at(-1).type).toBe("change.refused");
  });

  it("keeps blanked floors and a cut catalog's products until the merchant decides", async () => {
    const settings = { policy: { max_discount: "30%" } };
    const store = await open({ products: thousand(), settings });
    const blanked = thousand((n) => (n === 0 ? { floor: 9500 } : { title: "New lamp" }));
    const { held } = await store.proposeProducts(blanked);
    expect(held?.products).toBe(999);
    await store.restart();
    expect(await lowest(store, "S500")).toBeGreaterThan(95);
    expect((await store.offer(one("S500"))).lines[0].title).toBe("New lamp");

    await store.settleAll("discard");
    expect((await store.merchant(`/changes/${held?.id}/confirm`)).body.code).toBe("change_closed");
    expect(await lowest(store, "S500")).toBeGreaterThan(95);
    await store.proposeProducts(blanked);
    await store.settleAll("confirm");
    expect(await lowest(store, "S500")).toBeLessThan(81);
    expect((await store.proposeProducts(blanked)).held).toBeUndefined();

    const cut = await store.proposeProducts(blanked.slice(0, 1));
    expect(cut).toMatchObject({ products: 1, removed: 0, held: { products: 999 } });
    expect((await store.request(one("S999"))).status).toBe(201);
    expect(await store.proposeProducts(blanked)).not.toHaveProperty("held.id");
    await store.proposeProducts(blanked.slice(0, 1));
    await store.settleAll("confirm");
    expect((await store.request(one("S999"))).body.code).toBe("unknown_item");
    expect((await store.request(one("S0"))).status).toBe(201);
  });

  it("compares a product that comes back with what it was, for 30 days", async () => {
    const [lamp, fan] = [
      { sku: "V15", title: "Lamp", price: 10_000 },
      { sku: "FAN", title: "Fan", price: 5000 },
    ];
    const floored = { ...lamp, floor: 9500 };
    const settings = { policy: { max_discount: "30%" } };
    const store = await open({ products: [floored, fan], settings });
    expect(await store.proposeProducts([fan])).toMatchObject({ removed: 1 });
    await store.restart();
    const back = await store.proposeProducts([lamp, fan]);
    expect(back).toMatchObject({ added: 1, changed: 0, held: { products: 1 } });
    expect(await lowest(store)).toBeGreaterThan(95);
    expect((await store.proposeProducts([lamp, fan])).held?.id).toBe(back.held?.id);

    await store.proposeProducts([fan]);
    expect((await store.proposeProducts([floored, fan])).held).toBeUndefined();
    await store.proposeProducts([fan]);
    await store.advance(31 * DAY);
    expect((await store.proposeProducts([lamp, fan])).held).toBeUndefined();
  });

  it("keeps the floor of a product whose SKU changes, and gives a new one no discount on a mistyped cost", async () => {
    const lamp = { sku: "LAMP", title: "Lamp", price: 10_000 };
    const settings = { policy: { max_discount: undefined } };
    const store = await open({ products: [{ ...lamp, floor: 9500, cost: 5000 }], settings });
    const next = [
      { ...lamp, sku: "LAMP-2", cost: 5000 },
      { ...VACUUM, cost: 411 },
    ];
    const counts = { added: 2, changed: 0, removed: 1, held: { products: 1 } };
    const summary = await store.proposeProducts(next);
    expect(summary).toMatchObject(counts);
    expect((await store.proposeProducts(next)).held?.id).toBe(summary.held?.id);
    expect(await lowest(store, "LAMP-2")).toBeGreaterThan(95);
    expect(await lowest(store)).toBe(649);
    await store.settleAll("confirm");
    expect(await lowest(store, "LAMP-2")).toBeLessThan(70);
  });

  it("holds a change of currency, so that going there and back applies no slip", async () => {
    const store = await open({ products: [VACUUM] });
    await store.proposeProducts([{ ...VACUUM, price: 649 }]);
    await store.proposeSettings({ store: { currency: "CAD" } });
    await store.restart();
    const causes = async () => (await store.health()).held_changes.flatMap((c: Json) => c.causes);
    expect(await causes()).toEqual(["currency", "price"]);
    const begun = await store.merchant("/catalog/imports", { source: "erp", currency: "CAD" });
    expect(begun.status).toBe(422);
    const [{ id }] = (await store.health()).held_changes;
    expect((await store.merchant(`/changes/${id}/confirm`)).body.code).toBe("change_blocked");

    await store.proposeSettings({ store: { currency: "USD" } });
    await store.proposeProducts([{ ...VACUUM, price: 649 }]);
    expect(await causes()).toEqual(["price"]);
    expect((await store.request()).body).toMatchObject({ type: "ListPrices", currency: "USD" });
  });

  it("names the products of a slip beside a new currency, and says that a catalog is then needed", async () => {
    const store = await open({ products: [{ ...VACUUM, cost: 10_000 }] });
    const before = await store.offer();
    const place = { currency: "JPY", market: "JP", prices_include_tax: true, tax_rate: "10%" };
    await store.proposeSettings({ store: place, policy: { max_discount: "90%" } });
    await store.restart();
    const { total, disclosure } = before;
    expect(await store.offer()).toMatchObject({ currency: "USD", total, disclosure });
    expect((await store.health()).held_changes).toMatchObject([
      { causes: ["lowest_price", "currency"], currency: "USD", examples: [{ sku: "V15" }] },
    ]);

    await store.settleAll("confirm");
    expect((await store.health()).warnings).toContain(
      "Nothing is on offer until a catalog in JPY has been imported.",
    );
  });

  it("holds no policy until the store has had a catalog", async () => {
    const store = await open({ products: [] });
    await store.proposeSettings({ policy: { max_discount: "60%" } });
    expect((await store.health()).held_changes).toEqual([]);
  });

  it("holds 90% typed for 9% across restarts, and applies it once it is confirmed", async () => {
    const lamp = { sku: "V15", title: "Lamp", price: 10_000 };
    const store = await open({ products: [lamp], settings: { policy: { max_discount: "9%" } } });
    await store.proposeSettings({ policy: { max_discount: "90%" } });
    const [held] = (await store.health()).held_changes;
    expect(held).toMatchObject({ products: 1, examples: [{ from: "91.00", to: "10.00" }] });
    await store.restart();
    expect((await store.health()).held_changes).toEqual([held]);
    expect(await lowest(store)).toBeGreaterThan(91);

    for (const _ of ["click", "click"])
      expect((await store.merchant(`/changes/${held.id}/confirm`)).status).toBe(200);
    expect(await lowest(store)).toBeLessThan(41);
    await store.restart();
    expect((await store.health()).held_changes).toEqual([]);
    expect(await lowest(store)).toBeLessThan(41);
  });

  it("holds a lost margin, and a later sale above an exclusion, but not an ordinary change", async () => {
    const products = [
      { ...VACUUM, tags: ["dyson"] },
      { sku: "FAN", title: "Fan", price: 10_000 },
    ];
    const exclusion = { when: { tags: ["dyson"] }, exclude: true };
    const policy = { max_discount: "10%", rules: [exclusion] };
    const store = await open({ products, settings: { policy } });
    await store.proposeSettings({ policy: { ...policy, min_margin: undefined } });
    expect((await store.health()).held_changes).toMatchObject([{ causes: ["margin"] }]);

    const from = new Date(store.now() + 30 * DAY).toISOString();
    const sale = { name: "sale", when: { from }, max_discount: "15%" };
    await store.proposeSettings({ policy: { ...policy, rules: [sale, exclusion] } });
    const examples = [{ sku: "V15", cause: "exclusion", rule: "sale", starts_at: from }];
    expect((await store.health()).held_changes).toMatchObject([{ products: 1, examples }]);
    await store.settleAll("discard");
    await store.restart();
    await store.advance(31 * DAY);
    expect(await store.health()).toMatchObject({
      held_changes: [],
      discarded_policy: { examples },
    });
    expect(await lowest(store)).toBe(649);

    await store.proposeSettings({ policy: { ...policy, max_discount: "15%" } });
    expect((await store.health()).discarded_policy).toBeUndefined();
    expect(await lowest(store, "FAN")).toBeLessThanOrEqual(90);
  });
});
