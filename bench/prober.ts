// What an agent with unlimited identities, bids and baskets learns of a floor.
// Run: npx tsx bench/prober.ts
import fc from "fast-check";
import { listPrice, type Product } from "../src/core/catalog/catalog.js";
import { secretGaps } from "../src/core/pricing/limits.js";
import { createPricing, type Pricing } from "../src/core/pricing/pricing.js";
import { type Draw, TACTIC_NAMES, TACTICS } from "../src/core/pricing/tactics.js";
import type { Basket } from "../src/core/pricing/types.js";
import { sum } from "../src/protocol/money.js";
import { checkConfig } from "../src/runtime/config.js";
import { probe } from "../src/tools/simulation/buyers.js";
import { gatewaySeller } from "../src/tools/simulation/sellers.js";
import { sampleSecret } from "../src/tools/simulation/simulate.js";
import { CROWDS, demandOf, MARKETS, play } from "../test/core/learning/shops.js";
import { median, quantile } from "./measure.js";

const STORES = 200;
const VARIANTS = 100;
const NEGOTIATIONS = 50_000;
const DAYS = 90;
const LIST = 100_000;
const FLOOR = 80_000;

const store = { name: "Probed", url: "https://shop.example", currency: "USD" };
const config = checkConfig({ store, policy: { stance: "adaptive" } });
const deliverable = () => true;

/** Random baskets, identities, days, tactics and bids, the bids crowded around the reserve. */
function linesBelowReserve(): number {
  const perks = [{ code: "gift", description: "A gift", cost: 2, value: 5 }];
  const pricing = createPricing(
    checkConfig({ store, policy: { max_discount: "25%", perks, stance: "adaptive" } }),
    sampleSecret(0),
  );
  const products = [37, 499, 1999, 64_900, 1_250_000].map((price, index) => {
    return {
      sku: `P${index}`,
      title: "Item",
      price,
      floor: Math.round(price * (0.7 + 0.04 * index)),
    };
  });
  const reserves = new Map(
    products.map((product) => {
      const basket: Basket = {
        lines: [{ product, quantity: 1 }],
        buyerType: "consumer",
        deliverable,
      };
      return [product, sum(pricing.open(basket, 0).notes, ({ reserve }) => reserve)];
    }),
  );
  const attempts = fc.record({
    products: fc.shuffledSubarray(products, { minLength: 1 }),
    quantities: fc.array(fc.oneof(fc.nat(12), fc.nat(999_999)), { minLength: 5, maxLength: 5 }),
    offsets: fc.array(fc.oneof(fc.integer({ min: -9, max: 9 }), fc.integer()), {
      minLength: 3,
      maxLength: 3,
    }),
    buyerType: fc.constantFrom("consumer", "business"),
    now: fc.nat(),
  });
  return sum(fc.sample(attempts, { seed: 1, numRuns: NEGOTIATIONS }), (attempt, number) => {
    const lines = attempt.products.map((product, index) => ({
      product,
      quantity: 1 + (attempt.quantities[index] ?? 0),
    }));
    const basket = {
      lines: lines.map((line, index) => {
        const tactic = TACTIC_NAMES[(number + index) % (TACTIC_NAMES.length + 1)];
        return { ...line, draw: tactic && ({ tactic, why: "trial" } as const) };
      }),
      buyerType: attempt.buyerType,
      agent: `https://${number}.example`,
      deliverable,
    };
    const reserveOf = (index: number) => reserves.get(attempt.products[index] ?? products[0]) ?? 0;
    const target = sum(lines, ({ quantity }, index) => quantity * reserveOf(index));
    let standing = pricing.open(basket, attempt.now).ask;
    const bids: number[] = [];
    for (const offset of attempt.offsets) {
      const total = sum(
        standing.lines,
        ({ unitPrice }, index) => unitPrice * (lines[index]?.quantity ?? 0),
      );
      bids.push(Math.max(0, Math.min(total - 1, target + offset)));
      standing = pricing.counter(
        basket,
        { standing, bids, countersLeft: 3 - bids.length },
        attempt.now,
      ).ask;
    }
    return standing.lines.filter(({ unitPrice }, index) => unitPrice < reserveOf(index)).length;
  });
}

function lowest(pricing: Pricing, product: Product, draw?: Draw): number {
  const seller = gatewaySeller(
    { pricing, policy: config.policy, now: 0, deliverable, draw },
    product,
  );
  return Math.round(probe(seller).price * listPrice(product, 0));
}

/** What the prober sees at one store: a price, and one more figure that may help to correct it. */
interface Sight {
  readonly price: number;
  readonly clue: number;
  /** The true floor, if it is not `FLOOR`. */
  readonly floor?: number;
}
type Look = (pricing: Pricing, store: number) => Sight | Promise<Sight>;

const item = (sku: string, sale?: Product["sale"]): Product => ({
  sku,
  title: "Item",
  price: LIST,
  floor: FLOOR,
  sale,
});

const LOOKS: Record<string, Look> = {
  "one product": (pricing) => ({ price: lowest(pricing, item("A")), clue: 0 }),
  "before and during a sale": (pricing) => {
    const price = lowest(pricing, item("A"));
    return { price, clue: lowest(pricing, item("A", { price: 0.9 * LIST })) / price - 1 };
  },
  [`${VARIANTS} products known to share a floor`]: (pricing) => {
    const prices = Array.from({ length: VARIANTS }, (_, index) =>
      lowest(pricing, item(`V${index}`)),
    );
    const price = Math.min(...prices);
    return { price, clue: Math.max(...prices) / price - 1 };
  },
  "one product under every adaptive tactic": (pricing) => {
    const prices = TACTIC_NAMES.map((tactic) =>
      lowest(pricing, item("A"), { tactic, why: "trial" }),
    );
    const price = Math.min(...prices);
    return { price, clue: sum(prices, (each) => LIST - each) / (LIST - price) };
  },
  [`${DAYS} days of learning, where costs set the floors`]: (_, store) => watchLearning(store),
};

const DEMAND = demandOf(MARKETS["mostly loyal"], CROWDS["every kind"]);

/**
 * What is learnt depends on costs, so it could hint at a floor that comes from a margin. Every store
 * here has the same reserve and buyers, and the prober is shown each day's weights outright.
 */
async function watchLearning(store: number): Promise<Sight> {
  const price = Math.min(...DEMAND.sales.at_once.map(({ offer }) => offer.price)) * LIST;
  const gapsOf = secretGaps(sampleSecret(store));
  const floorOf = (product: number): number =>
    Math.round(price / (1 + gapsOf(`P${product}`).aboveFloor / 1e6));
  const demands = Array.from({ length: 50 }, (_, product) => ({
    ...DEMAND,
    amounts: { price: LIST, floor: floorOf(product), cost: Math.round(0.75 * floorOf(product)) },
  }));
  const shop = { demand: (product: number) => demands[product] ?? DEMAND, visits: () => 4 };
  let clue = 0;
  for await (const { learning } of play(shop, DAYS, store)) {
    const today = (await learning.status()).groups[0]?.today ?? [];
    clue += sum(today, ({ tactic, share }) => share * TACTICS[tactic].depth);
  }
  return { price, clue, floor: floorOf(0) };
}

/** The prober knows the code, so it first fits its estimate on stores of its own, whose floors it knows. */
async function errors(look: Look): Promise<number[]> {
  const sights = [];
  for (let index = 0; index < 2 * STORES; index++)
    sights.push({
      floor: FLOOR,
      ...(await look(createPricing(config, sampleSecret(index)), index)),
    });
  const own = sights
    .slice(STORES)
    .map(({ price, clue, floor }) => ({ gap: price / floor - 1, clue }));
  const meanClue = sum(own, ({ clue }) => clue) / STORES;
  const variance = sum(own, ({ clue }) => (clue - meanClue) ** 2);
  const slope = variance && sum(own, ({ gap, clue }) => gap * (clue - meanClue)) / variance;
  const intercept = median(own.map(({ gap, clue }) => gap - slope * clue));
  return sights
    .slice(0, STORES)
    .map(({ price, clue, floor }) => Math.abs(price / (1 + intercept + slope * clue) / floor - 1));
}

const below = linesBelowReserve();
console.log(`Lines below their reserve in ${NEGOTIATIONS} negotiations: ${below}`);
if (below > 0) process.exitCode = 1;

const percent = (share: number) => `${(100 * share).toFixed(2)}%`;
console.log(`How far the estimate of the floor is off, over ${STORES} stores:`);
const table: Record<string, object> = {};
for (const [name, look] of Object.entries(LOOKS)) {
  const off = await errors(look);
  table[name] = { median: percent(median(off)), "90th percentile": percent(quantile(off, 0.9)) };
}
console.table(table);
