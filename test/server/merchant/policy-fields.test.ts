import fc from "fast-check";
import { expect, it } from "vitest";
import { z } from "zod";
import { policySection } from "../../../src/config/policy.js";
import {
  mergePolicies,
  policyDifferences,
  type Written,
} from "../../../src/core/changes/written-policy.js";
import { calendarIn } from "../../../src/lib/time-zone.js";
import {
  LIST_PARTS,
  type Part,
  SECTIONS,
} from "../../../src/server/merchant/console/editor/fields.js";
import { typedIn, typedOf, writeTyped } from "../../../src/server/merchant/console/editor/form.js";
import type { Json } from "../../support/gateway.js";

const locale = { currency: "USD", calendar: calendarIn("Europe/Berlin") };
const schema = policySection(locale.currency, locale.calendar);

/** Each key that holds a value, with the words that it can be. */
function leavesOf(node: Json, path: string[]): [string, string[] | undefined][] {
  const { properties } = node.items ?? node;
  if (!properties) return [[path.join("."), node.enum]];
  return Object.entries(properties).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

const leavesIn = ({ groups }: Part, list?: string) =>
  groups.flatMap(({ rows, fields }) =>
    fields.map(({ key, kind }) => {
      const words = Object.keys(kind.options ?? {}).filter((each) => !/^(true|false|)$/.test(each));
      return [[list, rows, key].filter(Boolean).join("."), words.length > 0 ? words : undefined];
    }),
  );

it("has a field for every key of the policy's schema, and for each of its choices", () => {
  const keys = leavesOf(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), []);
  const fields = [
    ...Object.values(SECTIONS).flatMap((part) => leavesIn(part)),
    ...Object.entries(LIST_PARTS).flatMap(([list, part]) => leavesIn(part, list)),
  ];
  expect(keys.length).toBeGreaterThan(80);
  expect(Object.fromEntries(fields)).toEqual(Object.fromEntries(keys));
});

const when = {
  skus: ["A, 1", "007"],
  tags: "sale",
  brands: ["Öko"],
  on_sale: false,
  min_stock: 0,
  max_stock: "2000",
  min_stock_age: "26 weeks",
  max_stock_age: "8760h",
  min_quantity: 2,
  max_quantity: 9,
  min_total: 10.5,
  max_total: "2000.00",
  buyer_type: "business",
  markets: ["US-NY", "EU"],
  agents: "https://agent.example",
  min_reputation: 0.5,
  min_delivery_slack: "36h",
  from: "2027-03-28T09:00:00+01:00",
  until: "2027-10-31",
};
const tiers = [
  { min_quantity: 5, opening_discount: "2%" },
  { min_quantity: 10, max_discount: "12,5 %" },
];
const prices = { opening_discount: "1%", max_discount: "7.25%", min_margin: "0%", tiers };
const FULL: Json = {
  ...prices,
  stance: "adaptive",
  control: "4%",
  max_counter_offers: 0,
  exclude: { skus: "X", tags: ["y"], brands: ["Z"] },
  daily_discount_budget: 1500,
  max_quantity: 1000,
  review: { min_total: 1000, max_discount: "25%", wait: "90min", offer_ttl: "2w" },
  offer_ttl: "45s",
  business_offer_ttl: "2d",
  checkout_grace: "0s",
  summary: "Ask us.",
  labels: {
    uses_personal_data: false,
    overrides: [{ market: "DE", language: "de", text: "Hallo" }],
  },
  rules: [{ name: "All", when, ...prices, stance: "firm", exclude: true, below_cost: true }],
  perks: [{ code: "gift", description: "A gift", sku: "G", cost: 1, value: 2, max_value: 3, when }],
  payment_terms: [{ code: "net_30", cost: "1.5%", when }],
};

/** Shows `from` in the part's form, and sends that form for `into`. */
function retype(part: Part, from: Written, into: Written) {
  const sent = new URLSearchParams(typedOf(part, from, locale));
  const { written, faults } = writeTyped(part, into, typedIn(part, sent), locale);
  expect([...faults]).toEqual([]);
  return written;
}

it("builds the same policy from nothing, by typing what the forms show", () => {
  const general = Object.values(SECTIONS).reduce((built, part) => retype(part, FULL, built), {});
  const lists = Object.entries(LIST_PARTS).map(([list, part]) => [
    list,
    [retype(part, FULL[list][0], {})],
  ]);
  expect(schema.parse({ ...general, ...Object.fromEntries(lists) })).toEqual(schema.parse(FULL));
});

it("keeps what was not touched as it was written, and the keys that a form does not show", () => {
  const policy = { ...FULL, summary: "Two\nlines", later_key: 1 };
  for (const part of Object.values(SECTIONS)) expect(retype(part, policy, policy)).toEqual(policy);
  const rule = { ...FULL.rules[0], when: { ...when, later_key: 1 } };
  expect(retype(LIST_PARTS.rules, { ...rule, name: "New" }, rule)).toEqual({
    ...rule,
    name: "New",
  });
  expect(retype(SECTIONS.reviews, {}, FULL)).toEqual({ ...FULL, review: undefined });
});

it("merges two people's changes to different rules, whatever each added, removed or moved", () => {
  const rule = (name: string, max_discount = "1%") => ({ name, max_discount });
  const base = { rules: ["a", "b", "c"].map((name) => rule(name)), stance: "firm" };
  const mine = { rules: [rule("a", "2%"), rule("mine"), rule("b")], stance: "firm" };
  const theirs = {
    rules: [rule("theirs"), rule("c"), rule("b", "3%"), rule("a")],
    stance: "eager",
  };
  expect(mergePolicies(base, mine, theirs)).toEqual({
    rules: [rule("theirs"), rule("b", "3%"), rule("a", "2%"), rule("mine")],
    stance: "eager",
  });

  const policies = fc
    .shuffledSubarray([..."abcde"])
    .chain((names) =>
      fc.tuple(...names.map((name) => fc.constantFrom(rule(name), rule(name, "2%")))),
    )
    .map((rules) => ({ rules }));
  fc.assert(
    fc.property(policies, policies, (one, other) => {
      for (const merged of [
        mergePolicies(one, one, other),
        mergePolicies(one, other, one),
        mergePolicies(one, other, other),
      ])
        expect(merged.rules ?? []).toEqual(other.rules);
      const isSame = JSON.stringify(one) === JSON.stringify(other);
      expect(policyDifferences(one, other).length === 0).toBe(isSame);
    }),
  );
});
