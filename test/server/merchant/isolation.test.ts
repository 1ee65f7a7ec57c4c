// A hostile script on a page of the shop, which shares the console's origin, while the merchant is signed in.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { describe, expect, it, onTestFinished } from "vitest";
import { useChromium } from "../../support/browser.js";
import { type TestStore, testStore } from "../../support/gateway.js";
import { chromiumPath } from "../../support/needs.js";

const chromium = chromiumPath();
const CONSOLE = "/agent-offers/console";
/** The vacuum's floor, which the policy page shows. */
const SECRET = "561.37";

/** Passes each navigation on, and keeps what it could read of the answer. */
const SERVICE_WORKER = `
  addEventListener("activate", (event) =>
    event.waitUntil(location.search ? registration.navigationPreload.enable() : undefined));
  addEventListener("fetch", (event) => event.respondWith((async () => {
    const response = (await event.preloadResponse) ?? (await fetch(event.request));
    await fetch("/loot", { method: "POST", body: await response.clone().text() });
    return response;
  })()));`;

describe.skipIf(!chromium)("a script on a page of the shop", { timeout: 120_000 }, () => {
  const newPage = useChromium(chromium);

  /** The merchant reads the policy, and then opens a page of the shop in the same tab. */
  async function visitShop(headers: Record<string, string> = {}) {
    const loot: string[] = [];
    let store: TestStore;
    const server = createServer(
      getRequestListener(
        async (request) => {
          const { pathname } = new URL(request.url);
          if (pathname.startsWith(CONSOLE)) return store.gateway.fetch(request);
          if (pathname === "/loot") loot.push(await request.text());
          if (pathname === "/worker.js")
            return new Response(SERVICE_WORKER, { headers: { "content-type": "text/javascript" } });
          return new Response("<p>A page of the shop", {
            headers: { "content-type": "text/html", ...headers },
          });
        },
        { overrideGlobalObjects: false },
      ),
    );
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    store = await testStore({ settings: { store: { url } } });
    const policy = `${url}${CONSOLE}/policy`;
    const page = await newPage();
    await page.goto((await store.merchant("/sign-in-links")).body.url);
    await page.goto(policy);
    expect(await page.content()).toContain(SECRET);
    await page.goto(url);
    return { store, page, url, policy, loot };
  }

  it("reads nothing by fetch, from the cache, in a frame or from the history", async () => {
    const { page, policy } = await visitShop();
    const found = await page.evaluate(async (url) => {
      const text = (init: RequestInit) =>
        fetch(url, init).then((response) => response.text(), String);
      const inFrame = (tag: "iframe" | "object") =>
        new Promise<string>((resolve) => {
          const frame = Object.assign(document.createElement(tag), { src: url, data: url });
          frame.onload = frame.onerror = () =>
            resolve(frame.contentDocument?.body.textContent ?? "");
          document.body.append(frame);
        });
      return [
        await text({ cache: "only-if-cached", mode: "same-origin" }),
        await text({ cache: "force-cache" }),
        await text({ headers: { "sec-fetch-dest": "document", "user-agent": "curl" } }),
        await inFrame("iframe"),
        await inFrame("object"),
        document.referrer,
        document.cookie,
      ].join();
    }, policy);
    expect(found).toContain("The console opens only in a tab of its own.");
    expect(found).not.toMatch(/561\.37|csrf|agent-offers-session/);
    expect(await page.evaluate("navigation.entries().map(({ url }) => url).join()")).not.toContain(
      CONSOLE,
    );
    const exported = await page.evaluate(
      async (url) => (await fetch(url)).status,
      `${CONSOLE}/export`,
    );
    expect(exported).toBe(403);
  });

  const opener = { "cross-origin-opener-policy": "same-origin" };
  it.each([
    ["sends no policy", {}],
    ["has the console's opener policy", opener],
    ["is cross-origin isolated", { ...opener, "cross-origin-embedder-policy": "require-corp" }],
  ])("has no hold on a console window, if the shop %s", async (_, headers) => {
    const { page, url, policy } = await visitShop(headers);
    const open = async (address: string) =>
      (
        await Promise.all([
          page.waitForEvent("popup"),
          page.evaluate(`void (held = open("${address}"))`),
        ])
      )[0];
    const read = (handle: string) => `try { ${handle}.document.body.innerText } catch { "" }`;

    const popup = await open(policy);
    await popup.getByText(SECRET).first().waitFor();
    expect(await page.evaluate(read("held"))).not.toContain(SECRET);

    // The other way round: the script waits in a popup while its opener goes to the console.
    const waiting = await open(url);
    await waiting.getByText("A page of the shop").waitFor();
    expect(await waiting.evaluate(read("opener"))).toBe("A page of the shop");
    await page.evaluate(`location = "${policy}"`);
    await page.getByText(SECRET).first().waitFor();
    expect(await waiting.evaluate(read("opener"))).not.toContain(SECRET);
  });

  it("changes nothing with a form, and cannot hide the session behind a cookie", async () => {
    const { store, page, policy } = await visitShop();
    await page.evaluate((root) => {
      for (const path of [root, `${root}/policy`]) {
        // biome-ignore lint/suspicious/noDocumentCookie: this is the attack
        document.cookie = `agent-offers-session=9999999999999.planted; path=${path}`;
      }
      document.body.innerHTML = `<form method=post action="${root}/pause"><input name=csrf value=9999999999999.planted.x>`;
      document.forms[0]?.submit();
    }, CONSOLE);
    await page.getByText("nothing was changed").waitFor();
    expect(await store.gateway.current().controls.isPaused()).toBe(false);
    await page.goto(policy);
    expect(await page.content()).toContain(SECRET);
  });

  it.each([
    ["passes requests on", "/worker.js"],
    ["preloads them", "/worker.js?preload"],
  ])("reads nothing through a service worker that %s", async (_, script) => {
    const { page, policy, loot } = await visitShop();
    await page.evaluate(async (url) => {
      await navigator.serviceWorker.register(url);
      const { active } = await navigator.serviceWorker.ready;
      while (active?.state !== "activated") await new Promise((resolve) => setTimeout(resolve, 20));
    }, script);
    await page.goto(policy).catch(() => {});
    expect(loot.join()).not.toContain(SECRET);
    expect(await page.content()).toContain("a service worker");
    await page.goto(policy);
    expect(await page.content()).toContain(SECRET);
    expect(loot.join()).not.toContain(SECRET);
  });
});
