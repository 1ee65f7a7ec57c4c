import { expect, test, vi } from "vitest";
import { plainJson } from "../../src/lib/json.js";
import { buyerFiles, GTIN, serve, start } from "../support/buyer.js";
import { TOKEN, testConfig, testStore } from "../support/gateway.js";

vi.stubEnv("AGENT_OFFERS_MERCHANT_TOKEN", TOKEN);

const HIDDEN = "\u009b\u202e\u2066\u2028\u200b\u{E0041}";
const TITLE = `Hel${HIDDEN}met`;

async function expectEscaped(args: string[], escaped = "\\u009b\\u202e") {
  const { stdout, stderr } = await start(args).answer();
  expect(stdout, stderr).toContain(escaped);
  expect([...HIDDEN].filter((character) => stdout.includes(character))).toEqual([]);
  return JSON.parse(stdout);
}

const store = (settings = {}) =>
  testStore({
    listen: true,
    settings,
    products: [{ sku: "H", title: TITLE, gtin: GTIN, price: 2000 }],
  });

test("hidden characters are escaped, and the value stays the same", () => {
  const value = { [TITLE]: [`\\${HIDDEN}`, "Küche 🙂\n\x7f"] };
  expect(JSON.parse(plainJson(value))).toEqual(value);
  expect(plainJson([HIDDEN, "ü🙂"], 0)).toBe(
    '["\\u009b\\u202e\\u2066\\u2028\\u200b\\udb40\\udc41","ü🙂"]',
  );
});

test("buy --json escapes a store's text in the trace", async () => {
  const { url } = await store();
  const { trace } = await expectEscaped(["buy", ...buyerFiles().args, "--json", url]);
  expect(trace.find(({ event }) => event === "offer").evidence.lines[0].title).toBe(TITLE);
});

test("chat-entry escapes a store's text", async () => {
  const { url } = await store({ chat: { enabled: true } });
  await expectEscaped(["chat-entry", url, "--categories", "home"]);
});

test("validate --json escapes what a store answered", async () => {
  const { url: real } = await store();
  const discovery = await (await fetch(`${real}/.well-known/agent-offers.json`)).text();
  const url: string = await serve((request) =>
    request.url.endsWith("agent-offers.json")
      ? new Response(discovery.replaceAll(real, url).replace("Test Appliances", TITLE))
      : new Response(null, { status: 404 }),
  );
  await expectEscaped(["validate", url, "--json"]);
});

test("check --json escapes a catalog's text", async () => {
  const { data, file } = buyerFiles();
  const catalog = file("products.csv", "sku,title,price\nH,Hel\u202emet,20.00\n");
  const config = file("shop.json", { ...testConfig("https://shop.example"), catalog });
  await expectEscaped(["check", "--config", config, "--data", data, "--json"], "\\u202e");
});
