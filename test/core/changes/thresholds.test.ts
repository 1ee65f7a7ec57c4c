import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Product } from "../../../src/core/catalog/catalog.js";
import { catalogGuard, removesMuch } from "../../../src/core/changes/catalog-guard.js";
import { compareLimits } from "../../../src/core/changes/compare-limits.js";
import { policyDangers } from "../../../src/core/changes/policy-dangers.js";
import { rulebook } from "../../../src/core/pricing/rules.js";
import { DAY } from "../../../src/lib/time.js";
import { checkConfig } from "../../../src/runtime/config.js";
import type { Json, Settings } from "../../support/gateway.js";

const NOW = Date.parse("2027-01-01T00:00:00Z");
const LAMP: Product = { sku: "LAMP", title: "Lamp", price: 10_000 };

const configOf = ({ store, ...rest }: Settings) =>
  checkConfig({
    store: { name: "Shop", url: "https://shop.example", currency: "USD", ...store },
    ...rest,
  });

describe("a new policy", () => {
  async function causes(
    before: Settings,
    after: Settings,
    products: Product[] = [{ ...LAMP, stockedAt: NOW }],
  ) {
    const catalog = { get: async () => [], search: async () => ({ products }) };
    return (await policyDangers(configOf(before), configOf(after), catalog, NOW)).causes;
  }
  const base = { max_discount: "10%" };
  const rules = (...list: object[]) => ({ ...base, rules: list });
  const trade = { when: { min_quantity: 100 }, max_discount: "40%" };
  const sale = { when: { from: "2027-02-01", until: "2027-02-03" }, max_discount: "40%" };
  const partner = { when: { agents: ["https://partner.example"] }, max_discount: "50%" };
  const tier = (min_quantity: number) => ({
    ...base,
    tiers: [{ min_quantity, max_discount: "40%" }],
  });
  const shipping = {
    code: "free_shipping",
    description: "Free",
    cost: 8,
    value: 12,
    max_value: 15,
  };
  const perk = (more?: object) => ({ ...base, perks: [{ ...shipping, ...more }] });
  const deep = (when: object) => ({ when, max_discount: "40%" });
  const SHARP = { lowest_price: 1 };

  it.each<[string, object, object, object]>([
    ["10% to 15%", base, { max_discount: "15%" }, {}],
    ["10% to 23.5%, which is 15% lower", base, { max_discount: "23.5%" }, {}],
    ["10% to 23.51%", base, { max_discount: "23.51%" }, SHARP],
    ["2% typed as 20%", { max_discount: "2%" }, { max_discount: "20%" }, SHARP],
    ["anything stricter", rules(trade, sale), { max_discount: "1%", min_margin: "30%" }, {}],
    [
      "a rule that is renamed or moved",
      rules(trade, sale),
      rules(sale, { ...trade, name: "b" }),
      {},
    ],
    ["a rule that loses its conditions", rules(trade), rules({ max_discount: "40%" }), SHARP],
    [
      "a sale that loses its end",
      rules(sale),
      rules({ ...sale, when: { from: "2027-02-01" } }),
      SHARP,
    ],
    ["a sale that is over", base, rules({ ...sale, when: { until: "2026-12-01" } }), {}],
    ["a tier of 100 typed as 10", tier(100), tier(10), SHARP],
    ["a tier of 10 raised to 100", tier(10), tier(100), {}],
    [
      "a slip behind a partner's deeper rule",
      rules(partner),
      { ...rules(partner), max_discount: "45%" },
      SHARP,
    ],
    ["a margin of 20% cut to 10%", { min_margin: "20%" }, { min_margin: "10%" }, {}],
    ["a margin of 20% typed as 2%", { min_margin: "20%" }, { min_margin: "2%" }, { margin: 1 }],
    ["a lost exclusion", { ...base, exclude: { skus: ["LAMP"] } }, base, { exclusion: 1 }],
    [
      "one that no product needs yet",
      { ...base, exclude: { tags: ["gift"] } },
      base,
      { exclusion: 0 },
    ],
    [
      "a misspelt exclusion that is corrected",
      { ...base, exclude: { skus: ["LMAP"] } },
      { ...base, exclude: { skus: ["LAMP"] } },
      {},
    ],
    [
      "an exclusion that becomes misspelt",
      { ...base, exclude: { skus: ["LAMP"] } },
      { ...base, exclude: { skus: ["LMAP"] } },
      { exclusion: 1 },
    ],
    ["a lost brand exclusion", { ...base, exclude: { brands: "Miele" } }, base, { exclusion: 0 }],
    [
      "a deep rule for a brand to come",
      base,
      rules(deep({ brands: "Miele" })),
      { lowest_price: 0 },
    ],
    [
      "an age of 180 days typed as 18",
      rules(deep({ min_stock_age: "180d" })),
      rules(deep({ min_stock_age: "18d" })),
      SHARP,
    ],
    [
      "an age of 18 days raised to 180",
      rules(deep({ min_stock_age: "18d" })),
      rules(deep({ min_stock_age: "180d" })),
      {},
    ],
    ["a lost budget", { ...base, daily_discount_budget: 500 }, base, { budget: 0 }],
    ["a lost quantity cap", { ...base, max_quantity: 5 }, base, { max_quantity: 0 }],
    ["a perk's cost typed as a tenth", perk(), perk({ cost: "0.80" }), { perk: 0 }],
    ["a perk's max_value typed as tenfold", perk(), perk({ max_value: 150 }), { perk: 0 }],
  ])("%s", async (_, before, after, expected) => {
    expect(await causes({ policy: before }, { policy: after })).toEqual(expected);
  });

  it("judges by the floors that there are, and by the products that will have none", async () => {
    const floored = [{ ...LAMP, floor: 8800 }];
    const from = (before: object, after: object, products = floored) =>
      causes({ policy: before }, { policy: after }, products);
    expect(await from(base, { max_discount: "90%" })).toEqual({ lowest_price: 0 });
    expect(await from({}, { max_discount: "30%" })).toEqual({});
    expect(await from({}, { max_discount: "90%" })).toEqual({ lowest_price: 0 });
    expect(await from(base, {}, [{ ...LAMP, floor: 5000 }])).toEqual(SHARP);
  });

  it("holds a rule that begins to sell below cost, by however little", async () => {
    const rule = { when: { skus: ["LAMP"] }, max_discount: "10%" };
    const [before, after] = [rules(rule), rules({ ...rule, below_cost: true })];
    const from = (cost: number) =>
      causes({ policy: before }, { policy: after }, [{ ...LAMP, cost }]);
    expect(await from(9001)).toEqual({ below_cost: 1 });
    expect(await from(9000)).toEqual({ below_cost: 0 });
    expect(await causes({ policy: after }, { policy: after })).toEqual({});
  });

  it("holds the loss of the tax basis, and of the limits on who gets offers", async () => {
    const before = {
      store: { prices_include_tax: true, tax_rate: "19%", markets: ["DE"] },
      identity: { unlisted_agents: "list_prices", min_reputation: 0.5 },
    };
    expect(await causes(before, {})).toEqual({
      tax: 0,
      markets: 0,
      unlisted_agents: 0,
      min_reputation: 0,
    });
    expect(await causes({}, before)).toEqual({});
  });
});

describe("a changed product", () => {
  const policy = {
    max_discount: "30%",
    exclude: { tags: ["brand"], brands: ["Miele"] },
    rules: [
      { when: { tags: ["clearance"] }, max_discount: "60%" },
      { when: { tags: ["last"] }, max_discount: "30%", below_cost: true },
      { when: { tags: ["aging"], min_stock_age: "180d" }, max_discount: "60%" },
      { when: { tags: ["fresh"], max_stock_age: "30d" }, exclude: true },
    ],
  };
  const aged = (days?: number, tag = "aging") => ({
    tags: [tag],
    stockedAt: days && NOW - days * DAY,
  });
  const deepSale = (dates?: object) => ({
    sale: { price: 3000, from: NOW + 30 * DAY, until: NOW + 33 * DAY, ...dates },
  });
  const screen = (before: object, after: object, settings: object = policy) =>
    catalogGuard(configOf({ policy: settings }), { now: () => NOW } as Json).screen()(
      { ...LAMP, ...before },
      { ...LAMP, ...after },
    );

  it.each<[string, object, object, string[]]>([
    ["a quarter off the regular price", {}, { price: 7500 }, []],
    ["more than that", {}, { price: 7499 }, ["price"]],
    ["a higher price", {}, { price: 100_000 }, []],
    ["a sale at half of an odd price", { price: 1999 }, { price: 1999, sale: { price: 999 } }, []],
    ["a deeper sale", {}, { sale: { price: 4999 } }, ["sale"]],
    ["a deeper sale next month", {}, { sale: { price: 100, from: NOW + 30 * DAY } }, ["sale"]],
    ["a deeper sale that is over", {}, { sale: { price: 100, until: NOW } }, []],
    [
      "a deep sale that is in force",
      { sale: { price: 3000 } },
      { sale: { price: 3000 }, stock: 3 },
      [],
    ],
    ["a deep sale that begins sooner", deepSale(), deepSale({ from: NOW + DAY }), ["sale"]],
    ["a deep sale that loses its end", deepSale(), deepSale({ until: undefined }), ["sale"]],
    ["a deep sale that is shortened", deepSale(), deepSale({ from: NOW + 31 * DAY }), []],
    [
      "a markdown that turns out to be a sale",
      { price: 2399 },
      { price: 4199, sale: { price: 2399 } },
      [],
    ],
    ["a floor a little lower", { floor: 9500 }, { floor: 8500 }, []],
    ["a floor with its digits swapped", { floor: 9500 }, { floor: 5900 }, ["lowest_price"]],
    ["a floor with a digit missing", { floor: 7500 }, { floor: 750 }, ["floor"]],
    ["a lost floor that set the lowest price", { floor: 9500 }, {}, ["floor"]],
    [
      "a lost cost and a mistyped floor",
      { floor: 9500, cost: 4000 },
      { floor: 5900 },
      ["cost", "lowest_price"],
    ],
    ["a cost of zero", { cost: 4000 }, { cost: 0 }, ["cost"]],
    ["a first cost", {}, { cost: 4000 }, []],
    ["the loss of an excluded tag", { tags: ["Brand"] }, {}, ["exclusion"]],
    ["a tag that a deep rule names", {}, { tags: ["clearance"] }, ["lowest_price"]],
    [
      "a tag that clears below cost",
      { cost: 7500 },
      { cost: 7500, tags: ["last"] },
      ["below_cost"],
    ],
    ["the loss of an excluded brand", { brand: "Miele" }, { brand: "Meile" }, ["exclusion"]],
    ["that brand spelt otherwise", { brand: "Miele" }, { brand: "MIELE®" }, []],
    ["a lost MAP", { map: 7500 }, {}, ["map"]],
    ["a MAP with its digits swapped", { map: 9500 }, { map: 5900 }, ["lowest_price"]],
    ["a first MAP", {}, { map: 7500 }, []],
    ["stock that is suddenly ten years old", aged(10), aged(3660), ["stock_age"]],
    ["a first date that is old", aged(), aged(200), ["stock_age"]],
    ["an earlier date under the same rule", aged(10), aged(100), []],
    ["a delivery", aged(200), aged(1), []],
    ["an old date that no rule asks for", aged(10, "other"), aged(3660, "other"), []],
    ["new stock that loses its date", aged(5, "fresh"), aged(undefined, "fresh"), ["stock_age"]],
    ["a first date that is new", aged(undefined, "fresh"), aged(5, "fresh"), []],
    ["any other tag", { tags: ["a"] }, { tags: ["b", "brand"] }, []],
  ])("%s", (_, before, after, causes) => {
    expect(screen(before, after)?.dangers.map(({ cause }) => cause) ?? []).toEqual(causes);
  });

  it("holds a first floor that allows a deep discount where there was none", () => {
    const held = screen({}, { floor: 4000 }, {});
    expect(held?.dangers).toMatchObject([{ cause: "lowest_price", from: 10_000, to: 4000 }]);
    expect(held?.meanwhile).toEqual(LAMP);
  });

  it("serves the old limits meanwhile, with whatever else is new and harmless", () => {
    const next = { price: 9000, cost: 5000, stock: 2, tags: ["brand"] };
    expect(screen({ floor: 8000, cost: 4000 }, next)?.meanwhile).toEqual({
      ...LAMP,
      ...next,
      floor: 8000,
    });
    expect(screen({ tags: ["brand"] }, { price: 100 })?.meanwhile).toEqual({
      ...LAMP,
      tags: ["brand"],
      isPriceHeld: true,
    });
  });

  it("keeps the old brand, MAP and date of stock meanwhile", () => {
    const before = { ...aged(10), brand: "Miele", map: 9000 };
    expect(screen(before, aged(3660))?.meanwhile).toEqual({ ...LAMP, ...before });
  });

  it("holds the removal of more than a fifth, unless that is only one or two", () => {
    const held = [
      [200, 1000],
      [201, 1000],
      [2, 3],
      [3, 4],
    ].map(([removed = 0, of = 0]) => removesMuch(removed, of));
    expect(held).toEqual([false, true, false, true]);
  });
});

describe("comparing two policies", () => {
  const AGENTS = ["https://a.example", "https://b.example"];
  const percent = fc.constantFrom("5%", "20%", "60%");
  const when = fc
    .record(
      {
        tags: fc.constantFrom(["a"], ["b"], ["a", "b"]),
        skus: fc.constantFrom(["LAMP"], ["FAN"]),
        min_quantity: fc.constantFrom(2, 10),
        max_quantity: fc.constantFrom(10, 50),
        min_total: fc.constant(500),
        max_stock: fc.constant(100),
        brands: fc.constantFrom(["x"], ["X", "y"]),
        min_stock_age: fc.constantFrom("10d", "30d"),
        max_stock_age: fc.constant("30d"),
        on_sale: fc.boolean(),
        buyer_type: fc.constantFrom("consumer", "business"),
        markets: fc.constantFrom(["US"], ["US-NY", "DE"], ["EU"]),
        agents: fc.subarray(AGENTS, { minLength: 1 }),
        from: fc.constantFrom("2026-12-01", "2027-01-10"),
        until: fc.constantFrom("2027-01-15", "2027-01-25"),
      },
      { requiredKeys: [] },
    )
    .chain((all) =>
      fc
        .subarray(Object.entries(all), { maxLength: Math.min(3, Object.keys(all).length) })
        .map(Object.fromEntries),
    );
  const tiers = fc
    .tuple(fc.constantFrom(5, 20), percent)
    .map(([min_quantity, max_discount]) => [{ min_quantity, max_discount }]);
  const rule = fc.record(
    { when, max_discount: percent, min_margin: percent, exclude: fc.boolean(), tiers },
    { requiredKeys: ["when"] },
  );
  const policy = fc.record(
    { max_discount: percent, tiers, rules: fc.array(rule, { maxLength: 4 }) },
    { requiredKeys: ["rules"] },
  );
  const product = fc
    .record({
      tags: fc.subarray(["a", "b"]),
      brand: fc.constantFrom(undefined, "x", "Y"),
      stockedAt: fc.constantFrom(undefined, NOW, NOW - 15 * DAY),
      stock: fc.constantFrom(undefined, 100, 101),
      sale: fc.constantFrom(undefined, { price: 9000 }),
    })
    .map((more) => ({ ...LAMP, ...more }));
  const request = fc.record({
    quantity: fc.constantFrom(1, 2, 5, 10, 11, 20, 51),
    listTotal: fc.constantFrom(100, 50_000),
    buyerType: fc.constantFrom("consumer", "business"),
    market: fc.constantFrom(undefined, "US", "US-NY", "DE", "FR"),
    agent: fc.constantFrom(undefined, ...AGENTS),
    now: fc.constantFrom(0, 12, 20, 40).map((days) => NOW + days * DAY),
  });
  const bounds = ({ excluded, maxDiscount, minMargin }: Json) => ({
    excluded,
    maxDiscount,
    minMargin,
  });

  it("finds the settings of every request, as pricing itself chooses them", () => {
    fc.assert(
      fc.property(
        policy,
        policy,
        product,
        fc.array(request, { minLength: 30 }),
        (a, b, product, requests) => {
          const [before, after] = [configOf({ policy: a }), configOf({ policy: b })];
          const found = compareLimits(before, after, NOW)
            .outcomes(product, product)
            .map((each) => [bounds(each.before), bounds(each.after)]);
          for (const { quantity, ...facts } of requests) {
            const under = ({ policy }: Json) =>
              bounds(rulebook(policy)({ product, quantity }, facts));
            expect(found).toContainEqual([under(before), under(after)]);
          }
        },
      ),
      { numRuns: 300 },
    );
  });

  it("finds nothing dangerous in rules that have not changed", () => {
    fc.assert(
      fc.property(policy, product, (policy, product) => {
        const limits = compareLimits(configOf({ policy }), configOf({ policy }), NOW);
        for (const { before, after } of limits.outcomes(product, product))
          expect(after).toEqual(before);
      }),
      { numRuns: 300 },
    );
  });
});
