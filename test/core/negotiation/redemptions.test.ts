import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { query } from "../../../src/adapters/storage/database.js";
import { discountsFor } from "../../../src/core/negotiation/cart.js";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { sum } from "../../../src/protocol/money.js";
import { type Json, PRODUCTS, testStore } from "../../support/gateway.js";

const rules = [{ name: "flat", opening_discount: "10%" }];
// Under some secrets the vacuum's floor would put its reserve above that opening price.
const products = PRODUCTS.map(({ floor: _, ...product }) => product);
const items = [
  { sku: "V15", quantity: 1 },
  { sku: "HELMET", quantity: 4 },
];
const cart = (vacuum: string, helmet: string, helmets = 4) => [
  { sku: "V15", quantity: 1, unit_price: vacuum },
  { sku: "HELMET", quantity: helmets, unit_price: helmet },
];

const selectBudgets = query(({ db, t }) => db.select().from(t.budgetDays));

/** One vacuum at 584.10 and four helmets at 22.50: 674.10, from a list total of 749.00. */
async function accepted() {
  const store = await testStore({ products, settings: { policy: { stance: "firm", rules } } });
  const offer = await store.offer({ items });
  const { body: handoff } = await store.accept(offer);
  const settle = (held: Json, verb: string) =>
    store.merchant(`/redemptions/${held.body.redemption_id}/${verb}`);
  return { store, offer, handoff, settle };
}

describe("the discount", () => {
  test.each([
    ["at list prices", cart("649.00", "25.00"), "74.90", ["64.90", "10.00"]],
    [
      "with extra units and other goods",
      [...cart("649.00", "25.00", 9), { sku: "X", quantity: 1, unit_price: 5 }],
      "74.90",
      ["64.90", "10.00"],
    ],
    ["after a price cut", cart("600.00", "25.00"), "25.90", ["15.90", "10.00"]],
    ["after a cut below one offered price", cart("649.00", "20.00"), "54.90", ["54.90", "0.00"]],
    ["after a cut below the whole offer", cart("500.00", "25.00"), "0.00", ["0.00", "0.00"]],
    ["after a price rise", cart("700.00", "25.00"), "125.90", ["115.90", "10.00"]],
    [
      "with a free unit on a line of its own",
      [...cart("649.00", "25.00"), { sku: "HELMET", quantity: 1, unit_price: 0 }],
      "49.90",
      ["49.90", "0.00"],
    ],
  ])("%s", async (_, lines, discount, perLine) => {
    const { store, handoff } = await accepted();
    const { body } = await store.redeem(handoff, { lines });
    expect([body.discount, body.lines.map((line: Json) => line.discount)]).toEqual([
      discount,
      perLine,
    ]);
  });

  test("brings any cart to the offer's total, and no line below its price", () => {
    const line = fc.record({
      quantity: fc.integer({ min: 1, max: 1000 }),
      unitPrice: fc.nat(1e9),
      cartPrice: fc.nat(1e9),
    });
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 8 }), (drawn) => {
        const lines = drawn.map((each, n) => ({ ...each, sku: `S${n}` }));
        const result: Json = discountsFor(
          { lines } as Json,
          lines.map((each) => ({ ...each, unitPrice: each.cartPrice })),
        );
        let [charged, offered, paid] = [0, 0, 0];
        for (const [n, { quantity, unitPrice, cartPrice }] of lines.entries()) {
          const linePaid = cartPrice * quantity - result.value[n];
          expect(result.value[n]).toBeGreaterThanOrEqual(0);
          expect(linePaid).toBeGreaterThanOrEqual(Math.min(unitPrice, cartPrice) * quantity);
          [charged, offered, paid] = [
            charged + cartPrice * quantity,
            offered + unitPrice * quantity,
            paid + linePaid,
          ];
        }
        expect(paid).toBe(Math.min(charged, offered));
      }),
    );
  });
});

describe("a code", () => {
  test.each([
    [{ lines: cart("649.00", "25.00", 3) }, "cart_mismatch"],
    [{ lines: cart("649.00", "25.00").slice(1) }, "cart_mismatch"],
    [{ currency: "EUR" }, "cart_mismatch"],
    [{ code: "AAAAA-AAAAA-AAAAA-AAAAA" }, "code_invalid"],
    [{ lines: cart("649.001", "25.00") }, "invalid_message"],
    [{ order_id: undefined }, "invalid_message"],
  ])("with %j is refused as %s, and holds nothing", async (request, code) => {
    const { store, handoff } = await accepted();
    expect((await store.redeem(handoff, request)).body.code).toBe(code);
    expect((await store.redeem(handoff, { order_id: "another" })).status).toBe(200);
  });

  test("is read as people type it, and has no look-alike characters", async () => {
    const { store, handoff } = await accepted();
    const { code } = handoff.handoff;
    expect(code).toMatch(/^[^01258BILOSUVZ]{23}$/);
    for (const typed of [
      code.toLowerCase(),
      code.replaceAll("-", ""),
      ` ${code.replaceAll("-", " – ")}\n`,
    ]) {
      expect((await store.redeem(handoff, { code: typed, dry_run: true })).status).toBe(200);
    }
  });

  test("goes to one of fifty orders at once", async () => {
    const { store, handoff } = await accepted();
    const answers = await Promise.all(
      Array.from({ length: 50 }, (_, n) => store.redeem(handoff, { order_id: `order-${n}` })),
    );
    expect(answers.map(({ body }) => body.code ?? "held").sort()).toEqual([
      ...Array(49).fill("code_used"),
      "held",
    ]);
  });

  test("shares no order with a second code until it is released", async () => {
    const { store, handoff, settle } = await accepted();
    const { body: second } = await store.accept(await store.offer({ items }));
    const answers = await Promise.all([store.redeem(handoff), store.redeem(second)]);
    expect(answers.map(({ status }) => status)).toEqual([200, 409]);
    await settle(answers[0], "release");
    expect((await store.redeem(second)).status).toBe(200);
  });

  test("lets its order ask again, checking the cart afresh, until it is confirmed", async () => {
    const { store, offer, handoff, settle } = await accepted();
    const held = await store.redeem(handoff);
    expect((await store.redeem(handoff, { lines: [] })).body.code).toBe("cart_mismatch");
    expect((await store.redeem(handoff)).text).toBe(held.text);
    const confirmed = await settle(held, "confirm");
    expect((await settle(held, "confirm")).text).toBe(confirmed.text);
    expect((await settle(held, "release")).status).toBe(409);
    expect((await store.redeem(handoff)).body.code).toBe("code_used");
    expect((await store.get(offer)).body.status).toBe("redeemed");
  });

  test("once released is another order's, and the old redemption cannot touch it", async () => {
    const { store, handoff, settle } = await accepted();
    const first = await store.redeem(handoff);
    await settle(first, "release");
    const second = await store.redeem(handoff, { order_id: "order-2" });
    expect((await settle(first, "release")).status).toBe(200);
    expect((await settle(first, "confirm")).status).toBe(409);
    expect((await settle(second, "confirm")).status).toBe(200);
  });

  test("that was held in time can be confirmed long after expiry", async () => {
    const { store, offer, handoff, settle } = await accepted();
    const held = await store.redeem(handoff);
    store.advance(HOUR + 200 * DAY);
    await store.runJobs();
    expect((await store.get(offer)).body.status).toBe("expired");
    expect((await settle(held, "confirm")).status).toBe(200);
    expect((await store.get(offer)).body.status).toBe("redeemed");
  });

  test("whose hold has run out frees its order before any job has run", async () => {
    const { store, handoff, settle } = await accepted();
    const held = await store.redeem(handoff);
    store.advance(2 * HOUR + DAY);
    expect((await store.redeem(handoff, { dry_run: true })).body.code).toBe("offer_expired");
    const { body: second } = await store.accept(await store.offer({ items }));
    expect((await store.redeem(second)).status).toBe(200);
    await settle(held, "release");
    expect((await settle(held, "confirm")).body.code).toBe("redemption_closed");
  });

  test("whose hold has run out draws on the budget again only if it is paid", async () => {
    const policy = { stance: "firm", rules, daily_discount_budget: "1000" };
    const store = await testStore({ products, settings: { policy } });
    const { body: held } = await store.redeem((await store.accept(await store.offer())).body);
    const spent = async () =>
      sum(await store.database.read(selectBudgets), (budget) => budget.used);
    expect(await spent()).toBe(6490);
    store.advance(2 * DAY);
    await store.runJobs();
    expect(await spent()).toBe(0);
    await store.merchant(`/redemptions/${held.redemption_id}/confirm`);
    expect(await spent()).toBe(6490);
  });

  test("that is released after expiry is gone", async () => {
    const { store, handoff, settle } = await accepted();
    const held = await store.redeem(handoff);
    store.advance(HOUR);
    await settle(held, "release");
    expect((await store.redeem(handoff)).status).toBe(410);
  });
});

describe("a real cart", () => {
  test.each([
    { sku: "", quantity: 1, unit_price: "3.00" },
    { sku: null, quantity: 0.5, unit_price: "3.1415" },
    { sku: 1001, quantity: "2", unit_price: -5 },
    { sku: "X".repeat(5000), quantity: 1e9, unit_price: "1e99" },
    { name: "Gift wrap" },
  ])("may hold any other line, such as number %#", async (other) => {
    const { store, handoff } = await accepted();
    const lines = [other, ...cart("649.00", "25.00")];
    expect((await store.redeem(handoff, { lines })).body.discount).toBe("74.90");
  });

  test.each([
    ["quantity", 0.5],
    ["unit_price", "-649.00"],
    ["unit_price", undefined],
  ])("names the %s of an offered line that is %s", async (field, value) => {
    const { store, handoff } = await accepted();
    const [vacuum, helmets] = cart("649.00", "25.00");
    const { body } = await store.redeem(handoff, {
      lines: [helmets, { ...vacuum, [field]: value }],
    });
    expect([body.code, body.errors[0].field]).toEqual(["invalid_message", `lines[1].${field}`]);
  });

  test("and a bid may be padded with zeros, but hold no part of a yen", async () => {
    const store = await testStore({
      products: [{ sku: "1001", title: "Teapot", price: 2980 }],
      settings: { store: { currency: "JPY", prices_include_tax: false } },
    });
    const first = await store.offer({ items: [{ sku: "1001", quantity: 1 }] });
    expect((await store.counter(first, { total: "2970.50" })).status).toBe(400);
    const { body: offer } = await store.counter(first, { total: "2970.00" });
    const { body: handoff } = await store.accept(offer);
    const lines = [{ sku: 1001, quantity: "1.000", unit_price: "2980.00" }];
    const { body } = await store.redeem(handoff, { lines });
    expect(body.discount).toBe(String(2980 - offer.total));
  });
});

describe("the merchant API", () => {
  test("needs the token, and allows no other origin", async () => {
    const store = await testStore();
    const answer = await store.send(
      "POST",
      "/agent-offers/merchant/redemptions",
      {},
      { headers: { authorization: "Bearer wrong" } },
    );
    expect([answer.status, answer.headers.get("access-control-allow-origin")]).toEqual([401, null]);
    expect((await store.merchant("/redemptions/red_nonsense/confirm")).body.code).toBe(
      "redemption_not_found",
    );
  });

  test("is off without a token, while the calls in process still work", async () => {
    const store = await testStore({ secrets: { AGENT_OFFERS_MERCHANT_TOKEN: "" } });
    const { body: handoff } = await store.accept(await store.offer());
    expect((await store.redeem(handoff)).status).toBe(404);
    const held = await store.gateway.redemptions.hold({
      ...handoff,
      code: handoff.handoff.code,
      order_id: "1",
    });
    expect(held).toMatchObject({ ok: true, value: { discount: "0.00" } });
  });
});
