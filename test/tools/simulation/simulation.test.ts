import { expect, test } from "vitest";
import { sum } from "../../../src/protocol/money.js";
import { BUYERS } from "../../../src/tools/simulation/buyers.js";
import { BASELINES } from "../../../src/tools/simulation/sellers.js";
import { simulate } from "../../../src/tools/simulation/simulate.js";
import { configOf, NOW, product } from "../../core/pricing/shop.js";
import { gatewaySellers, score } from "../../core/pricing/yardstick.js";

const SEVEN = Object.values(BUYERS);

// The first and third follow from integrating by hand over the three markets.
test.each([
  ["list price only", 0.433],
  ["auto-accept at the limit", 0.564],
  ["best flat coupon", 0.618],
  ["three equal steps to the limit", 0.66],
])("%s scores %d", (name, expected) => {
  const seller = ({ cost, floor }, values) => BASELINES[name](cost, floor, values);
  expect(score(seller, SEVEN, 1000)).toBeCloseTo(expected, 2);
});

test("the default stance scores at least 0.665 with price alone", () => {
  const sellers = gatewaySellers({}, 200);
  expect(sum(sellers, (seller) => score(seller, SEVEN, 50)) / 200).toBeGreaterThanOrEqual(0.665);
});

const run = (config, products) => simulate({ config, deliverable: () => true, now: NOW }, products);

test("selling at list earns the net margin from the buyers who value a product at list or more", () => {
  const config = configOf({}, { prices_include_tax: true, tax_rate: "25%" });
  const { results } = run(config, [product({ cost: 5000 })]);
  const dealRate = (25 + 30 + 33) / 300;
  expect(results).toHaveLength(6);
  for (const result of results) {
    expect(result.dealRate).toBeCloseTo(dealRate, 6);
    expect(result.meanDiscount).toBeCloseTo(0, 6);
    expect(result.profitPer100Visits).toBe(Math.round(100 * dealRate * (8000 - 5000)));
  }
});

test("a large catalog is sampled evenly, leaving out what cannot be bought", () => {
  const catalog = Array.from({ length: 1500 }, (_, index) =>
    product({ sku: `S${index}`, stock: index % 3, cost: index < 750 ? 5000 : undefined }),
  );
  expect(run(configOf(), catalog)).toMatchObject({ products: 100, withoutCost: 50 });
});
