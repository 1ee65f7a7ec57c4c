import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { orderNumber } from "./double.js";
import { KETTLES, MUGS, setUp, signal } from "./setup.js";

const kettles = (quantity: number) => [{ id: "KETTLE", quantity }];

describe("a discount code", () => {
  it("is offered only for one line with a discount", () => {
    const { checkout, intent } = setUp();
    const enforces = (lines) => checkout.enforces(intent("discount_code", lines), "discount_code");
    expect(enforces([KETTLES])).toBe(true);
    expect(enforces([KETTLES, MUGS])).toBe(false);
    expect(enforces([{ ...KETTLES, unitPrice: 10000 }])).toBe(false);
  });

  it("brings the offered cart to the offer's total, once", async () => {
    const { shop, code } = setUp();
    const made = await code([MUGS]);
    const { id } = shop.variant("MUG");
    expect(made.handoff).toEqual({
      code: made.code,
      url: `${shop.url}/cart/${id.split("/").pop()}:3?discount=${made.code}`,
      items: [{ id, quantity: 3 }],
    });
    expect(made.readBack.total).toBe(4029);
    expect(shop.checkOut(made.handoff.items, [made.code]).total).toBe(4029);
    expect(shop.checkOut(made.handoff.items, [made.code]).total).toBe(5370);
  });

  it("gives nothing on fewer units, other goods or extra units", async () => {
    const { shop, code } = setUp();
    const codes = [(await code()).code];
    const mugs = { id: "MUG", quantity: 20 };
    expect(shop.quote(kettles(1), codes).total).toBe(10000);
    expect(shop.quote([mugs], codes).total).toBe(35800);
    expect(shop.quote([...kettles(1), mugs], codes).total).toBe(45800);
    expect(shop.quote(kettles(3), codes).total).toBe(28000);
    expect(shop.quote(kettles(2), ["NEVER-MINTED"]).total).toBe(20000);
  });

  it("does not stack with another offer's code or an automatic discount", async () => {
    const { shop, code } = setUp();
    const codes = [(await code()).code, (await code()).code];
    shop.automaticDiscounts.push({ title: "Winter", percent: 5 });
    expect(shop.quote(kettles(2), codes).total).toBe(18000);
  });

  it("never brings a cart below the offer, whatever the price becomes", async () => {
    const { shop, code } = setUp();
    const made = await code();
    fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 30000 }),
        fc.integer({ min: 1, max: 6 }),
        (price, quantity) => {
          shop.variant("KETTLE").price = (price / 100).toFixed(2);
          const { subtotal, total } = shop.quote(kettles(quantity), [made.code]);
          expect(total).toBeGreaterThanOrEqual(Math.min(subtotal, made.total));
        },
      ),
    );
  });

  it.each(["95.00", "110.00"])(
    "keeps the offer's total if the price became %s before Accept",
    async (price) => {
      const { shop, code } = setUp({ variants: [{ sku: "KETTLE", price }] });
      const made = await code([{ ...KETTLES, maxCartTotal: 22_000 }]);
      expect(shop.quote(kettles(2), [made.code]).total).toBe(18000);
    },
  );

  it("is not minted if the price fell to the offer's, or in another currency", async () => {
    const { shop, code } = setUp({ variants: [{ sku: "KETTLE", price: "90.00" }] });
    await expect(code()).rejects.toThrow("price has fallen");
    await expect(code([KETTLES], { currency: "EUR" })).rejects.toThrow("are in USD, not EUR");
    expect(shop.discounts).toEqual([]);
  });

  it("works in a currency without decimals", async () => {
    const { shop, code } = setUp({ currency: "JPY", variants: [{ sku: "MUG", price: "1790" }] });
    const made = await code([MUGS]);
    expect(shop.checkOut(made.handoff.items, [made.code]).total).toBe(4029);
  });

  it("expires by itself and never late, in any time zone", async ({ onTestFinished }) => {
    vi.stubEnv("TZ", "Pacific/Chatham");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { shop, clock, code } = setUp();
    const made = await code();
    expect(shop.discounts[0].input.endsAt).toBe("2027-01-05T00:30:00.000Z");
    clock.at = made.expiresAt - 1000;
    expect(shop.quote(kettles(2), [made.code]).total).toBe(18000);
    clock.at = made.expiresAt;
    expect(shop.quote(kettles(2), [made.code]).total).toBe(20000);
  });

  it.each([
    ["expiry", (input) => delete input.endsAt],
    ["expiry", (input) => Object.assign(input, { endsAt: "2027-01-05T00:30:00-05:00" })],
    ["status", (input) => Object.assign(input, { startsAt: "2027-01-05T00:00:00Z" })],
    ["usage limit", (input) => delete input.usageLimit],
    ["combinations", (input) => Object.assign(input.combinesWith, { orderDiscounts: true })],
    [
      "minimum",
      (input) =>
        Object.assign(input.minimumRequirement.subtotal, { greaterThanOrEqualToSubtotal: "1" }),
    ],
    ["minimumRequirement", (input) => delete input.minimumRequirement],
    [
      "once per order",
      (input) =>
        Object.assign(input.customerGets.value.discountAmount, { appliesOnEachItem: true }),
    ],
    [
      "goods",
      (input) =>
        input.customerGets.items.products.productVariantsToAdd.push(
          "gid://shopify/ProductVariant/1",
        ),
    ],
    ["items", (input) => Object.assign(input.customerGets, { items: { all: true } })],
  ])("is refused if Shopify changed its %s", async (term, tamper) => {
    const { shop, code } = setUp();
    shop.tamper = tamper;
    await expect(code()).rejects.toThrow(term);
  });

  it("reports the total that Shopify's amount gives", async () => {
    const { shop, code } = setUp();
    shop.tamper = (input) =>
      Object.assign(input.customerGets.value.discountAmount, { amount: "20.01" });
    expect((await code()).readBack.total).toBe(17999);
  });

  it("recognises its own code on a retry, and neither adopts nor revokes another's", async () => {
    const { shop, intent, create, revoke } = setUp();
    const first = intent("discount_code");
    expect(await create(first)).toEqual(await create(first));
    const rival = { ...first, reference: "ao-rival" };
    await expect(create(rival)).rejects.toThrow("differs in: title");
    await revoke(rival);
    expect(shop.quote(kettles(2), [first.code]).total).toBe(18000);
  });

  it("has the same items when they are asked for alone", async () => {
    const { checkout, code } = setUp();
    const made = await code();
    expect(await checkout.itemsOf(made, signal)).toEqual(made.handoff.items);
  });
});

describe("revoking a discount code", () => {
  it("stops it at once, and deletes it later", async () => {
    const { shop, code, revoke, runScheduled } = setUp();
    const made = await code();
    expect(await revoke(made)).toBeUndefined();
    expect(shop.quote(kettles(2), [made.code]).total).toBe(20000);
    await runScheduled();
    expect(shop.discounts).toEqual([]);
  });

  it("keeps it out of errors", async () => {
    const { shop, code, revoke } = setUp();
    const made = await code();
    shop.wire.intercept = () => Response.json({ errors: [{ message: `Bad ${made.code}` }] });
    await expect(revoke(made)).rejects.toThrow(/Bad \[code\]$/);
  });

  it("leaves a used one, and names its order", async () => {
    const { shop, code, revoke } = setUp();
    const made = await code();
    const order = shop.checkOut(kettles(2), [made.code]);
    expect(await revoke(made)).toEqual({ paidOrderId: orderNumber(order) });
    shop.scopes = ["write_discounts"];
    expect(await revoke(made)).toEqual({ paidOrderId: made.memo });
    expect(shop.statusOf(shop.discounts[0])).toBe("ACTIVE");
  });

  it("keeps one whose use Shopify had not counted yet", async () => {
    const { shop, code, revoke, runScheduled } = setUp({ lag: 60_000 });
    const made = await code();
    shop.checkOut(kettles(2), [made.code]);
    await revoke(made);
    await runScheduled();
    expect(shop.discounts).toHaveLength(1);
  });

  it("sweeps a code whose creation landed after its revocation", async () => {
    const { shop, intent, create, revoke, runScheduled } = setUp();
    const slow = intent("discount_code");
    await revoke(slow);
    await create(slow);
    await runScheduled();
    expect(shop.discounts).toEqual([]);
  });
});
