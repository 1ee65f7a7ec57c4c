import { expect, it } from "vitest";
import { goodsOf, SessionDocument } from "../../../src/adapters/platforms/sessions/session.js";

const entries = (amounts: object) =>
  Object.entries(amounts).map(([type, amount]) => ({ type, amount }));

/** Two units at 100.00, with a code for 20.00. */
function goods(totals: object, line: object = { unit_amount: 10000 }) {
  const session = SessionDocument.parse({
    id: "cs_1",
    status: "incomplete",
    currency: "usd",
    line_items: [{ item: { id: "A" }, quantity: 2, totals: entries({ total: 18000 }), ...line }],
    totals: entries(totals),
    discounts: { applied: [{ code: "X", amount: 2000 }] },
  });
  return goodsOf(session.cart()).total;
}

it.each([
  { total: 18000, discount: -2000, subtotal: 20000 },
  { subtotal: 18000, total: 18000 },
  { subtotal: 20000, fulfillment: 500, tax: 900, total: 19400 },
  { subtotal: 20000, coupon: -2000, total: 18000 },
])("reads the goods from the totals %j", (totals) => {
  expect(goods(totals)).toBe(18000);
});

it.each([
  [{ item: { id: "A", unit_amount: 10000 } }, { subtotal: 18000, items_discount: 2000 }],
  [{}, { items_base_amount: 20000, items_discount: 2000, subtotal: 18000 }],
  [{ totals: undefined }, { subtotal: 20000, discount: 2000 }],
])("reads the goods of the line %j from %j", (line, totals) => {
  expect(goods({ ...totals, total: 18000 }, line)).toBe(18000);
});

it("counts a negative entry of the shop's own as a discount, even beside shipping", () => {
  const totals = { subtotal: 20000, discount: -2000, loyalty: -500, fulfillment: 599 };
  expect(goods({ ...totals, total: 18099 })).toBe(17500);
});

it("refuses a total that leaves out a discount listed as applied", () => {
  expect(() => goods({ subtotal: 20000, total: 20000 })).toThrow("does not follow");
});
