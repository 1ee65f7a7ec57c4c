import { expect, test } from "vitest";
import { disclose } from "../../../src/core/pricing/disclosure.js";
import { configOf } from "./shop.js";

const NEW_YORK = "THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA";

const disclosure = (offer, labels = {}) =>
  disclose(configOf({ labels }), { buyerType: "consumer", reviewed: false, ...offer });

test.each([
  [undefined, undefined, "US-NY", "en", NEW_YORK],
  ["US", "es", "US-NY", "en", NEW_YORK],
  ["DE", undefined, "DE", "de", "automatisierten Entscheidungsfindung"],
  ["DE-BY", "FR-ca", "DE", "fr", "prise de décision automatisée"],
  ["IT", "ja", "IT", "it", "processo decisionale automatizzato"],
  ["PL", "pl", "PL", "en", "automated decision-making"],
])(
  "a consumer in %s who reads %s gets the %s label in %s",
  (market, language, place, shown, words) => {
    expect(disclosure({ market, language })).toEqual({
      statement: expect.stringContaining("automated pricing rules"),
      must_show: true,
      labels: [{ market: place, language: shown, text: expect.stringContaining(words) }],
    });
  },
);

test.each([{ market: "US-CA" }, { market: "GB" }, { buyerType: "business" }])(
  "%j gets the statement alone",
  (offer) => {
    expect(disclosure(offer)).toMatchObject({
      statement: expect.stringContaining("automated"),
      labels: [],
    });
  },
);

test("a reviewed offer says so, and keeps its label", () => {
  const { statement, labels } = disclosure({ reviewed: true });
  expect(statement).toContain("The store reviewed this price");
  expect(labels[0].text).toBe(NEW_YORK);
});

test("a store that uses no personal data drops New York's label and keeps the EU's", () => {
  const count = (market) => disclosure({ market }, { uses_personal_data: false }).labels.length;
  expect([count("US-NY"), count("FR")]).toEqual([0, 1]);
});

test("a store's own labels replace ours, or add a language or a market", () => {
  const overrides = [
    { market: "EU", language: "de", text: "Union" },
    { market: "AT", language: "de", text: "Österreich" },
    { market: "PL", language: "pl", text: "Polska" },
    { market: "US-CT", text: "Connecticut" },
  ];
  const texts = (market, language?) =>
    disclosure({ market, language }, { overrides }).labels.map(({ text }) => text);
  expect(texts("DE")).toEqual(["Union"]);
  expect(texts("AT")).toEqual(["Österreich"]);
  expect(texts("PL", "pl")).toEqual(["Polska"]);
  expect(texts("PL")).toEqual(["Polska"]);
  expect(texts("SE")).toEqual([expect.stringContaining("This price")]);
  expect(texts("US")).toEqual(["Connecticut", NEW_YORK]);
  expect(texts("US-NY")).toEqual([NEW_YORK]);
});

const placesFor = (store, offer = {}, labels = {}) =>
  disclose(configOf({ labels }, { market: undefined, ...store }), {
    buyerType: "consumer",
    reviewed: false,
    ...offer,
  }).labels.map(({ market, language }) => `${market} ${language}`);

test.each([
  ["USD", {}, ["US-NY en"]],
  ["EUR", {}, ["EU en"]],
  ["EUR", { language: "fr" }, ["EU fr"]],
  ["SEK", {}, ["SE en"]],
  ["GBP", {}, []],
  ["EUR", { buyerType: "business" }, []],
])("with no market, an offer in %s to %j has the labels %j", (currency, offer, labels) => {
  expect(placesFor({ currency }, offer)).toEqual(labels);
});

test("with no market, the store's own labels count where its currency is at home", () => {
  const overrides = ["AT", "PL"].map((market) => ({ market, language: "de", text: market }));
  expect(placesFor({ currency: "EUR" }, {}, { overrides })).toEqual(["EU en", "AT de"]);
});

test.each([
  ["ZZ", { currency: "EUR" }, "EU en"],
  ["XX-1", { market: "DE" }, "DE de"],
  ["US-NYC", {}, "US-NY en"],
  ["RE", {}, "FR fr"],
])("naming %s sheds no label", (market, store, label) => {
  expect(placesFor(store, { market })).toEqual([label]);
});
