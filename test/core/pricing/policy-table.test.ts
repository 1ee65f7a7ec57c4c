import { describe, expect, test } from "vitest";
import { policyTable } from "../../../src/core/pricing/policy-table.js";
import { policyWarnings } from "../../../src/core/pricing/warnings.js";
import { basketOf, configOf, NOW, negotiate, pricingOf, product, SECRET } from "./shop.js";

const rowOf = (policy, fields = {}) => policyTable(configOf(policy), SECRET, NOW)(product(fields));
const TRADE = {
  name: "trade",
  when: { buyer_type: "business", min_quantity: 50 },
  max_discount: "22%",
};

test("the lowest offer is what the best-placed buyer can haggle to", () => {
  const policy = { max_discount: "15%", rules: [TRADE] };
  const haggled = (basket) =>
    negotiate(pricingOf(policy), basket, [1, 2, 3]).at(-1).ask.lines[0].unitPrice;
  const trade = haggled(basketOf([[product(), 50]], { buyerType: "business" }));
  expect(rowOf(policy)).toMatchObject({
    deepest: {
      rule: "trade",
      quantity: 50,
      limit: 7800,
      bound: "max_discount",
      lowest: { min: trade, max: trade },
    },
    ordinary: { rule: undefined, limit: 8500, lowest: { min: haggled(basketOf([product()])) } },
  });
});

test("with no counter-offers it is the opening price", () => {
  const policy = { max_discount: "15%", opening_discount: "4%", max_counter_offers: 0 };
  expect(rowOf(policy).deepest.lowest).toEqual({ min: 9600, max: 9600 });
});

test.each([
  ["a catch-all rule replaces the policy", { rules: [{ max_discount: "5%" }] }, {}, 9500],
  [
    "rules for both buyer types replace it too",
    {
      rules: ["consumer", "business"].map((buyer_type) => ({
        when: { buyer_type },
        max_discount: "5%",
      })),
    },
    {},
    9500,
  ],
  ["a tier counts", { tiers: [{ min_quantity: 10, max_discount: "30%" }] }, {}, 7000],
  ["a rule beyond the stock does not", { rules: [TRADE] }, { stock: 49 }, 8500],
  ["nor one beyond max_quantity", { rules: [TRADE], max_quantity: 49 }, {}, 8500],
  [
    "nor one that has not begun",
    { rules: [{ when: { from: "2028-01-01" }, max_discount: "50%" }] },
    {},
    8500,
  ],
])("%s", (_, policy, fields, limit) => {
  expect(rowOf({ max_discount: "15%", ...policy }, fields).deepest.limit).toBe(limit);
});

describe("warnings", () => {
  const warnings = (policy, fields = {}, store = {}) => {
    const config = configOf({ max_discount: "15%", ...policy }, store);
    return policyWarnings(config, [policyTable(config, SECRET, NOW)(product(fields))], NOW);
  };
  const rule = (when) => ({ rules: [{ name: "r", when }] });

  test("are none for a sound policy", () => {
    const later = { when: { from: "2028-01-01" }, max_discount: "30%" };
    expect(warnings({ min_margin: "20%", rules: [later, TRADE] }, { cost: 5000 })).toEqual([]);
  });

  test.each([
    ['Rule "r" never matches: its dates have passed', rule({ until: "2027-01-03" })],
    ["store.markets has none", rule({ markets: "DE", min_total: 1 }), {}, { markets: ["US"] }],
    ["no product fits it", rule({ on_sale: true })],
    ["delivery slack needs store.lead_time", rule({ min_delivery_slack: "2d" })],
    ['Rule "trade" never matches today', { rules: [{ when: { min_quantity: 10 } }, TRADE] }],
    ["any agent can claim", rule({ buyer_type: "business", skus: "A" })],
    [
      'policy.exclude names tags that no product has: "gift-crad"',
      { exclude: { tags: "gift-crad" } },
    ],
    [
      'min_margin has no cost to work from for 1 of 1 products: "A"',
      { min_margin: "20%" },
      { cost: 0 },
    ],
    ["No floor, margin or max_discount", { max_discount: undefined }],
    ["more than half off", { max_discount: undefined }, { floor: 2001 }],
    ["more than half off", { max_discount: undefined, min_margin: "20%" }, { cost: 3000 }],
    ["looks mistyped", { max_discount: undefined }, { floor: 2000 }],
    ["looks mistyped", { max_discount: undefined, min_margin: "20%" }, { cost: 1000 }],
    ["at or above the list price", {}, { floor: 10_500 }],
    ["opening_discount cannot be given in full", { opening_discount: "15%" }],
    ["The policy has max_discount: 90%, which is more than half off", { max_discount: "90%" }],
    ['Rule "r" has max_discount: 50.01%', { rules: [{ name: "r", max_discount: "50.01%" }] }],
    [
      "The policy, from 10 units, has max_discount: 90%",
      { tiers: [{ min_quantity: 10, max_discount: "90%" }] },
    ],
    ["policy.review has max_discount: 90%", { review: { min_total: 1, max_discount: "90%" } }],
    [
      "a price cut is cheaper",
      { perks: [{ code: "gift", description: "Gift", cost: 2, value: 1 }] },
    ],
  ])("include: %s", (words, ...shop) => {
    expect(warnings(...shop)).toEqual([expect.stringContaining(words)]);
  });
});
