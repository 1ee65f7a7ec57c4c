import axe from "axe-core";
import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { startDemo } from "../../../src/tools/demo/start.js";
import { CHATGPT_SHAPES, useChromium } from "../../support/browser.js";
import { AGENT, testStore } from "../../support/gateway.js";
import { chromiumPath } from "../../support/needs.js";

const LABEL = "THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA";
const path = chromiumPath();
const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });

const text = (page: Page) => page.getByRole("main").innerText();

async function press(page: Page, name: string, role: "button" | "link" = "button") {
  await Promise.all([page.waitForEvent("load"), page.getByRole(role, { name }).click()]);
}

async function bid(page: Page, total: string) {
  await page.getByLabel("Your total").fill(total);
  await press(page, "Send counter-offer");
}

describe.skipIf(!path)("the form in Chromium", { timeout: 60_000 }, () => {
  const openTab = useChromium(path);

  it.each(Object.entries(CHATGPT_SHAPES))(
    "fills the shop's cart, signed as in %s",
    async (_, components) => {
      const shop = await startDemo(0);
      onTestFinished(shop.close);
      const page = await openTab(await createSigner(shop.agent), components);
      await page.goto(`${shop.url}/products/V15`);
      await press(page, "Ask for an offer", "link");
      await press(page, "Ask for an offer");
      expect(await text(page)).toContain(LABEL);
      await bid(page, "570");
      const countered = await text(page);
      expect(countered).toContain("2 counter-offers left");

      await page.reload();
      expect(await text(page)).toBe(countered);
      await page.goBack();
      await press(page, "See the newest offer", "link");
      expect(await text(page)).toBe(countered);

      const price = await page.locator(".price").innerText();
      await press(page, "Accept this offer");
      const code = await page.locator("code").innerText();
      await page.reload();
      for (const part of [code, price, LABEL, "must confirm"])
        expect(await text(page)).toContain(part);
      await press(page, "Continue to checkout", "link");
      expect(await page.getByLabel("Offer code").inputValue()).toBe(code);
      expect(await page.locator("#total").innerText()).toBe(price);
      expect(Number.parseFloat(price)).toBeLessThan(649);
    },
  );

  it("passes axe on every page, light and dark, and fits a narrow screen", async () => {
    const store = await testStore({ listen: true });
    const [page, unsigned] = [await openTab(sign), await openTab()];
    const form = `${store.url}/agent-offers/offer`;

    async function check(tab: Page) {
      await tab.setViewportSize({ width: 320, height: 640 });
      await tab.evaluate(axe.source);
      for (const colorScheme of ["light", "dark"] as const) {
        await tab.emulateMedia({ colorScheme });
        const faults = "axe.run().then((r) => r.violations.map((v) => v.id + v.nodes[0].html))";
        expect(await tab.evaluate(faults)).toEqual([]);
      }
      expect(await tab.evaluate("document.documentElement.scrollWidth")).toBe(320);
      // The page's policy admits its style sheet by hash.
      expect(await tab.evaluate("getComputedStyle(document.body).maxWidth")).toBe("640px");
    }

    for (const query of ["", "?sku=V15", "?sku=none"]) {
      await unsigned.goto(form + query);
      await check(unsigned);
    }
    await page.goto(`${form}?sku=V15`);
    await check(page);
    await press(page, "Ask for an offer");
    await bid(page, "900");
    await check(page);
    await press(page, "Accept this offer");
    await check(page);
  });
});
