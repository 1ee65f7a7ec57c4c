import { expect, test } from "vitest";
import { createPlatforms } from "../../../../src/adapters/platforms/platforms.js";
import { abroad, GOODS } from "../../../core/currencies/shop.js";
import { stripeShop } from "./shop.js";

const open = (entry: object) => stripeShop({ entry, settings: abroad(), products: GOODS });

test("charges, ships and refunds in the offer's currency", async () => {
  const shipping = [
    { name: "Ground", amount: 8, to: ["US"] },
    { name: "Abroad", amount: 25, to: ["JP"] },
  ];
  const { stripe, deal, deliver, wait } = await open({ shipping });
  const { pay, total, seen } = await deal({ currency: "JPY" });
  const session = await pay();
  // 25 dollars are 3,784.25 yen.
  expect(session).toMatchObject({ currency: "jpy", amount_total: total + 3784 });
  expect(session.params.shipping_address_collection.allowed_countries).toEqual(["JP"]);
  stripe.refund(session, session.amount_total);
  await deliver();
  await wait(0);
  expect(await seen()).toMatchObject({ currency: "JPY", paid: "0", refunded: String(total) });
});

test.each([
  ["its own rate in that currency", [{ currency: "eur", amount: 500 }], 500],
  ["else its rate at home, converted", [], 644],
])("charges the account's shipping at %s", async (_, own, charge) => {
  const { stripe, deal } = await open({ ship_to: ["US", "EU"] });
  for (const fixed_amount of [{ currency: "usd", amount: 700 }, ...own])
    stripe.shippingRates.push({ id: `shr_${fixed_amount.currency}`, fixed_amount });
  const { pay, total } = await deal({ currency: "EUR" });
  expect((await pay()).amount_total).toBe(total + charge);
});

test.each([
  ["KWD", {}, "Set store.currencies.KWD.price_step to 0.01"],
  ["EUR", { tax: ["txr_on"] }, "EUR has another tax"],
])("is not offered for %s with %j, and check says why", async (currency, entry, cause) => {
  const { store } = await open(entry);
  expect((await store.request({ currency })).body.type).toBe("ListPrices");
  const services = store.gateway.current();
  const [platform] = createPlatforms(services.config.checkout, services, {});
  expect(await platform.check()).toContainEqual({
    level: "warning",
    message: expect.stringContaining(cause),
  });
  expect((await store.health()).warnings.join()).toContain(`No checkout can charge in ${currency}`);
});
