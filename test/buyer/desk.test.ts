import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { deskRoutes } from "../../src/buyer/desk/routes.js";
import { TOOLS } from "../../src/buyer/mcp/tools.js";
import { expectUsable, PHONE, person, useChromium } from "../support/browser.js";
import {
  buyerFiles,
  CODE,
  GTIN,
  helmetStores,
  REVIEWED,
  serve,
  start,
  testPurchase,
} from "../support/buyer.js";
import { type Json, testStore } from "../support/gateway.js";
import { chromiumPath } from "../support/needs.js";

const executablePath = chromiumPath();

async function deskIn(page: Page, args: string[]) {
  const desk = start(["desk", ...args]);
  const url = await desk.printed(/http:\S+(?=\n)/);
  await page.setViewportSize(PHONE);
  await page.goto(url);
  await page.getByRole("heading", { name: "Audit trail" }).waitFor();
  const registered = () => page.evaluate("document.modelContext.getTools().then((t) => t.length)");
  await expect.poll(registered, { timeout: 10_000 }).toBe(TOOLS.length);
  const { press, ...others } = person(page);
  return {
    url,
    page,
    press,
    ...others,
    names: (): Promise<string[]> =>
      page.evaluate(
        "document.modelContext.getTools().then((all) => all.map((t) => t.name).sort())",
      ),
    call: (name: string, input = {}): Promise<Json> => page.webmcp.callTool(name, input),
    async approve() {
      await page.getByLabel("Approval code").fill((await desk.printed(CODE)).toLowerCase());
      await press("Approve");
    },
  };
}

describe.skipIf(!executablePath)("in Chromium", () => {
  const openTab = useChromium(executablePath, ["--enable-features=WebMCP"]);
  const openDesk = async (args: string[]) => deskIn(await openTab(), args);

  it("a WebMCP agent buys the helmets, once the person approves", async () => {
    const { bravo, urls, counts } = await helmetStores();
    const { page, names, call, press, approve } = await openDesk([...buyerFiles().args, ...urls]);
    await expect.poll(names).toContain("request_approval");
    const before = await names();
    expect(before).toContain("accept_offer");

    const { recommended, stores } = await call("negotiate");
    expect(recommended.store).toBe(bravo.url);
    expect(await page.getByRole("article").nth(2).innerText()).toContain("delivers on Monday");
    expect((await call("request_approval", { store: bravo.url })).status).toBe("needs_approval");
    const request = await page.getByRole("region", { name: "Approval needed" }).innerText();
    expect(request.replace(",", "")).toContain(`$${recommended.total}`);
    expect(request).toContain("THIS PRICE WAS SET BY AN ALGORITHM");
    await expectUsable(page);

    await press("Approve");
    await page.getByText("That is not the code").waitFor();

    await approve();
    expect((await call("wait_for_approval")).status).toBe("approved");
    expect(counts("accept")).toEqual([0, 0, 0]);
    const offer_id = stores[1].offer.untrusted.offer_id;
    const order = await call("accept_offer", { store: bravo.url, offer_id });
    expect(await names()).toEqual(before);
    expect(await page.locator("code").innerText()).toBe(order.untrusted.code);
    expect(counts("accept")).toEqual([0, 1, 0]);

    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export" }).click();
    const { entries } = JSON.parse(readFileSync(await (await download).path(), "utf8"));
    expect(entries.map(({ event }) => event).slice(-7, -2)).toEqual([
      "approval_requested",
      "wrong_code",
      "approved",
      "accept",
      "handoff",
    ]);
  });

  it("a person picks a product and buys by hand; a store's markup stays text", async () => {
    const name = "<img src=x><b>Shop</b>";
    const { alpha } = await helmetStores({ store: { name } });
    const desk = await openDesk([...buyerFiles().args.slice(2), alpha.url]);
    const { page, press, type, sees, focus, approve } = desk;
    expect(await page.locator("input:visible").count()).toBe(3);
    await press("Review the mandate");
    await sees("Search for a product, and add it first.");
    await type("What do you want to buy?", "helmet");
    await press("Search");
    await sees("2 found.");
    await expectUsable(page);
    await press(/^Add Type II/);
    expect(await focus()).toBe("quantity");
    await type("Quantity", "100");
    await type("Target: the total to aim for", "2,600");
    await type("Walk away: the most you would pay", "$2500,50");
    await sees("Read as $2,600.00");
    await sees("Read as $2,500.50");
    await press("Review the mandate");
    await sees("This must not be above the walk-away.");
    expect(await focus()).toBe("target");
    await expectUsable(page);

    await type("Target: the total to aim for", "2300");
    await press("Review the mandate");
    await expect.poll(focus).toBe("Approve this mandate?");
    await approve();
    await sees(`100 × Type II safety helmet (GTIN ${GTIN})`);
    expect(await focus()).toBe("Offers");
    await press("Negotiate");
    await page.getByRole("button", { name: "Negotiate again" }).waitFor();
    expect([await page.locator("h3").innerText(), await focus()]).toEqual([name, "Offers"]);
    await press(/^Review this offer/);
    await approve();
    await expect.poll(focus).toMatch(/^Approved/);
    await press("Accept now");
    await expect.poll(focus).toBe("Accepted. Finish at the store's checkout.");
    expect(alpha.count("accept")).toBe(1);
    await expectUsable(page);
  });

  it("says why a request has gone, after a fifth wrong code", async () => {
    const { alpha } = await helmetStores();
    const { page, call, type, sees, focus } = await openDesk([...buyerFiles().args, alpha.url]);
    await call("negotiate");
    await call("request_approval", { store: alpha.url });
    for (let tries = 0; tries < 5; tries++) {
      await type("Approval code", "AAAA-AAAA");
      await page.keyboard.press("Enter");
      await sees("That is not the code");
    }
    await expect.poll(focus).toContain("withdrawn after five wrong codes");
    await expectUsable(page);
  });

  it("a person checks for a merchant's answer to the last bid", async () => {
    const { alpha } = await helmetStores({ policy: REVIEWED });
    const { page, press } = await openDesk([...buyerFiles().args, alpha.url]);
    await press("Negotiate");
    await press("Check for an answer");
    await page.getByText("No answer yet.").waitFor();
    await alpha.approveReview(240_000);
    // As when the person comes back to the tab.
    await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
    await page.getByRole("row", { name: "Review – $2,400.00" }).waitFor();
    const card = await page.getByRole("article").innerText();
    expect(card).toContain("recommended");
    expect(card).not.toContain("Check for an answer");
  });

  it("a page on another origin can link to the desk, and do nothing else", async () => {
    const { alpha } = await helmetStores();
    const { url, page } = await openDesk([...buyerFiles().args, alpha.url]);
    const html = `<a href="${url}">desk</a>`;
    await page.goto(
      await serve(() => new Response(html, { headers: { "content-type": "text/html" } })),
    );
    const outcome = await page.evaluate(async (desk) => {
      await fetch(`${desk}/tools/negotiate`, { method: "POST", mode: "no-cors", body: "{}" }).catch(
        () => {},
      );
      return fetch(`${desk}/state`).then(
        () => "read",
        () => "blocked",
      );
    }, url);
    expect([outcome, alpha.received]).toEqual(["blocked", []]);
    await page.getByRole("link").click();
    await page.getByRole("heading", { name: "Mandate" }).waitFor();
  });
});

it.each([
  ["GET", "/state", {}, 200],
  ["GET", "/state", { host: "rebound.example:4000" }, 403],
  ["GET", "/state", { "sec-fetch-site": "same-site" }, 403],
  ["GET", "/", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe" }, 403],
  ["POST", "/tools/get_mandate", {}, 403],
  ["POST", "/tools/get_mandate", { origin: "http://127.0.0.1:4001" }, 403],
  ["POST", "/tools/get_mandate", { origin: "http://127.0.0.1:4000" }, 200],
  ["POST", "/tools/accept_offer", { origin: "http://127.0.0.1:4000" }, 422],
  ["POST", "/tools/counter_offer", { origin: "http://127.0.0.1:4000" }, 422],
])("the server answers %s %s with %j by %i", async (method, path, extra, status) => {
  const app = deskRoutes(testPurchase([await testStore()]).purchase, "http://127.0.0.1:4000", "");
  const headers = { host: "127.0.0.1:4000", ...extra };
  const body = method === "POST" ? "{}" : undefined;
  expect((await app.request(path, { method, headers, body })).status).toBe(status);
});
