import { expect, it } from "vitest";
import { typedAmount } from "../../../src/server/merchant/console/ui/format.js";

it.each([
  ["CRC", "₡5 000,50", "5000.50"],
  ["GTQ", "Q1,350.00", "1350.00"],
  ["ZMW", "K500", "500.00"],
  ["KWD", "KWD 350.000", "350.000"],
])("reads a %s store's %s as %s", (currency, text, amount) => {
  expect(typedAmount(text, currency)).toBe(amount);
});

it.each([
  ["USD", "₡5000"],
  ["USD", "5K"],
  ["USD", "$1.350"],
  ["KWD", "1,350"],
  ["ZMW", "5K"],
  ["PGK", "2.5 k"],
  ["MMK", "K5Ｋ"],
])("leaves a %s store's %s to be refused", (currency, text) => {
  expect(typedAmount(text, currency)).toBe(text);
});
