import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { secretClaims } from "../../../src/core/pricing/extras.js";
import { spread } from "../../../src/core/pricing/spread.js";
import { basketOf, configOf, NOW, negotiate, pricingOf, product, SECRET, totalOf } from "./shop.js";

const POLICY = { max_discount: "20%" };
const ONE = basketOf([product()]);
const RESERVE = pricingOf(POLICY).open(ONE, NOW).notes[0].reserve;
const at = (percent) => 10_000 - Math.floor(((10_000 - RESERVE) * percent) / 100);

const asks = (policy, bids, basket = ONE, rounds = 3) =>
  negotiate(pricingOf({ ...POLICY, ...policy }), basket, bids, rounds).map(({ ask }) => ask);
const prices = (...args) => asks(...args).map(({ lines }) => lines[0].unitPrice);

test.each([
  ["firm", [0, 20, 32, 70]],
  ["balanced", [20, 41, 52, 100]],
  ["eager", [35, 62, 75, 100]],
])("%s answers lowballs with its shares of the room", (stance, shares) => {
  expect(prices({ stance }, [1, 2, 3])).toEqual(shares.map(at));
});

test("a near bid is met at once, a far one when it is repeated or last, and none below the reserve", () => {
  expect(prices({}, [at(63)])[1]).toBe(at(63));
  expect(prices({}, [at(64)])[1]).toBe(at(41));
  expect(prices({}, [at(90), at(90)])[2]).toBe(at(90));
  expect(prices({}, [at(90), at(89)])[2]).toBe(at(52));
  expect(prices({ stance: "firm" }, [1, 2, RESERVE])[3]).toBe(RESERVE);
  expect(prices({}, [RESERVE - 1, RESERVE - 1, RESERVE - 1]).slice(2)).toEqual([at(52), RESERVE]);
});

test("ten rounds concede steadily", () => {
  const all = prices({}, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], ONE, 10);
  expect([...new Set(all)]).toEqual(all.toSorted((a, b) => b - a));
  expect(all.slice(-2)).toEqual([at(52), RESERVE]);
});

test("each answer gives its reason", () => {
  expect(asks({}, [1, at(50)]).map(({ reasons }) => reasons)).toEqual([
    ["agent_price"],
    ["counter_offer"],
    ["bid_met"],
  ]);
  expect(asks({ max_discount: undefined }, [1]).map(({ reasons }) => reasons)).toEqual([
    ["list_price"],
    ["price_held"],
  ]);
});

test("a bid is rounded down to whole unit prices by at most 0.1%, and otherwise up", () => {
  const dear = basketOf([[product(), 7]]);
  expect(asks({}, [65_000], dear)[1]).toMatchObject({
    lines: [{ unitPrice: 9285 }],
    reasons: ["bid_met"],
  });
  const cheap = basketOf([[product({ price: 100 }), 7]]);
  expect(asks({}, [650], cheap)[1]).toMatchObject({
    lines: [{ unitPrice: 93 }],
    reasons: ["bid_rounded"],
  });
});

test("two lines hit a total exactly wherever their quantities allow it", () => {
  const quantity = fc.integer({ min: 1, max: 16 });
  const price = fc.integer({ min: 400, max: 600 });
  const check = (quantities, unitPrices) => {
    const target = quantities[0] * unitPrices[0] + quantities[1] * unitPrices[1];
    const [first, second] = spread(
      quantities.map((quantity) => ({ quantity, step: 1, low: 0, high: 1000 })),
      target,
    );
    expect(quantities[0] * first + quantities[1] * second).toBe(target);
  };
  fc.assert(fc.property(fc.tuple(quantity, quantity), fc.tuple(price, price), check), {
    numRuns: 2000,
  });
});

describe("when things change during a negotiation", () => {
  const standing = pricingOf(POLICY).open(ONE, NOW).ask;
  const counter = (policy, fields) =>
    pricingOf(policy).counter(
      basketOf([product(fields)]),
      { standing, bids: [1], countersLeft: 2 },
      NOW,
    ).ask.lines[0];

  test("a line below the new reserve stays as it is", () => {
    expect(counter({ max_discount: "1%" }, {}).unitPrice).toBe(at(20));
    expect(counter(POLICY, { price: 20_000 })).toEqual({
      listUnitPrice: 20_000,
      unitPrice: at(20),
    });
  });

  test("a sale brings the line down to its price", () => {
    expect(counter(POLICY, { sale: { price: 7000 } })).toEqual({
      listUnitPrice: 7000,
      unitPrice: 7000,
    });
  });
});

describe("perks", () => {
  const perk = (code, cost, value, more = {}) => ({
    code,
    description: code,
    cost,
    value,
    ...more,
  });
  const charged = (code) => secretClaims(SECRET, configOf().store)({ code, cost: 400 }).charge;
  const codes = (ask) => ask.perks.map(({ code }) => code);

  test("come before a price cut, best value for cost first, and are paid for out of the room", () => {
    const all = asks({ perks: [perk("gift", 4, 5), perk("warranty", 4, 12)] }, [1, 2, 3]);
    expect(all.map(codes)).toEqual([
      ["warranty"],
      ["warranty"],
      ["warranty"],
      ["warranty", "gift"],
    ]);
    expect(all.map(({ lines }) => lines[0].unitPrice)).toEqual([
      10_000,
      at(41) + charged("warranty"),
      at(52) + charged("warranty"),
      RESERVE + charged("warranty") + charged("gift"),
    ]);
    expect(all[0].reasons).toEqual(["list_price", "perk_added"]);
  });

  test("keep back the most that they can take, so the dearest shipping stays above the reserve", () => {
    const perks = [perk("free_shipping", 2, 9, { max_value: 6 })];
    expect(totalOf(ONE, asks({ perks }, [1, 2, 3]).at(-1))).toBe(RESERVE + 600);
    const met = asks({ perks }, [1, 2, RESERVE + 599]).at(-1);
    expect([codes(met), totalOf(ONE, met)]).toEqual([["free_shipping"], RESERVE + 600]);
  });

  test("show their cap, and never their value", () => {
    const [ask] = asks({ perks: [perk("free_shipping", 2, 9, { max_value: 5 })] }, []);
    expect(ask.perks).toEqual([
      { code: "free_shipping", description: "free_shipping", cost: 200, maxValue: 500 },
    ]);
  });

  test.each([
    ["that costs more than the room", perk("gift", 25, 90), {}],
    ["whose cap is more than the room", perk("free_shipping", 1, 9, { max_value: 25 }), {}],
    ["worth less than its cost", perk("gift", 2, 1), {}],
    ["whose conditions fail", perk("gift", 1, 9, { when: { min_total: 101 } }), {}],
    ["that the checkout cannot deliver", perk("gift", 1, 9), { deliverable: () => false }],
  ])("never include one %s", (_, one, request) => {
    const last = asks({ perks: [one] }, [1, 2, 3], basketOf([product()], request)).at(-1);
    expect(last.perks).toEqual([]);
    expect(totalOf(ONE, last)).toBe(RESERVE);
  });

  test("are never two that no one checkout delivers together", () => {
    const basket = basketOf([product()], { deliverable: ({ perks }) => perks.length < 2 });
    const last = asks(
      { perks: [perk("gift", 1, 5), perk("warranty", 1, 9)] },
      [1, 2, 3],
      basket,
    ).at(-1);
    expect(last.perks.map(({ code }) => code)).toEqual(["warranty"]);
  });
});

describe("delivery", () => {
  const ask = (deliveryWindow, store = { lead_time: "3d" }, items = [product()]) =>
    pricingOf({}, store).open(basketOf(items, { deliveryWindow }), NOW).ask;
  const days = (earliest, latest) => ({
    earliest: `2027-01-${earliest}`,
    latest: `2027-01-${latest}`,
  });

  test.each([
    ["no window", undefined, days("07", "07"), []],
    ["a window that can be met", days("05", "10"), days("07", "10"), []],
    ["a later window", days("20", "22"), days("20", "22"), []],
    ["a window too soon", days("04", "06"), days("07", "07"), ["delivery_window_unmet"]],
  ])("with %s", (_, window, delivery, reasons) => {
    expect(ask(window)).toMatchObject({ delivery, reasons: ["list_price", ...reasons] });
  });

  test("meets a window only if an order at the offer's last moment would", () => {
    const pricing = pricingOf({ offer_ttl: "24h" }, { lead_time: "3d" });
    const basket = basketOf([product()], { deliveryWindow: days("05", "07") });
    expect(pricing.open(basket, NOW).ask).toMatchObject({
      delivery: days("07", "08"),
      reasons: ["list_price", "delivery_window_unmet"],
    });
  });

  test("waits for the slowest line", () => {
    const items = [product(), product({ sku: "B", leadTime: 10 * 86_400_000 })];
    expect(ask(undefined, undefined, items).delivery).toEqual(days("14", "14"));
  });

  test("is not promised without a lead time", () => {
    const { delivery, reasons } = ask(days("05", "10"), {});
    expect({ delivery, reasons }).toEqual({ reasons: ["list_price", "delivery_unconfirmed"] });
  });

  test("keeps its dates and its reason through a counter-offer", () => {
    const basket = basketOf([product()], { deliveryWindow: days("04", "06") });
    const round = { standing: ask(days("04", "06")), bids: [1], countersLeft: 2 };
    expect(pricingOf({}, { lead_time: "9d" }).counter(basket, round, NOW).ask).toMatchObject({
      delivery: days("07", "07"),
      reasons: ["price_held", "delivery_window_unmet"],
    });
  });
});
