import { expect, it } from "vitest";
import { HOUR } from "../../src/lib/time.js";
import { testStore } from "../support/gateway.js";

it("ends a rule's last day, and the budget's day, at the shop's midnight", async () => {
  const sale = { when: { from: "2027-01-04", until: "2027-01-04" }, exclude: true };
  const store = await testStore({
    now: () => Date.parse("2027-01-04T07:30Z"),
    settings: {
      store: { time_zone: "America/Los_Angeles" },
      policy: { rules: [sale], daily_discount_budget: "1000" },
    },
  });
  const seen = [];
  for (const wait of [HOUR, 23 * HOUR, HOUR, 0]) {
    seen.push(`${(await store.health()).budget.day} ${(await store.request()).body.total < 649}`);
    store.advance(wait);
  }
  expect(seen).toEqual([
    "2027-01-03 true",
    "2027-01-04 false",
    "2027-01-04 false",
    "2027-01-05 true",
  ]);
});

it("names a zone that does not exist", async () => {
  const settings = { store: { time_zone: "Europe/Atlantis" } };
  await expect(testStore({ settings })).rejects.toThrow(/store\.time_zone must be a time zone/);
});
