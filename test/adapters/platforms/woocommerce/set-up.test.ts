import { describe, expect, it } from "vitest";
import { createPlatforms } from "../../../../src/adapters/platforms/platforms.js";
import { woocommerce } from "../../../../src/adapters/platforms/woocommerce/platform.js";
import { configText } from "../../../../src/cli/init/config-text.js";
import { planFor } from "../../../../src/cli/init/plan.js";
import { registerWebhooks } from "../../../../src/cli/init/shop.js";
import { parseConfig } from "../../../../src/runtime/config.js";
import { type DoubleOptions, type WooDouble, wooDouble } from "./double.js";

async function init(shop: WooDouble, secrets?: object) {
  const flags = { woocommerce: shop.url, gatewayUrl: "https://offers.woo.example" };
  const outside = { secrets: { ...shop.secrets, ...secrets }, fetch: shop.fetch };
  const plan = await planFor({ dir: ".", runtime: "node", ...flags }, outside);
  const config = parseConfig(configText(plan), "agent-offers.yaml");
  const [platform] = createPlatforms(
    config.checkout,
    { ...outside, config, now: Date.now } as never,
    {},
  );
  return {
    config,
    register: () => registerWebhooks(plan.checkout.platform, config, outside),
    problems: async () =>
      (await platform.check())
        .filter(({ level }) => level !== "ok")
        .map(({ level, message }) => `${level}: ${message}`),
  };
}

describe("init", () => {
  it("takes the name, currency, time zone, tax, rounding and costs from the shop", async () => {
    const shop = wooDouble();
    shop.stock(1, 2);
    Object.assign(shop.settings, {
      currency: "EUR",
      calc_taxes: "yes",
      prices_include_tax: "yes",
      price_num_decimals: "0",
    });
    const rates = [
      ["DE", "19", 1],
      ["CA", "10", 1],
      ["CA", "9.975", 2],
      ["CA", "7", 2],
    ];
    for (const [id, [country, rate, priority]] of rates.entries()) {
      shop.taxes.set(id, {
        id,
        country,
        rate,
        priority,
        class: "standard",
        compound: priority === 2,
      });
    }
    const { config } = await init(shop);
    expect(config.store).toMatchObject({
      ...{ name: "Kettles & Co", url: shop.url, currency: "EUR", price_step: 100 },
      ...{ prices_include_tax: true, tax_rate: 20_973, time_zone: "America/New_York" },
    });
    expect([config.policy.min_margin, config.catalog]).toEqual([2000, undefined]);
  });

  it.each([
    ["http://127.0.0.1:8787", /^When you go live, replace each http:\/\/127.0.0.1:8787 in/],
    ["https://offers.woo.example", /^Upload/],
  ])("does not have links to a trial uploaded: %s", (gateway_url, first) => {
    const [step] = woocommerce.init.steps({ config: { store: { gateway_url } } } as never);
    expect(step).toMatch(first);
  });

  it("only warns of a shop in which nobody can pay yet", async () => {
    const { findings } = await (await init(wooDouble())).register();
    expect(findings.map(({ level }) => level)).toEqual(["ok", "warning", "warning"]);
  });

  it.each<DoubleOptions>([{ url: "http://127.0.0.1:1" }, { dropsAuthorization: true }])(
    "signs the address where a password would not arrive, and never puts the secret in it: %o",
    async (options) => {
      const shop = wooDouble(options);
      shop.intercept = (request, answer) => {
        expect(request.url).not.toContain(shop.secrets.WOOCOMMERCE_CONSUMER_SECRET);
        expect(request.url.startsWith("http:") && request.headers.has("authorization")).toBe(false);
        return answer();
      };
      expect((await init(shop)).config.store.name).toBe("Kettles & Co");
    },
  );

  const answering = (body: string, status: number, headers?: HeadersInit) => ({
    intercept: async () => new Response(body, { status, headers }),
  });

  it.each<
    [string, { options?: DoubleOptions; secrets?: object; intercept?: WooDouble["intercept"] }]
  >([
    ["Consumer secret is invalid", { secrets: { WOOCOMMERCE_CONSUMER_SECRET: "cs_other" } }],
    ["Consumer key is invalid", { secrets: { WOOCOMMERCE_CONSUMER_KEY: "ck_other" } }],
    ["does not have write permissions", { options: { isReadOnly: true } }],
    ["anything but Plain", answering("<h1>Not Found</h1>", 404)],
    ["bot challenge", answering("<h1>Just a moment</h1>", 403)],
    ["Is the plugin active", answering('{"code":"rest_no_route","message":""}', 404)],
    [
      "redirects to https://www.woo.example,",
      answering("", 301, { location: "https://www.woo.example/wp-json/wc/v3?a=1" }),
    ],
    ["must begin with https", { options: { url: "http://woo.example" } }],
  ])("says %s", async (message, { options, secrets, intercept }) => {
    await expect(init(Object.assign(wooDouble(options), { intercept }), secrets)).rejects.toThrow(
      message,
    );
  });
});

it("check names what keeps a buyer from paying in a new shop, until it is mended", async () => {
  const shop = wooDouble();
  Object.assign(shop.settings, { calc_taxes: "yes", prices_include_tax: "yes" });
  const { register, problems } = await init(shop);
  shop.taxes.set(1, { id: 1, country: "HU", rate: "27", priority: 1, class: "", compound: false });
  shop.intercept = async (request, answer) =>
    request.url.includes("/wc/store/") ? new Response("", { status: 403 }) : answer();
  expect(await problems()).toEqual(
    [
      /^warning: .*up to 27% tax/,
      /^error: .*no payment method/,
      /^error: .*Coming soon/,
      /^error: .*Store API/,
      /webhooks are missing/,
    ].map((text) => expect.stringMatching(text)),
  );

  shop.taxes.clear();
  shop.intercept = undefined;
  shop.paymentMethods.get("cod").enabled = true;
  shop.settings.coming_soon = "no";
  await register();
  await register();
  expect([await problems(), shop.webhooks.size]).toEqual([[], 7]);
});
