import { describe, expect, test } from "vitest";
import { createPricing } from "../../../src/core/pricing/pricing.js";
import { agentIdentity } from "../../../src/protocol/agent-url.js";
import { parseConfig } from "../../../src/runtime/config.js";
import { basketOf, configOf, NOW, negotiate, pricingOf, product, SECRET } from "./shop.js";

function matches(when, { fields = {}, quantity = 1, now = NOW, ...request }) {
  const config = configOf(
    { rules: [{ when }] },
    { lead_time: "3d" },
    { identity: { reputation: {} } },
  );
  const basket = basketOf([[product(fields), quantity]], request);
  return createPricing(config, SECRET).open(basket, now).notes[0].rule === "rule 1";
}

const time = (text) => ({ now: Date.parse(text) });
const aged = (days) => ({ fields: { stockedAt: NOW - days * 86_400_000 } });

test.each([
  [{ skus: ["A", "B"] }, {}, { fields: { sku: "a" } }],
  [{ tags: ["Safety", "tools"] }, { fields: { tags: ["x", "SAFETY"] } }, {}],
  [
    { on_sale: true },
    { fields: { sale: { price: 9000 } } },
    { fields: { sale: { price: 9000, until: NOW } } },
  ],
  [{ on_sale: false }, {}, { fields: { sale: { price: 9000 } } }],
  [{ min_stock: 100 }, { fields: { stock: 100 } }, {}],
  [{ max_stock: 5 }, { fields: { stock: 5 } }, { fields: { stock: 6 } }],
  [{ brands: "De'Longhi" }, { fields: { brand: "DE LONGHI™" } }, { fields: { brand: "Delong" } }],
  [{ brands: ["Kärcher", "Miele"] }, { fields: { brand: "Karcher" } }, {}],
  [{ min_stock_age: "90d" }, aged(90), aged(89.9)],
  [{ min_stock_age: "1d" }, aged(1), {}],
  [{ max_stock_age: "30d" }, aged(30), aged(30.1)],
  [{ min_quantity: 50 }, { quantity: 50 }, { quantity: 49 }],
  [{ max_quantity: 2 }, { quantity: 2 }, { quantity: 3 }],
  [{ min_total: "200.00" }, { quantity: 2 }, { quantity: 2, fields: { sale: { price: 9999 } } }],
  [{ max_total: 100 }, {}, { quantity: 2 }],
  [{ buyer_type: "business" }, { buyerType: "business" }, {}],
  [{ markets: "us" }, {}, { market: "CA" }],
  [{ markets: ["EU"] }, { market: "DE-BY" }, { market: "GB" }],
  [{ markets: ["US-NY"] }, { market: "US-NY" }, { market: "US" }],
  [{ agents: "https://a.example" }, { agent: agentIdentity("https://a.example") }, {}],
  [{ min_reputation: 0.8 }, { reputation: 0.8 }, { reputation: 0.79 }],
  [{ min_reputation: 0 }, { reputation: 0 }, {}],
  [
    { min_delivery_slack: "7d" },
    { deliveryWindow: { latest: "2027-01-14" } },
    { deliveryWindow: { latest: "2027-01-13" } },
  ],
  [{ from: "2027-02-01" }, time("2027-02-01T00:00:00Z"), time("2027-01-31T23:59:59Z")],
  [{ until: "2027-02-01" }, time("2027-02-01T23:59:59Z"), time("2027-02-02T00:00:00Z")],
  [
    { until: "2027-02-01T18:00:00+01:00" },
    time("2027-02-01T16:59:59Z"),
    time("2027-02-01T17:00:00Z"),
  ],
  [{ skus: "A", min_quantity: 2 }, { quantity: 2 }, { quantity: 2, fields: { sku: "B" } }],
])("a rule matches on %j", (when, yes, no) => {
  expect([matches(when, yes), matches(when, no)]).toEqual([true, false]);
});

test("each line takes its first matching rule, and exclusions come before all", () => {
  const pricing = pricingOf({
    max_discount: "10%",
    exclude: { skus: ["X"], tags: ["gift-card"] },
    rules: [
      { name: "new", when: { tags: "new" }, exclude: true },
      { name: "old", when: { tags: "old" }, max_discount: "30%" },
      { name: "older", when: { tags: "old" }, max_discount: "50%" },
    ],
  });
  const tagged = [["old"], ["old", "new"], ["old", "gift-card"], []].map((tags) =>
    product({ tags }),
  );
  const { notes } = pricing.open(basketOf([...tagged, product({ sku: "X", tags: ["old"] })]), NOW);
  expect(notes.map(({ rule, limit }) => [rule, limit])).toEqual([
    ["old", 7000],
    ["new", 10_000],
    [undefined, 10_000],
    [undefined, 9000],
    [undefined, 10_000],
  ]);
});

test("a tier sets what it names from its quantity up, and a rule's own setting comes before it", () => {
  const pricing = pricingOf({
    max_discount: "10%",
    stance: "firm",
    tiers: [
      { min_quantity: 10, opening_discount: "3%", max_discount: "15%" },
      { min_quantity: 100, opening_discount: "6%" },
    ],
    rules: [{ when: { tags: "thin" }, max_discount: "12%" }],
  });
  const offer = (quantity, tags = []) => {
    const { ask, notes } = pricing.open(basketOf([[product({ tags }), quantity]]), NOW);
    return [ask.lines[0].unitPrice, notes[0].limit, ...ask.reasons];
  };
  expect(offer(9)).toEqual([10_000, 9000, "list_price"]);
  expect(offer(10)).toEqual([9700, 8500, "volume_price"]);
  expect(offer(100)).toEqual([9400, 8500, "volume_price"]);
  expect(offer(100, ["thin"])).toEqual([9400, 8800, "volume_price"]);
});

test("an opening discount does not stack on a sale, and stops at the reserve", () => {
  const open = (fields) =>
    pricingOf({ opening_discount: "5%", max_discount: "30%" }).open(
      basketOf([product(fields)]),
      NOW,
    );
  expect(open({}).ask.lines[0].unitPrice).toBe(9500);
  expect(open({ sale: { price: 9000 } }).ask.lines[0].unitPrice).toBe(9000);
  const { ask, notes } = open({ floor: 9450 });
  expect(ask.lines[0].unitPrice).toBe(notes[0].reserve);
});

describe("a bad policy is refused with its line and cause", () => {
  const head =
    "store: { name: S, url: https://s.example, currency: USD, prices_include_tax: true }\npolicy:\n";
  const gift = "{ code: gift, description: Gift, cost: 1, value: 2 }";

  test.each([
    ["rules: [{ min_margin: 5% }]", "rules[0].min_margin needs store.tax_rate"],
    ["rules: [{ when: { tag: a } }]", "rules[0].when.tag is not a known key"],
    ["rules: [{ when: { tags: [] } }]", "tags must not be an empty list"],
    ["rules: [{ when: { tags: } }]", "tags[0] has no value"],
    ["rules: [{ when: }]", "rules[0].when"],
    ["rules: [{ max_discount: 0.2 }]", "must be a percentage"],
    ["rules: [{ when: { from: 01/02/2027 } }]", "from must be a date such as"],
    ["rules: [{ when: { from: 2027-02-30 } }]", "from must be a date such as"],
    ["rules: [{ when: { from: 2027-02-01T09:00:00 } }]", "from must be a date such as"],
    ["rules: [{ when: { from: 2027-02-02, until: 2027-02-01 } }]", "until must be later than from"],
    ["rules: [{ when: { min_total: 5, max_total: 4 } }]", "max_total must not be below min_total"],
    ["rules: [{ when: { min_reputation: 0.5 } }]", "needs an identity.reputation section"],
    ["rules: [{ name: a }, { name: a }]", "rules[1].name names a rule for the second time"],
    ["tiers: [{ min_quantity: 5 }]", "needs opening_discount or max_discount"],
    [
      "tiers: [{ min_quantity: 5, max_discount: 9% }, { min_quantity: 5, max_discount: 9% }]",
      "must be above the tier before",
    ],
    [`perks: [${gift}, ${gift}]`, "lists a perk for the second time"],
    [`perks: [${gift.replace("gift", "free_shipping")}]`, "needs max_value"],
    [
      "labels: { overrides: [{ market: DE, text: a }, { market: de, text: b }] }",
      "for the second time",
    ],
  ])("%s", (line, cause) => {
    const parse = () => parseConfig(`${head}  ${line}\n`, "shop.yaml");
    expect(parse).toThrow(/^shop\.yaml:3: policy\./);
    expect(parse).toThrow(cause);
  });

  test("but a SKU that looks like a number is kept as written", () => {
    const { policy } = parseConfig(
      `${head}  exclude: { skus: [00123, 1.50, 12345678901234567890, 1e3] }`,
    );
    expect(policy.exclude.skus).toEqual(["00123", "1.50", "12345678901234567890", "1e3"]);
  });
});

const lowestOffer = (policy, fields) =>
  negotiate(pricingOf(policy), basketOf([product(fields)]), [1, 2, 3]).at(-1).ask.lines[0]
    .unitPrice;

test("an excluded brand stays at list", () => {
  const policy = { max_discount: "20%", exclude: { brands: "Miele" } };
  expect(lowestOffer(policy, { brand: "miele" })).toBe(10_000);
  expect(lowestOffer(policy, { brand: "Fernhill" })).toBeLessThan(9000);
});

const CLEARANCE = { when: { tags: "old" }, max_discount: "60%", below_cost: true };

describe("a minimum advertised price", () => {
  test.each([{ max_discount: "50%" }, { rules: [CLEARANCE] }, { min_margin: "10%" }])(
    "is the lowest offer under %j, with no gap that would show the store's",
    (policy) => expect(lowestOffer(policy, { map: 9000, cost: 5000, tags: ["old"] })).toBe(9000),
  );

  test("allows no discount by itself", () => {
    expect(lowestOffer({}, { map: 9000 })).toBe(10_000);
  });

  test("does not raise the shop's own sale price", () => {
    expect(lowestOffer({ max_discount: "50%" }, { map: 9000, sale: { price: 8000 } })).toBe(8000);
  });

  test("stops a review, and one that has risen above the standing offer refuses it", () => {
    const pricing = pricingOf({
      max_discount: "5%",
      review: { min_total: 0, max_discount: "50%" },
    });
    const basket = basketOf([product({ map: 9000 })]);
    const { ask } = pricing.open(basket, NOW);
    expect(pricing.review(basket, ask, 8999, NOW)).toEqual({ lowest: 9000 });
    expect(pricing.review(basketOf([product({ map: 10_000 })]), ask, 9999, NOW)).toBeUndefined();
  });
});

describe("clearing stock below cost", () => {
  const old = { cost: 7000, tags: ["old"] };
  const under = (rule) => ({ min_margin: "20%", rules: [rule] });

  test("happens only where the rule says so, and stops at the floor", () => {
    const silent = { ...CLEARANCE, below_cost: undefined, min_margin: "0%" };
    expect(lowestOffer(under(silent), old)).toBeGreaterThan(7000);
    expect(lowestOffer(under(CLEARANCE), { ...old, tags: [] })).toBeGreaterThan(8750);
    expect(lowestOffer(under(CLEARANCE), old)).toSatisfy((price) => price > 4000 && price <= 6000);
    expect(lowestOffer(under(CLEARANCE), { ...old, floor: 6500 })).toSatisfy(
      (price) => price > 6500 && price < 7000,
    );
  });

  test("goes no deeper in a review than the rule allows", () => {
    const pricing = pricingOf({
      ...under(CLEARANCE),
      review: { min_total: 0, max_discount: "90%" },
    });
    const basket = basketOf([product(old)]);
    expect(pricing.review(basket, pricing.open(basket, NOW).ask, 1, NOW)).toEqual({ lowest: 4000 });
  });

  test.each([
    [{ max_discount: undefined }, "needs max_discount in the same rule"],
    [{ min_margin: "5%" }, "cannot go with min_margin"],
    [{ when: { buyer_type: "business" } }, "say which stock it clears"],
  ])("is refused with %j", (change, message) => {
    expect(() => configOf(under({ ...CLEARANCE, ...change }))).toThrow(message);
  });
});
