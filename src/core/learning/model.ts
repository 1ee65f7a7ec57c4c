// What past trials say about each tactic, and how often to use it tomorrow.
//
// A tactic earns the sales that it makes, less the discount that it gives. The discount is seen in
// every order, and is soon known. The sales are a sum of a few effects that all tactics share, such
// as how many buyers would pay list anyway and how many more a deeper cut wins, so one tactic's
// orders say much about the others'. It is a Bayesian linear model, and a tactic's weight follows
// from the chance that it is the best (Thompson sampling).

import { randomLcg, randomNormal } from "d3-random";
import { CholeskyDecomposition, inverse, Matrix } from "ml-matrix";
import { type BasisPoints, prorate, sum, WHOLE } from "../../protocol/money.js";
import { STANCES, type StanceName } from "../pricing/haggle.js";
import { TACTIC_NAMES, type TacticName } from "../pricing/tactics.js";
import { type Discount, discountsOf } from "./discounts.js";
import {
  type Evidence,
  GroupHistory,
  GUESS_LINES,
  POINTS,
  type Point,
  sumOfTotals,
  type Tally,
} from "./evidence.js";

const REFITS = 2;
const SAMPLES = 200;
/** Discounts are said to pay if they add this share of what agents' buyers bring. */
const CLEAR_GAIN = 0.05;
const BALANCED = TACTIC_NAMES.indexOf("balanced");
/** Chances are raised to this power, since plain Thompson sampling tries poor tactics for too long. */
const GREED = 2;
/** Real sales vary more than a Poisson count does. */
const DISPERSION = 1.2;
/** A store that gives nothing would otherwise never notice that its buyers have changed. */
const SCOUT: TacticName = "eager_2";
const SCOUT_WEIGHT: BasisPoints = 300;

/** Before any order: the share that a stance wins of the buyers that its depth could. */
const WINS: Record<StanceName, number> = { firm: 0.8, balanced: 0.95, eager: 0.97, at_once: 1 };
/** The precision with which rates are scaled to an average of 1. */
const SCALE_PRECISION = 10_000;
/** No rate of sales is taken for zero, which would make a count seem exact. */
const LEAST_RATE = 0.02;

/** What the store has learnt about a group of products. This is a stored format. */
export interface Belief {
  /** The tactic that is expected to earn most. */
  readonly best: TacticName;
  /** The chance that the most promising discount earns clearly more than list price. */
  readonly chanceDiscountsPay: BasisPoints;
  /** Of the agents' buyers who would buy from `balanced`, those who would pay list anyway. */
  readonly wouldPayList: BasisPoints;
}

export interface Lesson {
  /** Absent if most discounts are the merchant's own, which no tactic changes. */
  readonly belief?: Belief;
  readonly weights: readonly BasisPoints[];
  /** The sales expected at list price, as a multiple of those that the group has been making. */
  readonly listFactor: number;
}

/** Part of the rate of sales. Its size is unknown, with this mean and standard deviation. */
interface Effect {
  readonly mean: number;
  readonly sd: number;
  /** How far one group may differ from the shop. */
  readonly groupSd?: number;
  /** It is not in proportion to the agents' share of the sales. */
  readonly isAbsolute?: boolean;
  /** What one unit of it adds to the sales with no offer, and to those with one. */
  readonly plain?: (tactic: Point) => number;
  readonly offer?: (tactic: Point) => number;
}

const STANCE_NAMES = Object.keys(WINS) as StanceName[];
const isFirm = ({ depth, stance }: Point): number => +(depth > 0 && stance === "firm");

/** The share of the room that a buyer gets who haggles, and one who takes the first offer. */
const haggled = ({ depth, stance }: Point): number => depth * WINS[stance];
const opened = ({ depth, stance }: Point): number => (depth * STANCES[stance].opening) / WHOLE;

const EFFECTS: readonly Effect[] = [
  // People who use no agent.
  { mean: 0, sd: 0, groupSd: 1, isAbsolute: true, plain: () => 1 },
  // Discounts that the merchant's own rules give, whatever the tactic.
  { mean: 0, sd: 0, groupSd: 0.2, offer: () => 1 },
  // Buyers who would pay list, and take a discount when there is one.
  {
    mean: 0.75,
    sd: 0.3,
    groupSd: 0.3,
    plain: ({ depth }) => +(depth === 0),
    offer: ({ depth }) => +(depth > 0),
  },
  // Those of them who do not bid, and so pay list to a store that opens there.
  { mean: 0.15, sd: 0.2, plain: isFirm, offer: (tactic) => -isFirm(tactic) },
  // Buyers whom a deeper cut wins: those who haggle for it, and those who take the first offer.
  { mean: 0.3, sd: 0.38, groupSd: 0.38, offer: haggled },
  { mean: 0.2, sd: 0.6, groupSd: 0.6, offer: opened },
  // More of them may lie near list price than far below it, or fewer.
  ...[0.33, 0.67].flatMap((depth) =>
    [haggled, opened].map((cut) => ({
      mean: 0,
      sd: 0.2,
      offer: (tactic: Point) => Math.max(0, cut(tactic) - depth),
    })),
  ),
  ...STANCE_NAMES.map((name) => ({
    mean: 0,
    sd: 0.04,
    offer: ({ depth, stance }: Point) => +(stance === name) * depth,
  })),
];

/** The lessons of the groups, in their order. `seed` is from 0 to 1, and fixes the sampling. */
export function learn(
  groups: readonly string[],
  evidence: readonly Evidence[],
  seed: number,
): Lesson[] {
  // A past group that is no longer a main one counts with the first, which is all the rest.
  const indexOf = ({ group }: Evidence): number => Math.max(0, groups.indexOf(group));
  const histories = groups.map(
    (_, index) => new GroupHistory(evidence.filter((each) => indexOf(each) === index)),
  );
  const shop = sumOfTotals(histories);
  const models = histories.map(
    (history, index) => new GroupModel(history, shop, { index, count: groups.length }),
  );

  // Each fit improves the next one's idea of how busy each day was, and of each count's noise.
  let posterior = posteriorOf(models);
  for (let round = 0; round < REFITS; round++) {
    for (const model of models) model.adopt(posterior.mean);
    posterior = posteriorOf(models);
  }

  const normal = randomNormal.source(randomLcg(seed))();
  const noise = Matrix.random(POINTS.length, SAMPLES, { random: normal });
  return models.map((model) => model.lesson(posterior, noise));
}

interface Posterior {
  readonly mean: Matrix;
  readonly covariance: Matrix;
}

/** The sizes of the effects, given all the groups' sales. The shop's come first, then each group's. */
function posteriorOf(models: readonly GroupModel[]): Posterior {
  const priors = [
    ...EFFECTS.map(({ mean, sd }) => ({ mean, sd })),
    ...models.flatMap(() => BY_GROUP.map(({ groupSd = 0 }) => ({ mean: 0, sd: groupSd }))),
  ].map(({ mean, sd }) => ({ mean, precision: 1 / Math.max(sd, 1e-3) ** 2 }));
  const precision = Matrix.diag(priors.map((prior) => prior.precision));
  const pull = Matrix.columnVector(priors.map((prior) => prior.precision * prior.mean));
  for (const { design, information, score } of models.flatMap((model) => model.observations())) {
    const transposed = design.transpose();
    precision.add(transposed.mmul(information.mmul(design)));
    pull.add(transposed.mmul(Matrix.columnVector(score)));
  }
  const covariance = inverse(precision);
  return { mean: covariance.mmul(pull), covariance };
}

const BY_GROUP = EFFECTS.filter(({ groupSd }) => groupSd);

/** What is known of the rates that `design` gives, as one step of Fisher scoring uses it. */
interface Observations {
  readonly design: Matrix;
  readonly information: Matrix;
  readonly score: number[];
}

/** Rates are scaled so that the tactics that give a discount sell 1 on average. */
class GroupModel {
  /** A row for each tactic, and a column for each effect. */
  private readonly plain: Matrix;
  private readonly offer: Matrix;
  private readonly discounts: readonly Discount[];
  private expected: { plain: number[]; offer: number[] };

  constructor(
    private readonly history: GroupHistory,
    shop: readonly Tally[],
    place: { readonly index: number; readonly count: number },
  ) {
    const own = history.totals;
    const share = agentShare(own, agentShare(shop, 0.5));
    const loadings = (kind: "plain" | "offer"): Matrix =>
      new Matrix(
        POINTS.map((point) => {
          const load = (effect: Effect): number =>
            (effect[kind]?.(point) ?? 0) * (effect.isAbsolute ? 1 : share);
          const byGroup = Array.from({ length: place.count }, (_, index) =>
            BY_GROUP.map((effect) => (index === place.index ? load(effect) : 0)),
          );
          return [...EFFECTS.map(load), ...byGroup.flat()];
        }),
      );
    this.plain = loadings("plain");
    this.offer = loadings("offer");
    this.discounts = discountsOf(own, shop);
    this.expected = {
      plain: POINTS.map(({ depth }) => (depth > 0 ? 1 - share : 1)),
      offer: POINTS.map(({ depth }) => (depth > 0 ? share : LEAST_RATE)),
    };
  }

  adopt(mean: Matrix): void {
    const [plain = [], offer = []] = [this.plain, this.offer].map((design) =>
      design
        .mmul(mean)
        .to1DArray()
        .map((rate) => Math.max(LEAST_RATE, rate)),
    );
    const scale =
      sum(plain.slice(1), (rate, at) => rate + (offer[at + 1] ?? 0)) / (plain.length - 1);
    this.expected = {
      plain: plain.map((rate) => rate / scale),
      offer: offer.map((rate) => rate / scale),
    };
  }

  observations(): Observations[] {
    const { totals } = this.history;
    const { exposures, shared } = this.history.byDay(this.rates());
    const counts = (kind: "plain" | "offer"): Observations => {
      const rateOf = (index: number): number =>
        DISPERSION * Math.max(LEAST_RATE, this.expected[kind][index] ?? 1);
      return {
        design: this[kind],
        information: Matrix.diag(exposures.map((exposure, index) => exposure / rateOf(index))),
        score: totals.map((tally, index) => tally[`${kind}Lines`] / rateOf(index)),
      };
    };
    // How busy a day was is read from the same sales, so only the differences within it tell anything.
    // Without this, a tactic that had a whole day to itself would seem to be known exactly.
    const busyness: Observations = {
      design: this.plain.clone().add(this.offer),
      information: new Matrix(shared).div(-DISPERSION),
      score: exposures.map((exposure) => -exposure / DISPERSION),
    };
    // That leaves the scale of the rates open, and this fixes it.
    const average = POINTS.map(({ depth }) => +(depth > 0) / (POINTS.length - 1));
    const scale: Observations = {
      design: Matrix.rowVector(average).mmul(busyness.design),
      information: new Matrix([[SCALE_PRECISION]]),
      score: [SCALE_PRECISION],
    };
    return [counts("plain"), counts("offer"), busyness, scale];
  }

  /** `noise` has a column of standard normal draws for each sample. */
  lesson({ mean, covariance }: Posterior, noise: Matrix): Lesson {
    const kept = this.discounts.map(({ share }) => 1 - share);
    const design = this.offer.clone().mulColumnVector(kept).add(this.plain);
    const profits = design.mmul(mean);
    const doubts = this.discounts.map(
      ({ share, sd }, index) => 1e-8 + (share * sd * (this.expected.offer[index] ?? 0)) ** 2,
    );
    const spread = design.mmul(covariance).mmul(design.transpose()).add(Matrix.diag(doubts));
    // Rounding leaves it a little off symmetric, which Cholesky's method does not allow.
    const root = new CholeskyDecomposition(spread.add(spread.transpose()).div(2));
    const samples = root.lowerTriangularMatrix.mmul(noise).addColumnVector(profits);
    const winners = Array.from(
      { length: SAMPLES },
      (_, column) => samples.maxColumnIndex(column)[0],
    );
    const chances = POINTS.map(
      (_, index) => winners.filter((each) => each === index).length / SAMPLES,
    );
    const best = TACTIC_NAMES[profits.maxColumnIndex(0)[0] ?? 0] ?? "list";

    this.adopt(mean);
    const { plain, offer } = this.expected;
    const [atList = 1, people = 0, haggling = 1] = [plain[0], plain[BALANCED], offer[BALANCED]];
    // One tactic is compared, since the luckiest of twelve would often beat list price by chance.
    const discounted = profits.to1DArray().slice(1);
    const [list = [], promising = []] = [0, 1 + discounted.indexOf(Math.max(...discounted))].map(
      (row) => samples.getRow(row),
    );
    const wins = promising.filter((profit, at) => profit > (list[at] ?? 0) + CLEAR_GAIN * haggling);
    const belief = {
      best,
      chanceDiscountsPay: inBasisPoints(wins.length / SAMPLES),
      wouldPayList: inBasisPoints((atList - people) / haggling),
    };
    return {
      belief: 2 * (offer[0] ?? 0) > haggling ? undefined : belief,
      weights: weightsOf(chances),
      listFactor: this.history.listFactor(this.rates()),
    };
  }

  /** The sales that are expected of each tactic. */
  private rates(): number[] {
    return this.expected.plain.map((rate, index) => rate + (this.expected.offer[index] ?? 0));
  }
}

/** The share of sales that go through an offer, on days that have a discount. */
function agentShare(totals: readonly Tally[], guess: number): number {
  const discounted = totals.slice(1);
  const lines = sum(discounted, (tally) => tally.plainLines + tally.offerLines);
  const share =
    (sum(discounted, (tally) => tally.offerLines) + GUESS_LINES * guess) / (lines + GUESS_LINES);
  return Math.max(LEAST_RATE, share);
}

function weightsOf(chances: readonly number[]): BasisPoints[] {
  const weights = prorate(
    WHOLE,
    chances.map((chance) => Math.round(WHOLE * chance ** GREED)),
  );
  const scouts = Math.max(0, (weights[0] ?? 0) - (WHOLE - SCOUT_WEIGHT));
  return TACTIC_NAMES.map(
    (name, index) =>
      (weights[index] ?? 0) + (name === SCOUT ? scouts : name === "list" ? -scouts : 0),
  );
}

function inBasisPoints(share: number): BasisPoints {
  return Math.round(WHOLE * Math.min(1, Math.max(0, share)));
}
