import axe from "axe-core";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../../src/buyer/client/connect.js";
import { type Demo, startDemo } from "../../../src/tools/demo/start.js";
import { useChromium } from "../../support/browser.js";
import { chromiumPath } from "../../support/needs.js";

const path = chromiumPath();
const text = (page: Page) => page.getByRole("main").innerText();
const press = (page: Page, name: string) =>
  Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).click()]);

describe.skipIf(!path)("the example shop in Chromium", () => {
  const openTab = useChromium(path);
  let shop: Demo;
  beforeAll(async () => {
    shop = await startDemo(0);
  });
  afterAll(() => shop.close());

  async function open(address: string) {
    const page = await openTab();
    await page.setViewportSize({ width: 375, height: 700 });
    await page.goto(new URL(address, shop.url).href);
    return page;
  }

  async function deal(...items: { sku: string; quantity: number }[]) {
    const store = await connect(shop.url, shop.agent);
    const { total, handoff } = await store.accept(await store.requestOffer({ items }));
    return { total, code: handoff.code, url: handoff.url };
  }

  it("opens a handoff's link with the goods in the cart, and a double click pays once", async () => {
    const { url, total } = await deal(
      { sku: "KETTLE", quantity: 2 },
      { sku: "FILTER", quantity: 1 },
    );
    const page = await open(url);
    expect(await page.getByRole("alert").count()).toBe(0);
    expect(await page.getByLabel("Quantity of Gooseneck kettle").inputValue()).toBe("2");
    expect(await page.locator("#total").innerText()).toBe(`${total} USD`);
    expect(await page.evaluate(`${axe.source}; axe.run().then((r) => r.violations)`)).toEqual([]);

    const form = await page.evaluate(
      "String(new URLSearchParams(new FormData(document.querySelector('form'))))",
    );
    const pay = () => page.request.post(`${shop.url}/orders`, { data: form }).then((r) => r.text());
    const [first, second] = await Promise.all([pay(), pay()]);
    expect([first, second]).toEqual([expect.stringContaining("is paid"), first]);

    await page.goto(url);
    expect(await page.getByRole("alert").innerText()).toContain("clear the code");
  });

  it("pays with a code that was typed and not applied, and not with a wrong one", async () => {
    const { code, total } = await deal({ sku: "KETTLE", quantity: 1 });
    const page = await open("/products/KETTLE");
    await press(page, "Put in cart");
    await page.getByLabel("Offer code").fill('"><b>');
    await press(page, "Pay");
    expect(await page.getByRole("alert").innerText()).toContain("typing mistakes");
    expect(await page.getByLabel("Offer code").inputValue()).toBe('"><b>');
    await page.getByLabel("Offer code").fill(code);
    await press(page, "Pay");
    expect(await text(page)).toMatch(new RegExp(`is paid[^]*${total} USD`));
  });

  it("can be edited, and never charges more than it showed", async () => {
    const page = await open("/cart?sku=FILTER&quantity=1&sku=HELMET&quantity=1");
    await press(page, "Remove Safety helmet");
    await page.getByLabel("Quantity of Washable filter").fill("2");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    expect(await page.locator("#total").innerText()).toBe("49.98 USD");
    await page.getByLabel("Quantity of Washable filter").fill("3");
    await press(page, "Pay");
    expect(await text(page)).toMatch(/The total has changed[\s\S]*74\.97 USD/);
  });

  it("sells no more than its stock, with or without offers", async () => {
    const page = await open((await deal({ sku: "V15", quantity: 5 })).url);
    await press(page, "Pay");
    for (const [quantity, result] of [
      [999, "only 20 left in stock"],
      [20, "is paid"],
      [1, "sold out"],
    ]) {
      await page.goto(`${shop.url}/cart?sku=V15&quantity=${quantity}`);
      await press(page, "Pay");
      expect(await text(page)).toContain(result);
    }
  });
});
