import fc from "fast-check";
import { expect, it } from "vitest";
import { readTypedAmount } from "../../src/protocol/typed-amounts.js";

it.each([
  ["USD", "1,100", 110_000],
  ["USD", "$1,250", 125_000],
  ["USD", "1100,50", 110_050],
  ["USD", " 1,100.5 USD ", 110_050],
  ["EUR", "1.100,50 €", 110_050],
  ["EUR", "49,-", 4900],
  ["JPY", "¥2,980", 2980],
  ["JPY", "2980.00", 2980],
  ["KWD", "1.100", 1100],
])("reads %s %s", (currency, text, amount) => {
  expect(readTypedAmount(text, currency)).toEqual({ amount });
});

it.each([
  ["USD", "1.100", "thousands or decimals"],
  ["USD", "11.000", "thousands or decimals"],
  ["KWD", "1,100", "thousands or decimals"],
  ["USD", "€500", "must be in USD"],
  ["USD", "1100,505", "more decimals"],
  ["USD", "9".repeat(18), "too large"],
  ...["", "5k", "-5", "1e3", "1,10,0", "15%", "500 each", "5 or 6"].map((text) => [
    "USD",
    text,
    "must be an amount such as 1100.00",
  ]),
])("refuses %s %j", (currency, text, fault) => {
  expect(readTypedAmount(text, currency)).toEqual({ fault: expect.stringContaining(fault) });
});

it("reads back any price as a browser in these places shows it", () => {
  const locale = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE");
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 10 ** 11 }), locale, (amount, place) => {
      const shown = (amount / 100).toLocaleString(place, { style: "currency", currency: "EUR" });
      expect(readTypedAmount(shown, "EUR")).toEqual({ amount });
    }),
  );
});
