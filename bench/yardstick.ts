// Scores the real pricing against simulated buyers. Run: npx tsx bench/yardstick.ts

import { sum } from "../src/protocol/money.js";
import type { ConfigInput } from "../src/runtime/config.js";
import { BUYERS, type Buyer } from "../src/tools/simulation/buyers.js";
import { BASELINES, type PerkTaste } from "../src/tools/simulation/sellers.js";
import { gatewaySellers, type SellerIn, score } from "../test/core/pricing/yardstick.js";

const SECRETS = 200;
const TARGET = 0.665;
const PERK_TARGETS = { wanted: 0.73, "declined in the request": 0.67 };

/** Buyers who bid little or not at all. The stances were tuned on these and the yardstick's seven. */
const BRIEF: Buyer[] = [
  () => undefined,
  ({ value, round }) => (round === 1 ? 0.9 * Math.min(value, 1) : undefined),
  ({ ask, value, round }) => (round === 1 ? Math.min(value, 0.9 * ask) : undefined),
  ({ ask, value }) => Math.min(value, 0.95 * ask),
  ({ value, round }) => (round < 3 ? value * (0.8 + 0.08 * round) : undefined),
];

/** Written after the stances were fixed. Keep them out of any tuning. */
const HELD_OUT: Record<string, Buyer> = {
  "bids only if the ask is too dear": ({ value, ask }) => (ask > value ? 0.97 * value : undefined),
  "asks once for 20% off": ({ value, round }) => (round === 1 ? Math.min(value, 0.8) : undefined),
  "bids its value once": ({ value, round }) => (round === 1 ? value : undefined),
  "round numbers": ({ value, round }) => Math.min(value, 0.8 + 0.05 * round),
  "even steps to its value": ({ value, round, rounds }) => value * (0.7 + (0.3 * round) / rounds),
  "concedes early": ({ value, round, rounds }) => value * (0.6 + 0.38 * (round / rounds) ** 0.25),
  "repeats one bid": ({ value }) => 0.88 * Math.min(value, 1),
  "never bids": () => undefined,
};

const GROUPS: Record<string, Buyer[]> = {
  yardstick: Object.values(BUYERS),
  "all probe": ["prober"],
  brief: BRIEF,
  "held out": Object.values(HELD_OUT),
};

type Scorer = (buyers: Buyer[]) => number;

function baseline(make: (typeof BASELINES)[string]): Scorer {
  const seller: SellerIn = ({ cost, floor }, values) => make(cost, floor, values);
  return (buyers) => score(seller, buyers, 2000);
}

function gateway(policy: ConfigInput["policy"], taste?: PerkTaste): Scorer {
  const sellers = gatewaySellers(policy, SECRETS, taste);
  return (buyers) => sum(sellers, (seller) => score(seller, buyers, 100)) / SECRETS;
}

function table(sellers: Record<string, Scorer>, groups: Record<string, Buyer[]>) {
  const row = (scorer: Scorer) =>
    Object.fromEntries(
      Object.entries(groups).map(([name, buyers]) => [name, Number(scorer(buyers).toFixed(4))]),
    );
  const rows = Object.entries(sellers).map(([name, scorer]) => [name, row(scorer)] as const);
  console.table(Object.fromEntries(rows));
  return new Map(rows);
}

const baselines = Object.fromEntries(
  Object.entries(BASELINES).map(([name, make]) => [name, baseline(make)]),
);
const balanced = gateway({});
const scores = table(
  {
    ...baselines,
    firm: gateway({ stance: "firm" }),
    balanced,
    eager: gateway({ stance: "eager" }),
  },
  GROUPS,
);

console.log("Balanced, with a perk that costs 2% of list and is said to be worth 4%:");
const perks = [{ code: "gift", description: "A gift", cost: 20, value: 40 }];
const withPerk = table(
  {
    wanted: gateway({ perks }, { appeal: 1 }),
    "wanted, and asked for": gateway({ perks }, { appeal: 1, asks: ["gift"] }),
    "worth its cost": gateway({ perks }, { appeal: 0.5 }),
    "declined in the request": gateway({ perks }, { appeal: 0, asks: [] }),
    "declined with the first bid": gateway({ perks }, { appeal: 0, asks: [], asksLate: true }),
    "unwanted, and never declined": gateway({ perks }, { appeal: 0 }),
  },
  { yardstick: Object.values(BUYERS), "held out": Object.values(HELD_OUT) },
);

console.log("Each held-out buyer:");
console.table(
  Object.fromEntries(
    Object.entries(HELD_OUT).map(([name, buyer]) => [
      name,
      {
        balanced: Number(balanced([buyer]).toFixed(3)),
        coupon: Number(baselines["best flat coupon"]?.([buyer]).toFixed(3)),
      },
    ]),
  ),
);

const yardstickOf = (name: string): number => scores.get(name)?.yardstick ?? 0;
const best = Math.max(...Object.keys(BASELINES).map(yardstickOf));
if (yardstickOf("balanced") < TARGET || yardstickOf("balanced") <= best) {
  console.error(`balanced must score at least ${TARGET}, and more than every baseline`);
  process.exitCode = 1;
}
for (const [name, target] of Object.entries(PERK_TARGETS)) {
  if ((withPerk.get(name)?.yardstick ?? 0) >= target) continue;
  console.error(`a perk that is ${name} must score at least ${target}`);
  process.exitCode = 1;
}
