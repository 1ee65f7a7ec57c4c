import fc from "fast-check";
import { NOW, STORE } from "./shop.js";

// Random shops, and what their limits must be. The oracle reads the generated numbers, not the
// parsed configuration, and compares cross-multiplied BigInts, so it never divides or rounds.

const DAY = 86_400_000;
const TAGS = ["red", "big", "old"];
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const int = (min, max) => fc.integer({ min, max });
const points = fc.oneof(int(0, 4000), int(0, 9999));
const stance = fc.constantFrom("firm", "balanced", "eager");

const line = fc
  .record({
    price: fc.oneof(
      int(0, 60),
      int(100, 200_000),
      int(1, 2000).map((units) => units * 100),
      int(1e9, 1e14),
    ),
    quantity: fc.oneof(fc.constant(1), int(1, 60), int(1, 1_000_000)),
    cost: maybe(int(0, 90)),
    floor: maybe(int(0, 110)),
    map: fc.oneof(fc.constant(undefined), fc.constant(undefined), int(50, 105)),
    sale: maybe(
      fc.record({ share: int(50, 105), from: maybe(int(-2, 1)), until: maybe(int(-1, 2)) }),
    ),
    tags: fc.subarray(TAGS),
  })
  .map(({ price, quantity, cost, floor, map, sale, tags }) => {
    const share = (percent) =>
      percent === undefined ? undefined : Math.floor((price / 100) * percent);
    const day = (offset) => (offset === undefined ? undefined : NOW + offset * DAY);
    return {
      // Six lines must fit a safe integer together.
      quantity: Math.min(quantity, Math.floor(1.4e15 / Math.max(1, price))),
      product: {
        title: "Thing",
        price,
        cost: share(cost),
        floor: share(floor),
        map: share(map),
        sale: sale && { price: share(sale.share), from: day(sale.from), until: day(sale.until) },
        tags,
      },
    };
  });

const settings = {
  max: maybe(points),
  margin: maybe(int(0, 3000)),
  opening: fc.oneof(fc.constant(undefined), points),
  tier: maybe(fc.record({ from: int(2, 60), max: points })),
};

const rule = fc.record({
  ...settings,
  tag: maybe(fc.constantFrom(...TAGS)),
  buyerType: maybe(fc.constantFrom("consumer", "business")),
  minQuantity: maybe(int(1, 40)),
  stance: maybe(stance),
  exclude: fc.constantFrom(false, false, false, true),
  clears: fc.boolean(),
});

const isClearance = ({ clears, tag, max, margin }) =>
  clears && !!tag && max !== undefined && margin === undefined;

export const worlds = fc
  .record({
    currency: fc.constantFrom(["JPY", 0], ["USD", 2], ["KWD", 3], ["TWD", 2], ["SEK", 2]),
    step: fc.oneof(fc.constant(undefined), fc.constant(undefined), fc.constantFrom(5, 100)),
    taxIncluded: fc.boolean(),
    taxRate: int(0, 27_000),
    policy: fc.record({ ...settings, stance, reviewMax: maybe(points) }),
    rules: fc.array(rule, { maxLength: 3 }),
    perks: fc.array(
      fc.record({
        cost: fc.oneof(int(0, 20), int(0, 20_000)),
        times: int(1, 3),
        cap: maybe(int(0, 3)),
      }),
      {
        maxLength: 3,
      },
    ),
    lines: fc.array(line, { minLength: 1, maxLength: 6 }),
    buyerType: fc.constantFrom("consumer", "business"),
    secret: fc.uint8Array({ minLength: 32, maxLength: 32 }),
    /** One for each round: thousandths of the standing total, or the first bid again. */
    bids: fc.array(fc.oneof(int(0, 999), int(800, 999), fc.constant("again")), { maxLength: 5 }),
  })
  .map((world) => ({
    ...world,
    lines: world.lines.map((each, index) => ({
      ...each,
      product: { ...each.product, sku: `S${index}` },
    })),
  }));

const percent = (value) => (value === undefined ? undefined : `${(value / 100).toFixed(2)}%`);

const written = ({ max, margin, opening, tier, stance }) => ({
  max_discount: percent(max),
  min_margin: percent(margin),
  opening_discount: percent(opening),
  tiers: tier && [{ min_quantity: tier.from, max_discount: percent(tier.max) }],
  stance,
});

export function configInput({ currency: [currency, decimals], ...world }) {
  const money = (minor) => (minor / 10 ** decimals).toFixed(decimals);
  const tax_rate = `${(world.taxRate / 1000).toFixed(3)}%`;
  return {
    store: {
      ...STORE,
      currency,
      prices_include_tax: world.taxIncluded,
      tax_rate,
      price_step: world.step && money(world.step),
    },
    policy: {
      ...written(world.policy),
      max_counter_offers: world.bids.length,
      review: { min_total: 0, max_discount: percent(world.policy.reviewMax) },
      rules: world.rules.map((each) => ({
        ...written(each),
        exclude: each.exclude,
        below_cost: isClearance(each),
        when: { tags: each.tag, buyer_type: each.buyerType, min_quantity: each.minQuantity },
      })),
      perks: world.perks.map(({ cost, times, cap }, index) => ({
        code: `perk_${index}`,
        description: "A perk",
        cost: money(cost),
        value: money(cost * times + 1),
        max_value: cap && money(cost * cap),
      })),
    },
  };
}

/** 100% plus the tax inside a price, in thousandths of a percent. */
export const grossOf = (world) => BigInt(100_000 + (world.taxIncluded ? world.taxRate : 0));

export function judge(world, { product, quantity }) {
  const { policy } = world;
  const rule = world.rules.find(
    ({ tag, buyerType, minQuantity }) =>
      (!tag || product.tags.includes(tag)) &&
      (!buyerType || buyerType === world.buyerType) &&
      quantity >= (minQuantity ?? 1),
  );
  const maxIn = (layer) =>
    layer?.tier && quantity >= layer.tier.from ? layer.tier.max : layer?.max;
  const max = maxIn(rule) ?? maxIn(policy);
  const margin = rule?.margin ?? policy.margin;
  const { sale, price, floor = 0, map = 0 } = product;
  const clears = !!rule && isClearance(rule);
  const cost = clears ? 0 : (product.cost ?? 0);
  const onSale = sale && !(sale.from > NOW) && !(sale.until <= NOW) && sale.price < price;
  const hasHardFloor = floor > 0 || (cost > 0 && margin !== undefined);
  const clearsHardFloor = (unit) =>
    unit >= floor &&
    BigInt(unit) * 100_000n * BigInt(10_000 - (margin ?? 0)) >=
      BigInt(cost) * grossOf(world) * 10_000n;
  const isBelievable = hasHardFloor && !clearsHardFloor(Math.floor(price / 5));
  const isWithin = (unit, discount) =>
    discount === undefined || BigInt(unit) * 10_000n >= BigInt(price) * BigInt(10_000 - discount);
  const allows = (unit) =>
    !rule?.exclude &&
    (isBelievable || max !== undefined) &&
    clearsHardFloor(unit) &&
    isWithin(unit, max);
  const list = onSale ? sale.price : price;
  const isWhole = price % 100 === 0 && list % 100 === 0;
  return {
    list,
    step: world.step ?? { TWD: 100, SEK: isWhole ? 100 : 1 }[world.currency[0]] ?? 1,
    map,
    /** Whether a unit price is at or above the limit, apart from the minimum advertised price. */
    allows,
    allowsInReview: (unit) =>
      unit >= map &&
      (!clears && (isBelievable || policy.reviewMax !== undefined)
        ? !rule?.exclude && clearsHardFloor(unit) && isWithin(unit, policy.reviewMax)
        : allows(unit)),
  };
}
