import { describe, expect, it } from "vitest";
import { HOUR } from "../../../src/lib/time.js";
import { useChromium } from "../../support/browser.js";
import { PRODUCTS, TOKEN, testStore } from "../../support/gateway.js";
import { chromiumPath } from "../../support/needs.js";
import { activate, faultsOn, tabTo } from "./in-browser.js";
import { buy, haggle, idOf, REVIEWING } from "./support.js";
import { trialShop } from "./trials.js";

const chromium = chromiumPath();

describe.skipIf(!chromium)("the console in Chromium", { timeout: 180_000 }, () => {
  const newPage = useChromium(chromium);

  it("signs in, follows a deal, approves a review and pauses the store, by keyboard", async () => {
    const store = await testStore({ listen: true, settings: REVIEWING });
    await buy(store, await store.offer(), "1001");
    const waiting = await haggle(store);
    const page = await newPage();
    const errors: string[] = [];
    page.on("console", (message) => errors.push(message.text()));
    const text = () => page.locator("main").innerText();

    await page.goto(`${store.url}/agent-offers/console`);
    await tabTo(page, page.getByLabel("Merchant token"));
    await page.keyboard.type(TOKEN);
    await activate(page, "button", "Sign in");
    expect(await text()).toMatch(/^1 bid is waiting for you/);

    await activate(page, "link", "Negotiations");
    await activate(page, "link", "1 × Cordless vacuum");
    expect(await text()).toMatch(
      /The store offered.*\$561\.37.*The agent accepted.*Order 1001 was paid/s,
    );

    await activate(page, "link", "Decide");
    expect(await text()).toMatch(/\$2,000\.00.*margin \$600\.00 \(30%\).*\$1,400\.00/s);
    await activate(page, "button", "Approve $2,000.00");
    expect(await text()).toContain("You approved $2,000.00");

    await activate(page, "button", "Pause offers");
    expect(await text()).toContain("Offers are paused.");
    expect((await store.request()).body.type).toBe("ListPrices");
    const offer_id = (await store.get(waiting)).body.current_offer_id;
    expect((await store.accept({ offer_id })).body).toMatchObject({
      type: "Handoff",
      total: "2000.00",
    });

    await activate(page, "button", "Resume offers");
    expect((await store.request()).body.type).toBe("Offer");
    expect(errors).toEqual([]);
  });

  it("asks before a rounded total binds, takes a double click, and pauses after a session has ended", async () => {
    const store = await testStore({ listen: true, settings: REVIEWING });
    const items = [
      { sku: "HELMET", quantity: 300 },
      { sku: "FILTER", quantity: 300 },
    ];
    await haggle(store, "11000.00", { items });
    const page = await newPage();
    await page.setViewportSize({ width: 320, height: 800 });
    const text = () => page.locator("main").innerText();
    await page.goto(`${store.url}/agent-offers/console/reviews`);
    await page.getByLabel("Merchant token").fill(TOKEN);
    await activate(page, "button", "Sign in");
    expect(await text()).toMatch(/300 × Safety helmet.*300 × Spare filter/s);

    const total = page.getByLabel("Another total");
    for (const [typed, error] of [
      ["lots", "The total "],
      ["11,500", "Nothing was approved"],
    ]) {
      await total.fill(typed);
      await activate(page, "button", "Offer this");
      expect(await page.getByRole("alert").innerText()).toContain(error);
      expect(await total.inputValue()).toBe(typed);
    }
    expect(await faultsOn(page)).toEqual([]);
    await page.getByRole("button", { name: "Offer $11,499.00" }).dblclick();
    await expect.poll(text).toMatch(/^Approved\..*You approved \$11,499\.00/s);

    store.advance(12 * HOUR);
    await activate(page, "button", "Pause offers");
    expect(await text()).toContain("offers are not paused yet");
    await page.getByLabel("Merchant token").fill(TOKEN);
    await activate(page, "button", "Sign in and pause offers");
    expect(await text()).toContain("Offers are paused.");
  });

  it("shows held changes on every page, and settles each once however often it is clicked", async () => {
    const store = await testStore({ listen: true });
    const [vacuum, ...others] = PRODUCTS;
    await store.proposeProducts([{ ...vacuum, price: 649, floor: undefined }, ...others]);
    const sale = { name: "New Year", when: { from: "2099-01-01" }, max_discount: "90%" };
    await store.proposeSettings({ policy: { rules: [sale] } });
    const page = await newPage();
    const text = () => page.locator("main").innerText();
    const card = (subject: string) =>
      page.locator("section", { hasText: `the ${subject} is held` });
    await page.goto((await store.merchant("/sign-in-links")).body.url);
    await page.goto(`${store.url}/agent-offers/console/agents`);
    expect(await text()).toMatch(/^2 changes could cost you money, and are held/);

    await activate(page, "link", "Look");
    expect(await card("catalog").innerText()).toMatch(/V15\s+Regular price\s+\$649.00\s+\$6.49/);
    expect(await card("policy").innerText()).toMatch(/New Year.*2099-01-01/s);
    const stale = await page.context().newPage();
    await stale.goto(page.url());

    await card("catalog").getByRole("button", { name: "Discard it" }).dblclick();
    await expect.poll(text).toContain("The change is discarded.");
    expect((await store.offer()).list_total).toBe("649.00");
    await stale.getByRole("button", { name: "I meant it: confirm" }).last().click();
    expect(await stale.getByRole("alert").innerText()).toContain("has been discarded already");

    await activate(page, "button", "I meant it: confirm");
    expect(await text()).toContain("The change is in force.");
    expect(store.gateway.current().config.policy.rules).toHaveLength(1);
    expect(await text()).not.toContain("is held");
  });

  it("shows the impact and what was learnt on a phone, and is frozen and reset there", async () => {
    const { store, trade } = await trialShop("adaptive", { listen: true });
    await trade(4);
    const page = await newPage();
    await page.setViewportSize({ width: 320, height: 800 });
    const text = () => page.locator("main").innerText();
    await page.goto((await store.merchant("/sign-in-links")).body.url);
    await page.getByRole("img", { name: /extra profit/ }).waitFor();
    expect(await faultsOn(page)).toEqual([]);

    await activate(page, "link", "Learning");
    await activate(page, "button", "Freeze today's mix of terms");
    expect(await text()).toContain("Learning is frozen");
    await page.getByText("Start afresh").click();
    expect(await faultsOn(page)).toEqual([]);
    await page.getByRole("button", { name: "Reset learning" }).dblclick();
    await expect.poll(text).toContain("You have reset it");
  });

  it.each([
    ["empty", 1200, "light"],
    ["full", 900, "dark"],
    ["full", 320, "light"],
  ] as const)("passes axe when %s, %i px wide and %s", async (state, width, colorScheme) => {
    const long = { sku: "L".repeat(200), title: "Unbroken".repeat(20), price: 99_999_900, cost: 1 };
    const store = await testStore({
      listen: true,
      settings: {
        ...REVIEWING,
        identity: { reputation: {} },
        webhooks: [{ url: "https://shop.example/hook", events: ["review.requested"] }],
      },
      secrets: { AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${"A".repeat(44)}` },
      fetch: async () => new Response(null, { status: 500 }),
      products: state === "full" ? [...PRODUCTS, long] : [],
    });
    const paths = [
      "",
      "/negotiations",
      "/reviews",
      "/policy",
      "/agents",
      "/health",
      "/sign-in",
      "/learning",
      "/notices",
    ];
    if (state === "full") {
      await buy(store, await store.offer({ items: [{ sku: long.sku, quantity: 100 }] }));
      await store.reject(await haggle(store), { reason: "Too dear" });
      paths.push(`/negotiations/${idOf(await haggle(store))}`, "/policy?basket=V15&bids=500");
      await store.runJobs();
      await store.request({}, { headers: { "content-digest": "sha-256=:AAAA:" } });
      await store.merchant("/agents/block", { agent: "other.example" });
      await store.merchant("/pause");
      await store.proposeProducts([{ ...long, price: 999 }]);
      paths.push("/withdrawals?all=true", "/agents?agent=nobody.example");
    }
    const page = await newPage();
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.goto((await store.merchant("/sign-in-links")).body.url);
    const faults = [];
    for (const path of paths) {
      expect((await page.goto(`${store.url}/agent-offers/console${path}`))?.status()).toBe(200);
      faults.push(...(await faultsOn(page)).map((fault) => `${path}: ${fault}`));
    }
    expect(faults).toEqual([]);
  });
});
