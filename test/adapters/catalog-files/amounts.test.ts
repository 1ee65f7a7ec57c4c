import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { ReadOptions } from "../../../src/adapters/catalog-files/reader/products.js";
import { decimalsOf, isCurrency } from "../../../src/protocol/money.js";
import { productsIn, reading } from "../../support/catalog.js";

const sheet = (prices: string[]) =>
  `sku\ttitle\tprice\n${prices.map((price, n) => `S${n}\tThing\t${price}\n`).join("")}`;

async function pricesIn(prices: string[], options?: Partial<ReadOptions>) {
  return (await productsIn(sheet(prices), options)).map(({ price }) => price);
}

describe("amounts", () => {
  it("reads plain cents exactly, at every size", async () => {
    const sizes = fc.oneof(
      fc.integer({ min: 1, max: 9999 }),
      fc.integer({ min: 1, max: 1e13 - 1 }),
    );
    const cents = [29, 57, 115, 99_999_999_999, ...fc.sample(sizes, { numRuns: 5000, seed: 1 })];
    const written = cents.map((n) => String(n).padStart(3, "0").replace(/..$/, ".$&"));
    expect(await pricesIn(written)).toEqual(cents);
  });

  it.each([
    ["149", "USD", 14_900],
    ["$1,299.50", "USD", 129_950],
    ["US$ 5", "USD", 500],
    ["$.50", "CAD", 50],
    ["1,234,567", "USD", 123_456_700],
    ["1.299,5 €", "EUR", 129_950],
    ["EUR 1\u202f299,00", "EUR", 129_900],
    ["49,-", "EUR", 4900],
    ["1.299,- kr.", "DKK", 129_900],
    ["Fr. 1’299.50", "CHF", 129_950],
    ["Rs.500", "INR", 50_000],
    ["₹1,23,456.00", "INR", 12_345_600],
    ["￥１，２９９", "JPY", 1299],
    ["980.00", "JPY", 980],
    ["0.750", "KWD", 750],
    ["19.9900", "USD", 1999],
    ["19.989999999999998", "USD", 1999],
    ["1.29950E+03", "USD", 129_950],
  ])("reads %s in %s", async (text, currency, amount) => {
    expect(await pricesIn([text], { currency })).toEqual([amount]);
  });

  it.each([
    [["1,299"], 'row 2: the price "1,299" is ambiguous'],
    [["20", "1.300"], 'row 3: the price "1.300" is ambiguous'],
    [["19.99", "1.300"], 'row 3: the price "1.300" is ambiguous'],
    [
      ["19.99", "12,34"],
      'row 3: the price "12,34" is written for a decimal comma, but row 2 for a decimal point',
    ],
    [["5.00 EUR"], "is in EUR, but store.currency is USD"],
    [["£5"], "is in another currency (£)"],
    [["C$5"], "is in CAD"],
    [["$5 AUD"], "is in AUD"],
    [["5k"], 'has "k", which is not a currency'],
    [["99¢"], "not a currency"],
    [["15%"], "not a currency"],
    [["12²"], "not a currency"],
    [["-5"], "is negative"],
    [["($5.00)"], "is negative"],
    [["10-20"], "is not a number"],
    [["12 50"], "is not a number"],
    [["1,29,9.00"], "is not a number"],
    [["1.299.00"], "is not a number"],
    [["1.30E+03"], "scientific notation"],
    [["0.125"], "has more decimals than USD"],
    [["9".repeat(18)], "is too large"],
    [[""], "row 2: has no price"],
  ])("refuses %j", async (prices, cause) => {
    await expect(pricesIn(prices)).rejects.toThrow(cause);
  });

  it("settles 1,299 by the rest of the file, or by the configuration", async () => {
    expect(await pricesIn(["1,299", "5.50"])).toEqual([129_900, 550]);
    expect(await pricesIn(["1.299", "5,50"])).toEqual([129_900, 550]);
    expect(await pricesIn(["1.300", "0.500"])).toEqual([130, 50]);
    expect(await pricesIn(["1,299"], { decimal: "point" })).toEqual([129_900]);
    expect(await pricesIn(["1,300"], { decimal: "comma" })).toEqual([130]);
    await expect(pricesIn(["1,300", "5.50"], { decimal: "comma" })).rejects.toThrow("ambiguous");
    await expect(pricesIn(["1.250"], { currency: "KWD" })).rejects.toThrow("ambiguous");
    await expect(pricesIn(["980.000"], { currency: "CLP" })).rejects.toThrow("ambiguous");
  });

  it("reads three decimals where the currency has them, and every amount shows them", async () => {
    expect(await pricesIn(["18.500", "7.250"], { currency: "KWD" })).toEqual([18_500, 7250]);
    await expect(pricesIn(["1.250", "900"], { currency: "KWD" })).rejects.toThrow("ambiguous");
    await expect(pricesIn(["25.000", "7.250"], { currency: "IQD" })).rejects.toThrow("ambiguous");
  });

  it("reads what any locale writes exactly, or calls it ambiguous", async () => {
    const locales = fc.constantFrom(
      "en-US",
      "en-IN",
      "de-DE",
      "de-CH",
      "fr-FR",
      "nl-NL",
      "sv-SE",
      "pt-BR",
    );
    const amounts = fc.array(
      fc.oneof(
        fc.integer({ min: 1, max: 1e9 }),
        fc.integer({ min: 1, max: 5000 }).map((n) => n * 100),
      ),
      { minLength: 1, maxLength: 3 },
    );
    const style = fc.constantFrom("decimal" as const, "currency" as const);
    await fc.assert(
      fc.asyncProperty(locales, amounts, style, fc.nat(2), async (locale, minor, style, digits) => {
        const format = new Intl.NumberFormat(locale, {
          style,
          currency: "EUR",
          minimumFractionDigits: digits,
          maximumFractionDigits: 2,
        });
        const texts = minor.map((amount) => format.format(amount / 100));
        const read = await pricesIn(texts, { currency: "EUR" }).catch((error) => error.message);
        if (typeof read === "string" && digits === 0) expect(read).toContain("ambiguous");
        else expect(read).toEqual(minor);
      }),
      { numRuns: 400 },
    );
  });

  it("rounds costs and floors up, and keeps them out of its messages", async () => {
    const header = "sku,title,price,cost,floor\n";
    expect(await productsIn(`${header}A,Hat,20,8.1201,9.0001\n`)).toMatchObject([
      { cost: 813, floor: 901 },
    ]);
    const { notes } = await reading(`${header}A,Hat,20,654 or so,\nB,Cap,20,,\n`);
    const error = await reading(`${header}A,Hat,20,,"7,654"\n`).catch((thrown) => thrown);
    expect(notes[1]).toMatch(/row 2: left out: the cost /);
    expect(error.message).toContain("row 2: the floor is ambiguous");
    expect(notes + error.message).not.toContain("654");
  });

  it("reads stock as whole units", async () => {
    const cells = ["1,200", "12.0", "-3", "unlimited", "sold out", "4 pcs"];
    const rows = cells.map((stock, n) => `S${n};Hat;5.50;${stock}\n`).join("");
    const products = await productsIn(`sku;title;price;stock\n${rows}`);
    expect(products.map(({ stock }) => stock)).toEqual([1200, 12, 0, undefined, 0, 4]);
  });
});

describe("the store's own sign", () => {
  it.each([
    ["CRC", "₡"],
    ["GHS", "GH₵"],
    ["KES", "Ksh"],
    ["GTQ", "Q"],
    ["PEN", "S/"],
    ["PEN", "S/."],
    ["PAB", "B/."],
    ["BGN", "лв."],
    ["LKR", "රු."],
    ["AED", "د.إ.\u200f"],
    ["NIO", "C$"],
    ["ZMW", "K"],
    ["CRC", "CRC ₡"],
  ])("of %s, %s, is read in cells, headings and costs", async (currency, sign) => {
    const file = `sku;title;Price (${sign})\nA;Hat;${sign}50\n`;
    const costs = `sku;Cost (${sign});floor\nA;20;${sign} 30.50\n`;
    expect(await productsIn(file, { currency }, costs)).toMatchObject([
      { price: 5000, cost: 2000, floor: 3050 },
    ]);
  });

  it("is read for every currency", async () => {
    for (const currency of Intl.supportedValuesOf("currency").filter(isCurrency)) {
      const style = { style: "currency", currency, currencyDisplay: "narrowSymbol" } as const;
      const price = new Intl.NumberFormat("en", { ...style, maximumFractionDigits: 0 }).format(50);
      expect(await pricesIn([price], { currency })).toEqual([50 * 10 ** decimalsOf(currency)]);
    }
  });

  it.each([
    ["USD", sheet(["₡50"]), "is in another currency (₡)"],
    ["USD", `Prices in ₡\n${sheet(["50"])}`, "is in another currency (₡)"],
    ["USD", sheet(["Q50"]), "not a currency"],
    ["CRC", sheet(["$50"]), "is in another currency ($)"],
    ["ZMW", sheet(["5K"]), "could mean thousands"],
    ["ZMW", sheet(["K1.5 k"]), "could mean thousands"],
  ])("lets no other pass in %s: %j", async (currency, file, cause) => {
    await expect(productsIn(file, { currency })).rejects.toThrow(cause);
  });

  it("does not make a variation's zero a floor", async () => {
    const file = `ID,Type,SKU,Name,Regular price,Parent,Floor
1,variable,P,Hat,,,Ksh 40\n2,variation,A,Hat,50,P,Ksh 0\n`;
    expect(await productsIn(file, { currency: "KES" })).toMatchObject([{ floor: 4000 }]);
  });
});

describe("sale dates", () => {
  async function saleOf(from: string, until: string, options?: Partial<ReadOptions>) {
    const row = `sku;title;price;sale price;sale from;sale until\nA;Hat;9;5;${from};${until}\n`;
    const sale = (await productsIn(row, options))[0]?.sale;
    return [sale?.from, sale?.until].map((at) => at && new Date(at).toISOString().slice(0, 16));
  }

  it.each([
    ["2027-02-03", "2027/02/14"],
    ["03/02/2027", "14/02/2027"],
    ["2/3/2027 12:00 AM", "2/14/2027 11:59:59 PM"],
    ["3.2.2027", "14.2.2027"],
    ["3 Feb 2027", "February 14, 2027"],
    ["Feb. 3 2027", "14-FEB-2027 24:00"],
    ["Feb 3, 2027, 12:00\u202fAM", "2027-02-14T23:59:59z"],
    ["2027-02-02 19:00 -05", "2027-02-15 14:00 +1400"],
    ["2027-02-03T01:00+01:00", "2027-02-15T00:00:00.000Z"],
  ])("reads %s to %s", async (from, until) => {
    expect(await saleOf(from, until)).toEqual(["2027-02-03T00:00", "2027-02-15T00:00"]);
  });

  it("follows the shop's clocks when they change", async () => {
    const sale = await saleOf("2027-03-14", "2027-03-14", { time_zone: "America/New_York" });
    expect(sale).toEqual(["2027-03-14T05:00", "2027-03-15T04:00"]);
  });

  it("does not guess whether the day or the month comes first", async () => {
    await expect(saleOf("03/02/2027", "")).rejects.toThrow("catalog.dates");
    expect(await saleOf("03/02/2027", "", { dates: "month-first" })).toEqual([
      "2027-03-02T00:00",
      undefined,
    ]);
  });

  it("begins a day that has no midnight at its first moment", async () => {
    expect(await saleOf("2027-09-05", "", { time_zone: "America/Santiago" })).toEqual([
      "2027-09-05T04:00",
      undefined,
    ]);
  });

  it("keeps a sale that never ends within four-digit years", async () => {
    expect(await saleOf("Sept 5, 2027", "9999-12-31")).toEqual([
      "2027-09-05T00:00",
      "9999-12-31T23:59",
    ]);
  });

  it.each([
    "Junk 5 2027",
    "5 Marble 2027",
    "5 Jan 6 2027",
    "June 2027",
    "31 February 2027",
    "2027-02-29",
    "2027-01-366",
    "2027-13-01",
    "00.01.2027",
    "1969-12-31",
    "2027-02-03 99:00 pm",
    "2027-02-03 13:00 pm",
    "2027-02-03 24:00 am",
    "2027-02-03 24:30",
    "2027-02-03 25:00",
    "2027-02-03 12:60",
    "2027-02-03 12:00:60",
    "2027-02-03T12:00+99:00",
    "2027-02-03T12:00+15:00",
    "2027-02-03T12:00+01:75",
  ])("refuses %s", async (date) => {
    await expect(saleOf(date, "")).rejects.toThrow(`row 2: the sale date "${date}" is not a date`);
  });

  it("refuses a day that does not exist, and a sale that ends first", async () => {
    await expect(saleOf("2027-02-30", "")).rejects.toThrow("is not a date");
    await expect(saleOf("2027-02-03", "2027-02-01")).rejects.toThrow("ends before it starts");
  });
});
