// `check`, and the webhook that `init` registers and a job keeps.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createPlatforms } from "../../../../src/adapters/platforms/platforms.js";
import { EVENT_TYPES } from "../../../../src/adapters/platforms/stripe/account.js";
import { adviceFor } from "../../../../src/cli/init/advice.js";
import { planFor } from "../../../../src/cli/init/plan.js";
import { TARBALL } from "../../../../src/cli/init/project.js";
import { setUp } from "../../../../src/cli/init/set-up.js";
import { HOUR } from "../../../../src/lib/time.js";
import { parseConfig } from "../../../../src/runtime/config.js";
import { startJobTimer } from "../../../../src/runtime/node/job-timer.js";
import { scratch, testStore } from "../../../support/gateway.js";
import { check } from "../../../support/live-check.js";
import { SECRET_KEY, stripeDouble, WEBHOOK_SECRET } from "./double.js";
import { stripeShop } from "./shop.js";

const WEBHOOK_URL = "https://shop.example/agent-offers/checkout/stripe/webhooks";

async function readyShop(options?: Parameters<typeof stripeShop>[0]) {
  const shop = await stripeShop(options);
  const { stripe, store } = shop;
  stripe.hasTax = true;
  stripe.shippingRates.push({
    id: "shr_1",
    display_name: "Ground",
    fixed_amount: { currency: "usd" },
  });
  stripe.endpoints.push({
    id: "we_1",
    url: WEBHOOK_URL,
    status: "enabled",
    enabled_events: EVENT_TYPES,
  });
  const services = store.gateway.current();
  const [platform] = createPlatforms(services.config.checkout, services, {});
  const faults = async () =>
    (await platform.check())
      .filter(({ level }) => level !== "ok")
      .map(({ level, message }) => `${level}: ${message}`);
  return { ...shop, faults };
}

describe("init", () => {
  async function init(stripe: Awaited<ReturnType<typeof stripeDouble>>) {
    const dir = scratch();
    const catalog = join(dir, "products.csv");
    writeFileSync(catalog, "sku,title,price,cost\nA,Hat,50,20\n");
    writeFileSync(join(dir, TARBALL), "");
    const outside = {
      secrets: { STRIPE_SECRET_KEY: SECRET_KEY },
      fetch: (url, init) => fetch(url.replace(/^https:\/\/[^/]+/, stripe.url), init),
    };
    const flags = { stripe: true, catalog, gatewayUrl: "https://offers.trailhead.example" };
    const plan = await planFor({ dir, runtime: "node", ...flags }, outside);
    const output = adviceFor(await setUp(plan, outside));
    const text = (name: string) => readFileSync(join(dir, name), "utf8");
    return {
      output,
      config: parseConfig(text("agent-offers.yaml")),
      secrets: text(".env.agent-offers"),
    };
  }

  it("writes the account's shop, registers one webhook and stores its secret", async () => {
    const stripe = await stripeDouble();
    stripe.account.default_currency = "cad";
    const { output, config, secrets } = await init(stripe);
    expect(config).toMatchObject({
      store: { name: "Trailhead", url: "https://trailhead.example", currency: "CAD" },
      checkout: [{ platform: "stripe" }],
    });
    expect(secrets).toContain(`STRIPE_WEBHOOK_SECRET=${WEBHOOK_SECRET}`);
    expect(secrets).toMatch(/^AGENT_OFFERS_CHECKOUT_TOKEN=\w{64}$/m);
    expect(output).not.toMatch(/sk_live|whsec_/);

    expect((await init(stripe)).output).toContain("Copy its signing secret");
    const url = "https://offers.trailhead.example/agent-offers/checkout/stripe/webhooks";
    expect(stripe.endpoints).toMatchObject([{ url, enabled_events: EVENT_TYPES }]);
  });

  it("goes on without the webhook if the key may not make one", async () => {
    const stripe = await stripeDouble();
    stripe.forbidden.push("/webhook_endpoints");
    expect((await init(stripe)).output).toContain("warning: No webhook was registered");
  });
});

describe("check", () => {
  const shippingTo = (ship_to: string[], store: object) => ({
    entry: { ship_to, shipping: [{ name: "Ground", amount: 8, to: ["US"] }] },
    settings: { store },
  });

  it("is content with an account that is set up, and changes nothing in it", async () => {
    const { faults, stripe } = await readyShop();
    expect(await faults()).toEqual([]);
    expect(stripe.calls.filter((call) => !call.startsWith("GET"))).toEqual([]);
  });

  it.each([
    [{ account: { charges_enabled: false } }, {}, /^error: Stripe takes no payments/],
    [
      { key: "sk_test_a" },
      { secrets: { STRIPE_SECRET_KEY: "sk_test_a" } },
      /^warning: .* test key/,
    ],
    [
      { account: { charges_enabled: true, default_currency: "eur" } },
      {},
      /^warning: .* converts USD to EUR/,
    ],
    [{ hasTax: false }, {}, /^warning: Prices exclude tax, and Stripe adds none/],
    [{ hasTax: false }, { entry: { tax: "automatic" } }, /^error: Stripe Tax is not set up/],
    [
      { forbidden: ["/tax/"] },
      {},
      /^error: Stripe's tax could not be checked.* lacks a permission/,
    ],
    [{ forbidden: ["/refunds"] }, {}, /^error: Payments and refunds could not be checked/],
    [
      { taxRates: [{ id: "txr_1", active: true, inclusive: true }] },
      { entry: { tax: ["txr_1"] } },
      /^error: .* must be exclusive/,
    ],
    [{ shippingRates: [] }, {}, /^warning: .* Shipping is free/],
    [{}, shippingTo(["US", "CA"], {}), /^warning: Stripe cannot ship to CA, so agents there/],
    [{}, shippingTo(["US"], { markets: ["US", "DE"] }), /^warning: Stripe cannot ship to DE/],
    [{}, shippingTo(["US"], { market: "DE" }), /^error: .* DE, which is store.market/],
    [{}, shippingTo(["CA"], { market: undefined }), /^error: .* no agent gets an offer/],
    [{ endpoints: [] }, {}, /^warning: .* add a webhook for https:\/\/shop.example.* its signing/],
    [
      {},
      { settings: { store: { url: "http://127.0.0.1:3000" } } },
      /^warning: .*`stripe listen --forward-to http:\/\/127.0.0.1:3000\/agent-offers\/checkout/,
    ],
    [{}, { secrets: { STRIPE_WEBHOOK_SECRET: "" } }, /^warning: Copy the webhook's signing secret/],
  ])("finds the fault in %j with %j", async (account, options, fault) => {
    const { faults, stripe } = await readyShop(options);
    Object.assign(stripe, account);
    expect(await faults()).toEqual([expect.stringMatching(fault)]);
  });
});

it("passes the live check, and is left with nothing that can be paid", async () => {
  const { stripe, store } = await stripeShop({
    open: (options) => testStore({ ...options, listen: true }),
  });
  onTestFinished(startJobTimer(store.gateway, () => {}).stop);
  const { text, errors } = await check({}, store.url);
  expect([errors, text]).toEqual([[], expect.stringMatching(/link opens.*link is withdrawn/s)]);
  expect(stripe.sessions.map(({ status }) => status)).toEqual(["expired"]);
});

it.each(["", "pk_live_publishable"])("does not start with %j for a key", async (key) => {
  await expect(stripeShop({ secrets: { STRIPE_SECRET_KEY: key } })).rejects.toThrow(
    "needs STRIPE_SECRET_KEY",
  );
});

it("switches the webhook back on after Stripe has given up on it", async () => {
  const { stripe, wait } = await readyShop();
  Object.assign(stripe.endpoints[0], { status: "disabled", enabled_events: [] });
  await wait(HOUR);
  expect(stripe.endpoints).toMatchObject([{ status: "enabled", enabled_events: EVENT_TYPES }]);
});
