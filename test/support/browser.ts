import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { HOUR } from "../../src/lib/time.js";
import type { SignatureOverrides, Signer } from "../../src/protocol/signatures/sign.js";

/** The two forms in which ChatGPT's browser has been recorded signing. Neither covers a body. */
export const CHATGPT_SHAPES = {
  "2025, with the path": ["@authority", "@method", "@path", "signature-agent"],
  "2026, without the path": ["@authority", "@method", "signature-agent"],
};

export function shape(components: string[]): SignatureOverrides {
  return { components, agentForm: "string", expires: Date.now() + HOUR };
}

/** One Chromium for a file's tests. The function returned opens a tab, which signs if given a signer. */
export function useChromium(executablePath: string | undefined, args: string[] = []) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args });
  }, 60_000);
  afterAll(() => browser?.close(), 60_000);

  return async (sign?: Signer, components?: string[]) => {
    const context = await browser.newContext({ locale: "en-US" });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    if (!sign) return page;
    // Playwright's own routing does not see each hop of a redirect, and a signing browser does.
    const devtools = await context.newCDPSession(page);
    devtools.on("Fetch.requestPaused", async ({ requestId, request }) => {
      const { method, url, postData: body } = request;
      const signature = await sign({ method, url, body }, components && shape(components));
      const all = Object.entries({ ...request.headers, ...signature });
      const headers = all.map(([name, value]) => ({ name, value }));
      // The tab may have moved on, or closed.
      await devtools.send("Fetch.continueRequest", { requestId, headers }).catch(() => {});
    });
    await devtools.send("Fetch.enable");
    return page;
  };
}

/** Serves one page from an origin of its own, until the test ends. */
export async function servePage(html: () => string) {
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-type": "text/html", "origin-agent-cluster": "?1" });
    response.end(`<!doctype html>${html()}`);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export const PHONE = { width: 360, height: 740 };

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
/** The only rules whose result depends on the colours, so the others are run once. */
const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/** The page fits a phone, and axe finds no fault in it, light or dark. */
export async function expectUsable(page: Page) {
  await page.setViewportSize(PHONE);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.width);
  if (await page.evaluate("!window.axe")) await page.evaluate(`${AXE};0`);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const runOnly = colorScheme === "dark" ? COLOUR_RULES : undefined;
    const options = JSON.stringify({ runOnly, resultTypes: ["violations"] });
    const faults = `axe.run(${options}).then((r) => r.violations.map((v) => v.id + v.nodes[0].html))`;
    expect(await page.evaluate(faults)).toEqual([]);
  }
}

/** What a person does on a page, and what they then find. */
export function person(page: Page) {
  return {
    press: (name: string | RegExp) => page.getByRole("button", { name, exact: true }).click(),
    type: (label: string, text: string) => page.getByLabel(label, { exact: true }).fill(text),
    sees: (text: string | RegExp) => page.getByText(text).first().waitFor(),
    /** The text or the name of what has the focus. */
    focus: (): Promise<string> =>
      page.evaluate("document.activeElement.name || document.activeElement.textContent"),
  };
}
