import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../../src/lib/time.js";
import { offered } from "./store.js";

/** Two kettles at 100.00, offered for 180.00, and accepted as a code. */
async function accepted() {
  const policy = { rules: [{ name: "all", opening_discount: "10%" }] };
  const made = await offered({}, { settings: { policy } });
  const { shop, elapse } = made;
  const { handoff, total } = (await made.accept("discount_code")).body;
  expect(total).toBe("180.00");
  return {
    ...made,
    handoff,
    costOf: (quantity: number) => shop.quote([{ id: "KETTLE", quantity }], [handoff.code]).total,
    count: (name: string) => shop.wire.calls.filter((call) => call === name).length,
    async setPrice(price: string) {
      shop.variant("KETTLE").price = price;
      await elapse(MINUTE);
    },
  };
}

describe("a code whose price changes after Accept", () => {
  it("still gives the offer's total after a small cut, and no more on extra units", async () => {
    const { store, setPrice, costOf } = await accepted();
    await store.restart();
    await setPrice("95.00");
    expect([1, 2, 3].map(costOf)).toEqual([9500, 18000, 27500]);
  });

  it("is worth a cent during a deep cut, and the offer again afterwards", async () => {
    const { setPrice, costOf } = await accepted();
    await setPrice("50.00");
    expect([2, 4].map(costOf)).toEqual([10000, 19999]);
    await setPrice("100.00");
    expect(costOf(2)).toBe(18000);
  });

  it("still gives the offer's total after an ordinary rise, and nothing on fewer units", async () => {
    const { setPrice, costOf } = await accepted();
    await setPrice("110.00");
    expect([1, 2, 3].map(costOf)).toEqual([11000, 18000, 29000]);
  });

  it("is ended by a larger rise, so that nobody takes it for the offer", async () => {
    const { shop, handoff, setPrice } = await accepted();
    await setPrice("110.01");
    expect(shop.quote([{ id: "KETTLE", quantity: 2 }], [handoff.code]).applied).toEqual([]);
  });

  it("is ended if Shopify takes only part of the change", async () => {
    const { shop, store, setPrice, costOf } = await accepted();
    shop.tamper = (input) => delete input.minimumRequirement;
    await setPrice("50.00");
    expect(costOf(4)).toBe(20000);
    expect(store.logs).toContainEqual(expect.objectContaining({ event: "shopify_code_ended" }));
  });

  it.each(["WatchCode", "RepriceCode"])(
    "catches up after %s fails, without its code in the log",
    async (call) => {
      const { shop, store, handoff, setPrice, elapse, costOf } = await accepted();
      shop.wire.intercept = ({ name, proceed }) =>
        name === call ? Response.json({ errors: [{ message: `Bad ${handoff.code}` }] }) : proceed();
      await setPrice("95.00");
      shop.wire.intercept = ({ proceed }) => proceed();
      await elapse(MINUTE);
      expect(costOf(2)).toBe(18000);
      expect(JSON.stringify(store.logs)).toContain("Bad [code]");
    },
  );

  it.each(["used", "revoked", "expired"])("is no longer followed once it is %s", async (fate) => {
    const { store, offer, handoff, pay, elapse, setPrice, count } = await accepted();
    await elapse(MINUTE);
    if (fate === "used") pay(handoff);
    if (fate === "revoked") await store.expire(offer);
    await elapse(fate === "expired" ? HOUR : 0);
    await setPrice("95.00");
    await setPrice("94.00");
    expect([count("WatchCode"), count("RepriceCode")]).toEqual([fate === "expired" ? 1 : 2, 0]);
  });
});

it("makes no code where the price has risen too far since the offer", async () => {
  const policy = { rules: [{ name: "all", opening_discount: "10%" }] };
  const { shop, accept } = await offered({}, { settings: { policy } });
  shop.variant("KETTLE").price = "450.00";
  expect((await accept("discount_code")).body.code).toBe("checkout_unavailable");
  expect([...shop.discounts]).toEqual([]);
});
