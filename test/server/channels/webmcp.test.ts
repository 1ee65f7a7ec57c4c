import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { WebMcpSection } from "../../../src/config/schema.js";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { CHATGPT_SHAPES, servePage, useChromium } from "../../support/browser.js";
import { AGENT, type Json, type TestStore, testStore } from "../../support/gateway.js";
import { chromiumPath } from "../../support/needs.js";

const path = chromiumPath();
const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });
const ITEMS = { items: [{ sku: "V15", quantity: 1 }] };
const TOOL_COUNT = 7;

const shopPage = (store: TestStore, before = "") =>
  servePage(() => `${before}<script src="${store.url}/agent-offers/webmcp.js"></script>`);

async function toolsOn(page: Page, url: string) {
  await page.goto(url);
  const count = () => page.evaluate("document.modelContext.getTools().then((all) => all.length)");
  await expect.poll(count, { timeout: 10_000 }).toBe(TOOL_COUNT);
  return (name: string, input: object): Promise<Json> =>
    page.evaluate(
      async ([name, input]) => {
        const context = (document as Json).modelContext;
        const tool = (await context.getTools()).find((each: Json) => each.name === name);
        return JSON.parse(await context.executeTool(tool, input));
      },
      [name, input],
    );
}

describe.skipIf(!path)("with Chromium's WebMCP", { timeout: 60_000 }, () => {
  const openTab = useChromium(path, ["--enable-features=WebMCP"]);

  it("gives a browser that signs an offer, a replay and a code", async () => {
    const store = await testStore({ listen: true });
    const tab = await openTab(sign, CHATGPT_SHAPES["2025, with the path"]);
    const call = await toolsOn(tab, await shopPage(store));
    const { offer_id } = await call("request_offer", ITEMS);
    const next = await call("counter_offer", { offer_id, total: "570.00" });
    expect(next.counters_left).toBe(2);
    expect(await call("counter_offer", { total: "570.00", offer_id })).toEqual(next);
    expect(await call("get_offer", { offer_id })).toMatchObject({ status: "superseded" });
    const handoff = await call("accept_offer", { offer_id: next.offer_id });
    expect((await store.redeem(handoff, { dry_run: true })).status).toBe(200);
    expect((await call("expire_offer", { offer_id: next.offer_id })).status).toBe("expired");

    const another = await call("request_offer", ITEMS);
    expect(another.offer_id).not.toBe(offer_id);
    const change = { items: [{ sku: "V15", quantity: 2 }], perks: [], reference: "PO 7" };
    const two = await call("counter_offer", { offer_id: another.offer_id, ...change });
    expect(two).toMatchObject({ lines: [{ quantity: 2 }], terms: { reference: "PO 7" } });
    expect((await call("reject_offer", { offer_id: two.offer_id })).status).toBe("rejected");
  });

  it("gives any other browser list prices, and refusals as data", async () => {
    const store = await testStore({ listen: true });
    const tab = await openTab();
    const call = await toolsOn(tab, await shopPage(store));
    expect((await call("list_products", { query: "vacuum", limit: 5 })).products).toHaveLength(1);
    expect(await call("request_offer", ITEMS)).toMatchObject({ pricing: "list", total: "649.00" });
    expect((await call("accept_offer", { offer_id: "ofr_1" })).code).toBe("signature_required");
    const byGtin = await call("request_offer", { items: [{ gtin: "2000000009999", quantity: 1 }] });
    expect(byGtin.code).toBe("unknown_item");
    const habits = { items: JSON.stringify(ITEMS.items), market: "", delivery_window: null };
    expect(await call("request_offer", habits)).toMatchObject({ total: "649.00" });
    expect((await call("list_products", { cursor: null, limit: "1" })).products).toHaveLength(1);
    const nested = await call("request_offer", { items: [{ sku: "V15", quantity: 0 }] });
    expect(nested.errors[0].field).toBe("items[0].quantity");

    await tab.context().setOffline(true);
    expect((await call("list_products", {})).code).toBe("unavailable");
    for (const [name, input, field] of [
      ["request_offer", { items: "V15" }, "items"],
      ["counter_offer", { total: "500.00" }, "offer_id"],
      ["get_offer", { offer_id: "../catalog" }, "offer_id"],
    ] as const) {
      expect(await call(name, input)).toMatchObject({
        code: "invalid_message",
        errors: [{ field }],
      });
    }
  });

  it("leaves a tool of the shop's own in place, and registers the rest", async () => {
    const own = `<script>document.modelContext.registerTool(
      { name: "list_products", description: "Ours", execute: () => ({ ours: true }) })</script>`;
    const call = await toolsOn(
      await openTab(),
      await shopPage(await testStore({ listen: true }), own),
    );
    expect(await call("list_products", {})).toEqual({ ours: true });
  });

  it("exposes the tools to the listed buyer origins only", async () => {
    const store = await testStore({ listen: true });
    const shop = await shopPage(store);
    const frame = () => `<iframe allow="tools" src="${shop}"></iframe>`;
    const [listed, unlisted] = [await servePage(frame), await servePage(frame)];
    await store.reconfigure({ webmcp: { exposed_to: [listed] } });
    const tab = await openTab();
    const count = (options: string) =>
      `document.modelContext.getTools(${options}).then((all) => all.length)`;
    for (const [origin, seen] of [
      [listed, TOOL_COUNT],
      [unlisted, 0],
    ] as const) {
      await tab.goto(origin);
      await expect.poll(() => tab.frames()[1]?.evaluate(count(""))).toBe(TOOL_COUNT);
      expect(await tab.evaluate(count(`{ fromOrigins: ["${shop}"] }`))).toBe(seen);
    }
  });
});

describe.skipIf(!path)("without WebMCP", { timeout: 60_000 }, () => {
  const openTab = useChromium(path);

  it("does nothing", async () => {
    const store = await testStore({ listen: true });
    const tab = await openTab();
    const events: string[] = [];
    tab.on("pageerror", (error) => events.push(error.message));
    tab.on("console", (message) => events.push(message.text()));
    tab.on(
      "response",
      (answer) => answer.url().startsWith(store.url) && events.push(`${answer.status()}`),
    );
    await tab.goto(await shopPage(store));
    expect(await tab.evaluate("typeof document.modelContext")).toBe("undefined");
    expect(events).toEqual(["200"]);
  });
});

it.each(["*", "https://*.example", "http://buyer.example", "https://buyer.example/desk"])(
  "refuses to expose tools to %s",
  (origin) => expect(WebMcpSection.safeParse({ exposed_to: [origin] }).success).toBe(false),
);
