import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { script as buttonScript } from "../../../src/buyer/hosted/shop/button/script.generated.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { startDemo } from "../../../src/tools/demo/start.js";
import { expectUsable, PHONE, person, servePage, useChromium } from "../../support/browser.js";
import { type Json, PRODUCTS } from "../../support/gateway.js";
import { openStore, testAgent } from "../../support/hosted-agent.js";
import { workerAgent } from "../../support/hosted-worker.js";
import { mcpHost } from "../../support/mcp-host.js";
import { chromiumPath } from "../../support/needs.js";

const LABEL = "THIS PRICE WAS SET BY AN ALGORITHM";
const VACUUM = [{ sku: "V15", quantity: 1 }];
const path = chromiumPath();

/** The tag as the manual gives it. */
function buttonTag(agent: string, data = 'data-sku="V15"') {
  const [tag = ""] =
    /<script data-sku.*?<\/script>/s.exec(readFileSync("docs/merchants/button.md", "utf8")) ?? [];
  return tag.replace("https://agent.shop.example", agent).replace('data-sku="V15"', data);
}

async function ownAgent(options?: Parameters<typeof openStore>[0]) {
  const store = await openStore(options);
  const agent = await testAgent([store], { onlyNamed: true, now: store.now, maxUnits: 30 });
  return { store, agent };
}

/** Lets a test answer some of a gateway's requests, as a proxy in front of it would. */
function intercept({ gateway }: Json, answer: (url: string, pass: () => Json) => Json) {
  const pass = gateway.fetch;
  gateway.fetch = (request: Request) => answer(request.url, () => pass(request));
}

/** As when the person comes back to the tab, which makes the page ask at once. */
function comeBack(page: Page) {
  return page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
}

describe.skipIf(!path)("in Chromium, on a phone", { timeout: 60_000 }, () => {
  const openTab = useChromium(path, ["--test-third-party-cookie-phaseout"]);

  async function visit(url: string) {
    const page = await openTab();
    await page.setViewportSize(PHONE);
    await page.goto(url);
    return { page, ...person(page) };
  }

  it("a shopper at the example shop presses the button, haggles and pays", async () => {
    const shop = await startDemo(0);
    onTestFinished(shop.close);
    const { page, press, type, sees, focus } = await visit(`${shop.url}/products/V15`);
    await page.getByLabel("Quantity").fill("2");
    await page.getByRole("link", { name: "Make an offer" }).click();
    await sees("List price: $649.00");
    await type("Your price in total", "1.100");
    await press("Make this offer");
    await sees("This could mean thousands or decimals");
    await expectUsable(page);

    await type("Your price in total", "1100,50");
    await sees("Read as $1,100.50");
    await page.getByRole("button", { name: "Make this offer" }).dblclick();
    await sees("You bid $1,100.50.");
    expect(await focus()).toBe("The store's offer");
    await sees(LABEL);
    await expectUsable(page);
    await page.reload();
    await sees("You have 2 more tries.");
    await type("Your price in total", "5000");
    await press("Send");
    await sees("is not below the store's offer");

    const total = (await page.locator(".total").innerText()).replace(/[$,]/g, "");
    await page.getByRole("button", { name: "Accept and check out" }).dblclick();
    await page.waitForURL(`${shop.url}/cart*`);
    expect(await page.getByLabel("Quantity of Cordless vacuum").inputValue()).toBe("2");
    expect(await page.locator("#total").innerText()).toBe(`${total} USD`);
    expect(Number(total)).toBeLessThan(1298);
    await press("Pay");
    await sees("is paid");

    await page.goto(`${shop.hostedAgent}/offer?sku=V15`);
    await sees("Paid. The store has confirmed the order.");
    expect(await page.getByRole("link", { name: "Go to checkout" }).count()).toBe(0);
    expect((await page.context().cookies()).map(({ name }) => name)).toEqual(["cart"]);
    await expectUsable(page);
  });

  describe.each([
    ["Node", (store: { url: string }) => testAgent([store], { onlyNamed: true })],
    ["workerd", ({ url }: { url: string }) => workerAgent({ shop: url })],
  ])("on %s", (_, openAgent) => {
    it("a shopper declines a perk, asks for it, and lands at the checkout", async () => {
      const cart = await servePage(() => "<h1>Cart</h1>");
      const perks = [{ code: "spare", description: "A spare <b>filter</b>", sku: "FILTER" }];
      const checkout = [{ platform: "code", url: `${cart}/?code={code}&{items}` }];
      const agent = await openAgent(await openStore({ settings: { policy: { perks }, checkout } }));
      const tag = buttonTag(agent.url);
      const { page, press, type, sees } = await visit(await servePage(() => `<body>${tag}`));
      await page.getByRole("link", { name: "Make an offer" }).click();
      await press("See the store's offer");
      const perk = page.getByLabel("A spare <b>filter</b>");
      const terms = () => page.locator("#deal dl").innerText();
      await perk.uncheck();
      await press("Send");
      await sees("You have 2 more tries.");
      expect(await terms()).not.toContain("filter");
      await perk.check();
      await type("Your price in total", "$630");
      await press("Send");
      await sees("You have 1 more try.");
      expect(await terms()).toMatch(/Perks\s+A spare <b>filter/);
      await expectUsable(page);
      await press("Accept and check out");
      await page.waitForURL(/code=\w{5}-.*sku=V15&quantity=1/);
    });

    it("an assistant's link is approved, and the page then shows the checkout", async () => {
      const { url: store } = await openStore();
      const { call } = await mcpHost(`${(await openAgent({ url: store })).url}/mcp`);
      await call("request_offer", { store, items: VACUUM });
      const { approval_url, offer_id } = await call("request_approval", { store });
      const { page, press, sees } = await visit(approval_url);
      await sees(LABEL);
      await expectUsable(page);
      const accepting = call("accept_offer", { store, offer_id, wait: 45 });
      await press("Approve");
      await sees((await accepting).untrusted.code);
    });
  });

  it("a shopper is told of an expired offer, a lost Accept and a lapsed order", async () => {
    const { store, agent } = await ownAgent({
      settings: { policy: { daily_discount_budget: 9000 } },
    });
    const { page, press, type, sees } = await visit(`${agent.url}/offer?sku=V15`);
    await type("Quantity", "31");
    await press("See the store's offer");
    await sees("at most 30 units at a time");
    await type("Quantity", "26");
    await press("See the store's offer");
    await sees("not available in this quantity");
    expect(await page.getByLabel("Quantity").inputValue()).toBe("26");
    await type("Quantity", "1");
    await press("See the store's offer");
    await sees(LABEL);
    await store.advance(2 * HOUR);
    await press("Accept and check out");
    await page.getByRole("heading", { name: "The offer has expired." }).waitFor();
    await expectUsable(page);

    let isDeaf = true;
    intercept(store, async (url, pass) => {
      const response = await pass();
      return isDeaf && url.endsWith("/accept") ? new Response("down", { status: 500 }) : response;
    });
    await press("See the store's offer");
    await press("Accept and check out");
    await sees("Waiting for the store's checkout");
    await expectUsable(page);
    isDeaf = false;
    await comeBack(page);
    await sees("Finish at the store's checkout");
    expect(await page.locator("#trouble").innerText()).toBe("");
    await store.advance(DAY);
    await comeBack(page);
    await sees("Lapsed.");
    expect(await page.locator("code").count()).toBe(0);
  });

  it("a shopper is told of a withdrawn offer, and when the store makes none", async () => {
    const { store, agent } = await ownAgent();
    const { page, press, sees, focus } = await visit(`${agent.url}/offer?sku=V15`);
    await press("See the store's offer");
    await sees(LABEL);
    await store.merchant("/pause", { withdraw: true });
    await comeBack(page);
    await sees("The store has withdrawn the offer.");
    await press("See the store's offer");
    await expect.poll(focus).toBe("The store makes no offers on this just now.");
    await sees("Buy at the list price");
    await store.merchant("/resume", {});
    await page.reload();
    await sees("Name your price");
    expect(await page.locator("#deal").innerText()).not.toContain("makes no offer");
  });

  it("the home page shows a slow store, and sells only once it has answered", async () => {
    const cheaper = PRODUCTS.map((product) => ({ ...product, price: product.price - 1000 }));
    const [quick, slow] = [await openStore(), await openStore({ products: cheaper })];
    const agent = await testAgent([quick, slow]);
    const { page, press, type, sees } = await visit(agent.url);
    await sees(`${agent.url}/mcp`);
    await type("What do you want to buy?", "V15");
    await press("Search");
    await page.getByRole("button", { name: /^Add .*649/ }).click();
    await type("Target: the total to aim for", "500");
    await type("Walk away: the most you would pay", "$649");
    await page.getByText("More options").click();
    await page.getByLabel("Perks wanted").selectOption("none, only a lower price");
    await expectUsable(page);
    await press("Set the mandate");
    await sees("perks declined");

    let answer = () => {};
    const held = new Promise<void>((resolve) => (answer = resolve));
    intercept(slow, (url, pass) => (url.endsWith("/offers") ? held.then(pass) : pass()));
    await press("Negotiate");
    await sees(`Waiting for ${new URL(slow.url).host} before comparing.`);
    expect(await page.getByText("recommended").count()).toBe(0);
    await expectUsable(page);
    answer();
    await sees("recommended");
    await press(`Review this offer from ${new URL(slow.url).host}`);
    await press("Approve");
    await page.getByRole("link", { name: "Go to checkout" }).waitFor();

    const stranger = await visit(agent.url);
    await stranger.sees("Nothing has happened yet.");
  });

  it("the approval page takes a refusal, and says when the offer has expired", async () => {
    const { store, agent } = await ownAgent();
    const { call } = agent.visit();
    await call("request_offer", { store: store.url, items: VACUUM });
    const ask = async () => (await call("request_approval", { store: store.url })).approval_url;
    const first = await ask();
    const { page, press, sees } = await visit(first);
    await press("Refuse");
    await sees("The request was refused");

    await page.goto(await ask());
    await sees("Approve this purchase?");
    await store.advance(2 * HOUR);
    await comeBack(page);
    await sees("The offer expired, so it can no longer be approved");
    await expectUsable(page);
    expect((await page.goto(first))?.status()).toBe(404);
    await sees("This link has ended");
    await expectUsable(page);
  });

  describe("the button", () => {
    const products = ["S", "M", "id:13"].map((sku) => ({ sku, title: sku, price: 5000 }));
    const variations = [
      { variation_id: 11, sku: "S" },
      { variation_id: 12, sku: "GONE" },
      { variation_id: 13, sku: "SHIRT" },
    ];

    it.each([
      [
        "Shopify's form",
        '<form action="/cart/add"><input type="hidden" name="id" value="11"></form>',
        `data-variants='{"11":"S","12":"GONE","13":"M"}'`,
        "M",
      ],
      [
        "WooCommerce's form",
        `<form data-product_variations='${JSON.stringify(variations)}'><input type="hidden" name="variation_id" value="11"></form>`,
        'data-sku="SHIRT"',
        "id:13",
      ],
    ])(
      "follows the variant in %s, and hides for one that is not sold",
      async (_, form, data, last) => {
        const { agent } = await ownAgent({ products });
        const tag = `<script async src="${agent.url}/button.js" ${data}></script>`;
        const shop = await servePage(() => form + tag);
        // Another site than the agent's, as a shop's may be.
        const { page } = await visit(shop.replace("127.0.0.1", "localhost"));
        const target = () =>
          page.evaluate("new URL(document.links[0] ?? location).searchParams.get('sku')");
        await expect.poll(target).toBe("S");
        for (const [id, sku] of [
          ["12", null],
          ["13", last],
        ]) {
          await page.evaluate(`document.forms[0][0].value = "${id}"`);
          await expect.poll(target).toBe(sku);
        }
      },
    );

    it("lets the shop's page load while the agent hangs", async () => {
      const shop = await servePage(() => `<body>${buttonTag("/agent")}`);
      const page = await openTab();
      await page.route("**/button.js", () => {});
      await Promise.all([page.waitForRequest("**/button.js"), page.goto(shop)]);
      expect(await page.evaluate("document.readyState")).toBe("complete");
    });

    it("shows nothing if the agent is down, even when the script is cached", async () => {
      const down = await servePage(() => "Bad gateway");
      const shop = await servePage(
        () => `<script async src="${down}/button.js" data-sku="S"></script>`,
      );
      const page = await openTab();
      await page.route("**/button.js", (route) => route.fulfill({ body: buttonScript }));
      const errors: Error[] = [];
      page.on("pageerror", (error) => errors.push(error));
      await Promise.all([page.waitForEvent("requestfailed"), page.goto(shop)]);
      expect([await page.getByRole("link").count(), errors]).toEqual([0, []]);
    });
  });
});

it("serves the button, in under 10 KB, only for a shop's own agent", async () => {
  const { store, agent } = await ownAgent();
  const script = await fetch(`${agent.url}/button.js`);
  expect([script.status, (await script.arrayBuffer()).byteLength < 10_000]).toEqual([200, true]);
  const open = await testAgent([store]);
  for (const route of ["/button.js", "/button.json?sku=V15", "/offer?sku=V15", "/offer/state"]) {
    expect((await fetch(open.url + route)).status).toBe(404);
  }
});

it("asks the store once for many views of a product, and makes no offer for a view", async () => {
  const { store, agent } = await ownAgent();
  const asked: string[] = [];
  intercept(store, (url, pass) => asked.push(new URL(url).pathname) && pass());
  for (const route of ["/button.json", "/offer", "/button.json"]) {
    expect((await fetch(`${agent.url}${route}?sku=V15`)).status).toBe(200);
  }
  expect(asked).toEqual(["/.well-known/agent-offers.json", "/agent-offers/catalog"]);
});

it("lets one shopper neither see nor accept another's offer, and no form post for them", async () => {
  const { agent } = await ownAgent();
  const post = (action: string, body: object, headers = {}) =>
    fetch(`${agent.url}/offer/${action}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  const asked = await post("ask", { sku: "V15", quantity: "1", currency: "USD" });
  const own = { "x-visitor": asked.headers.get("x-visitor") ?? "" };
  const state = async (headers = {}): Promise<Json> =>
    (await fetch(`${agent.url}/offer/state`, { headers })).json();
  const { offer_id } = (await state(own)).deal.offer.untrusted;
  expect((await state()).deal).toBeUndefined();
  expect((await post("accept", { offer_id })).status).toBe(422);
  expect((await post("accept", { offer_id: "older" }, own)).status).toBe(422);
  const asForm = { ...own, "content-type": "text/plain" };
  expect((await post("accept", { offer_id }, asForm)).status).toBe(415);
  expect((await state(own)).deal.status).toBe("open");
});
