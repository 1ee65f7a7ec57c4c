import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { DAY } from "../../../src/lib/time.js";
import { useChromium } from "../../support/browser.js";
import { type Json, PRODUCTS, TOKEN, testStore } from "../../support/gateway.js";
import { chromiumPath } from "../../support/needs.js";
import type { AnyStore } from "../../support/runtimes.js";
import { testWorker } from "../../support/worker.js";
import { activate, faultsOn, tabTo } from "./in-browser.js";
import { haggle, signedIn } from "./support.js";

const chromium = chromiumPath();
const KETTLE = {
  sku: "K<1>",
  title: "Kettle <b>",
  price: 4000,
  stock: 10,
  tags: ["kitchen"],
  brand: "Acme",
};
const LONG = {
  sku: "L".repeat(200),
  title: "Unbroken".repeat(20),
  price: 99_999_900,
  tags: ["T".repeat(200)],
};
const products = [...PRODUCTS, KETTLE];

const newest = async (store: AnyStore): Promise<Json> =>
  (await store.merchant("/policy/versions", undefined, "GET")).body.versions[0];
const text = (page: Page) => page.locator("main").innerText();
const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

async function press(page: Page, name: string | RegExp, role: "button" | "link" = "button") {
  await Promise.all([
    page.waitForEvent("load"),
    page.getByRole(role, { name, exact: true }).click(),
  ]);
}

describe.skipIf(!chromium)("the policy's editor in Chromium", { timeout: 180_000 }, () => {
  const newPage = useChromium(chromium);

  async function openPolicy(store: AnyStore) {
    const page = await newPage();
    await page.goto(`${(await store.merchant("/sign-in-links")).body.url}&next=/policy`);
    return page;
  }

  it("gives a Worker with no policy its first limit, by keyboard, and goes back again", async () => {
    const settings = { policy: { max_discount: undefined, min_margin: undefined } };
    const store = await testWorker({ settings, products });
    const first = await newest(store);
    const page = await openPolicy(store);
    expect(await text(page)).toContain("There is no largest discount or least margin yet");

    await activate(page, "button", "Edit limits and stance");
    await tabTo(page, field(page, "Largest discount (%)"));
    await page.keyboard.type("12,5");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    expect(await text(page)).toMatch(
      /Largest discount\s+Not set\s+12.5%.*\$40.00\s+\$40.00\s+\$35.00/s,
    );
    await tabTo(page, page.getByLabel("Note"));
    await page.keyboard.type("A <first> limit");
    await activate(page, "button", "Save and put in force");
    expect(await text(page)).toMatch(/Saved.*Largest discount\s+12.5%/s);
    const policy = { max_discount: "12.5%" };
    expect(await newest(store)).toMatchObject({
      source: "the console",
      note: "A <first> limit",
      policy,
    });
    expect(
      Number((await store.offer({ items: [{ sku: KETTLE.sku, quantity: 1 }] })).total),
    ).toBeLessThan(40);

    await activate(page, "link", `Version ${first.version + 1}`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Export as YAML").click(),
    ]);
    expect(parse((await (await download.createReadStream()).toArray()).join(""))).toEqual({
      policy,
    });
    await press(page, "Versions", "link");
    await press(page, `Version ${first.version}`, "link");
    await press(page, "Go back to this version…", "link");
    await page.getByRole("button", { name: "Save and put in force" }).dblclick();
    await expect.poll(() => text(page), { timeout: 10_000 }).toContain("Saved.");
    expect(await newest(store)).toMatchObject({ version: first.version + 2, policy: {} });
  });

  it("makes a weekend sale from picked goods, through a slip and an ended session", async () => {
    const now = () => Date.parse("2027-01-06T12:00:00Z");
    const settings = { store: { time_zone: "America/New_York" } };
    const store = await testStore({ listen: true, products, settings, now });
    const page = await openPolicy(store);
    await press(page, /^Weekend sale/);
    expect(await page.getByLabel("Starts").inputValue()).toBe("2027-01-09T00:00");
    await page.getByLabel("Ends").fill("2027-01-10T18:00");
    await field(page, "Largest discount (%)").fill("4o");
    await page.getByText("Which products").click();
    await page.getByRole("searchbox").fill("kettle");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    await page.getByRole("checkbox", { name: "kitchen" }).check();
    await press(page, "See what it changes");
    expect(await text(page)).toContain("“Largest discount” must be a percentage below 100%");
    expect(await field(page, "Largest discount (%)").inputValue()).toBe("4o");
    expect(await field(page, "Tags").inputValue()).toBe("kitchen");

    await field(page, "Largest discount (%)").fill("40");
    store.advance(DAY);
    await press(page, "See what it changes");
    await page.getByLabel("Merchant token").fill(TOKEN);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    expect(await text(page)).toMatch(
      /Kettle <b>.*\$34.00\s+\$24.00.*\$100.00 more.*This could cost you money/s,
    );
    await press(page, "I mean it: put it in force");
    expect((await newest(store)).policy.rules).toMatchObject([
      {
        when: { tags: ["kitchen"], from: "2027-01-09", until: "2027-01-10T23:00:00Z" },
        max_discount: "40%",
      },
    ]);
    expect((await store.health()).held_changes).toEqual([]);
  });

  it("keeps both of two people's edits, and shows a changed file beside them", async () => {
    const rules = ["First", "Second"].map((name, at) => ({
      name,
      when: { min_quantity: 5 + at },
      stance: "firm",
    }));
    const store = await testStore({ listen: true, products, settings: { policy: { rules } } });
    const [one, other] = [await openPolicy(store), await openPolicy(store)];
    await press(one, "Up: Second");
    await press(one, "See what they change");
    await press(other, /^Protected brands/);
    await press(other, "See what it changes");
    expect(await text(other)).toContain("“Brands” needs at least one brand");
    await other.getByRole("checkbox", { name: "Acme" }).check();
    await press(other, "See what it changes");
    await press(other, "Save and put in force");

    await press(one, "Save and put in force");
    expect(await text(one)).toMatch(
      /nothing of yours is saved.*Protected brands.*What you are changing.*Moved/s,
    );
    await press(one, "Save and put in force");
    const names = (await newest(store)).policy.rules.map(({ name }: Json) => name);
    expect(names).toEqual(["Protected brands", "Second", "First"]);

    await store.proposeSettings({ policy: { rules, max_discount: "14%" } });
    await press(one, "Health", "link");
    await press(one, "See it beside the policy in force", "link");
    expect(await text(one)).toMatch(/Largest discount\s+15%\s+14%.*Protected brands/s);
    await press(one, /^Keep version/);
    expect((await newest(store)).policy.rules).toHaveLength(3);
  });

  it.each([
    [320, "dark"],
    [1200, "light"],
  ] as const)("passes axe on each screen, %i px wide and %s", async (width, colorScheme) => {
    const rules = [
      {
        name: LONG.title,
        when: { tags: LONG.tags },
        tiers: [{ min_quantity: 2, max_discount: "9%" }],
      },
    ];
    const store = await testStore({
      listen: true,
      products: [...products, LONG],
      settings: { policy: { rules } },
    });
    await haggle(store);
    const page = await openPolicy(store);
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const steps = [
      async () => {
        await press(page, `Edit: ${LONG.title}`);
        await field(page, "From quantity, row 2").fill("many");
        await press(page, "Keep, and edit something else");
      },
      async () => {
        await field(page, "From quantity, row 2").fill("");
        await field(page, "Largest discount (%)").fill("50");
        await field(page, "Tags").fill("");
        await press(page, "Keep, and edit something else");
      },
      () => press(page, "See what they change"),
      () => press(page, "Hold it, to decide later"),
      async () => {
        await press(page, "Put the held one in force");
        await press(page, "Policy", "link");
        await press(page, "Costs and floors", "link");
        await field(page, `Your floor (USD), ${LONG.sku}`).fill("0");
        await press(page, "See what it changes");
      },
      () => press(page, "Versions", "link"),
      () => press(page, "Version 2", "link"),
    ];
    for (const step of steps) {
      await step();
      expect(await faultsOn(page), await page.title()).toEqual([]);
    }
  });
});

describe("the editor's forms", () => {
  async function editor(options = {}) {
    const store = await testStore({ products, ...options });
    const merchant = await signedIn(store);
    const send = async (fields: Record<string, string>, earlier = "") => {
      const draft = /name="draft" value="([^"]*)"/.exec(earlier)?.[1] ?? "";
      const plain = draft.replaceAll("&quot;", '"').replaceAll("&lt;", "<").replaceAll("&gt;", ">");
      return merchant.submit("/policy/edit", { do: "preview", draft: plain, ...fields });
    };
    return { store, merchant, send };
  }

  it("gathers costs and floors over several searches, and takes one off again", async () => {
    const { store, send } = await editor();
    const found = await send({ part: "products", do: "find", find: "kettle", "floor:V15": "$600" });
    const preview = await send({ part: "products", [`cost:${KETTLE.sku}`]: "30" }, found.text);
    expect((await send({ do: "save" }, preview.text)).status).toBe(303);
    const own = () => store.gateway.current().config.ownLimits;
    expect(own()).toEqual([
      { sku: KETTLE.sku, cost: 3000 },
      { sku: "V15", floor: 60_000 },
    ]);
    await send({ do: "save" }, (await send({ part: "products", "floor:V15": "" })).text);
    expect(own()).toEqual([{ sku: KETTLE.sku, cost: 3000 }]);
  });

  it.each([
    [
      { part: "reviews", "review.max_discount": "20" },
      "“Review baskets from” needs to be filled in.",
    ],
    [{ part: "offers", offer_ttl: "30" }, "“An offer lasts” must be a whole number with its unit"],
    [
      { part: "offers", offer_ttl: "40 days" },
      "“An offer lasts” must be a time from 1 second to 30 days.",
    ],
    [{ part: "budget", daily_discount_budget: "€5" }, "“Daily budget” must be in USD."],
    [{ part: "rules.new", name: "Trade", position: "0" }, "“Name” is taken by another rule."],
    [
      { part: "rules.0", "when.min_stock": "5", "when.max_stock": "2" },
      "must not be below “Least units in stock”.",
    ],
    [{ part: "rules.0", "when.from": "2027-02-30T10:00" }, "“Starts” must be a date and time"],
    [{ part: "rules.0", "when.markets": "us, Narnia" }, "“Markets” must be"],
    [
      { part: "rules.0", "tiers.3.min_quantity": "5" },
      "needs “Opening discount” or “Largest discount”.",
    ],
    [
      { part: "perks.new", code: "free_shipping", description: "Free", cost: "1", value: "2" },
      "“Most taken off at checkout”",
    ],
    [{ part: "payment_terms.new", code: "30", cost: "1" }, "needs “Agents” or reviews turned on"],
  ])("refuses %j in a merchant's words", async (fields, words) => {
    const { send } = await editor({ settings: { policy: { rules: [{ name: "Trade" }] } } });
    const { status, text } = await send(fields);
    expect(status).toBe(400);
    expect(/<ul class="faults".*?<\/ul>/s.exec(text)?.[0]).toContain(words);
  });

  it.each(["weekend", "clearance", "trade"])(
    "has a %s start that is valid as it stands",
    async (start) => {
      const { merchant, send } = await editor();
      const form = (await merchant.get(`/policy/edit?do=open:rules.${start}`)).text;
      const inputs = form.matchAll(
        /<(?:input id="[^"]*" name="([^"]+)"[^>]* value="([^"]*)"|select id="[^"]*" name="([^"]+)"(?:(?!<\/select).)*?value="([^"]*)" selected)/g,
      );
      const preview = await send(
        Object.fromEntries([
          ["part", `rules.${start}`],
          ...[...inputs].map((each) => each.slice(1).filter((part) => part !== undefined)),
        ]),
      );
      expect([preview.status, preview.text]).toEqual([
        200,
        expect.stringContaining("Largest discount"),
      ]);
    },
  );

  it("saves nothing from a link", async () => {
    const { store, merchant } = await editor();
    const before = await newest(store);
    await merchant.get(
      `/policy/edit?do=save&restore=1&draft=${JSON.stringify({ base_version: 1, policy: {} })}`,
    );
    expect(await newest(store)).toEqual(before);
  });
});
