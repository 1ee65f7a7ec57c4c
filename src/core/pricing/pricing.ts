import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { ReasonCode } from "../../protocol/problems.js";
import { listPrice } from "../catalog/catalog.js";
import {
  answerBid,
  type BidAnswer,
  type HaggleBasket,
  openingPosition,
  type Position,
} from "./haggle.js";
import {
  type AssessedLine,
  assessLine,
  includedTax,
  limitsOf,
  limitToday,
  noteOf,
  priceToCover,
  secretGaps,
} from "./limits.js";
import { stepUp } from "./price-step.js";
import { type RequestFacts, rulebook } from "./rules.js";
import { highTotal, lowTotal, spread } from "./spread.js";
import { type DeliveryPlan, mostCostOf, perkPicker, planDelivery } from "./terms.js";
import type { Ask, Basket, Quote } from "./types.js";

// Where a price is set. `rules.ts` finds the settings for each line, `limits.ts` turns them into a
// reserve, and `haggle.ts`, which sees only that reserve, answers the bid.

export interface CounterRound {
  readonly standing: Ask;
  /** Every bid so far. The last is the one to answer, and is below the standing total. */
  readonly bids: readonly Minor[];
  /** How many counter-offers remain after this one. */
  readonly countersLeft: number;
}

/** Pure, given the configuration and the store's secret. */
export interface Pricing {
  open(basket: Basket, now: Instant): Quote;
  /** No line rises above the standing ask or today's list price, and no perk is taken back. */
  counter(basket: Basket, round: CounterRound, now: Instant): Quote;
  /**
   * The price that a merchant names in a review. It may pass the reserve and `max_discount`, but
   * not the hard floor or `review.max_discount`: then the answer is the lowest total allowed.
   * Undefined if a hard floor has risen above the standing ask.
   */
  review(
    basket: Basket,
    standing: Ask,
    total: Minor,
    now: Instant,
  ): Quote | { readonly lowest: Minor } | undefined;
  /** Each line's limit as it is now, for judging an offer that was made earlier. */
  limits(basket: Basket, offer: EarlierOffer, now: Instant): Minor[];
}

export interface EarlierOffer {
  /** Its delivery slack counts from here, since waiting would otherwise use the slack up. */
  readonly askedAt: Instant;
  /** The merchant named its price in a review, so a review's limits apply. */
  readonly isApproved: boolean;
}

interface Assessment {
  readonly lines: readonly AssessedLine[];
  readonly haggling: HaggleBasket;
  readonly delivery: DeliveryPlan;
}

export function createPricing(config: Config, secret: Uint8Array): Pricing {
  const { policy, store } = config;
  const tax = includedTax(store);
  const gapsOf = secretGaps(secret);
  const settingsOf = rulebook(policy);
  const perksFor = perkPicker(policy.perks, tax);
  const charge: HaggleBasket["charge"] = (perk) => priceToCover(perk.cost, tax);
  const cover: HaggleBasket["cover"] = (perk) => mostCostOf(perk, store);

  function assess(basket: Basket, now: Instant, askedAt = now): Assessment {
    const delivery = planDelivery(config, basket, askedAt);
    const facts: RequestFacts = {
      now,
      buyerType: basket.buyerType,
      market: basket.market ?? store.market,
      agent: basket.agent,
      reputation: basket.reputation,
      listTotal: sum(basket.lines, ({ product, quantity }) => quantity * listPrice(product, now)),
      deliverySlack: delivery.slack,
    };
    const lines = basket.lines.map((line) =>
      assessLine(line, settingsOf(line, facts), { gaps: gapsOf(line.product.sku), store, now }),
    );
    const haggling = {
      lines: lines.map(({ terms }) => terms),
      perks: perksFor(basket, facts),
      charge,
      cover,
    };
    return { lines, haggling, delivery };
  }

  function lowestInReview(line: AssessedLine): Minor {
    const { product, settings, terms } = line;
    if (line.barred) return terms.list;
    // With its cost set aside, only the rule's own max_discount says how large a loss is meant.
    const maxDiscount = settings.belowCost ? settings.maxDiscount : policy.review?.max_discount;
    const bounds = { ...settings, maxDiscount };
    return stepUp(limitsOf(product, bounds, tax).limit ?? limitToday(line), terms.step, terms.list);
  }

  return {
    open(basket, now) {
      const assessment = assess(basket, now);
      const position = openingPosition(assessment.haggling);
      return quote(assessment, position, openingReasons(assessment, position));
    },

    counter(basket, { standing, bids, countersLeft }, now) {
      const assessment = keepDelivery(assess(basket, now), standing);
      const { haggling } = assessment;
      const bid = bids.at(-1);
      if (bid === undefined) throw new TypeError("A counter-offer needs a bid");
      const round = { bid, earlier: bids.slice(0, -1), countersLeft };
      const position = answerBid(haggling, positionOf(standing, haggling), round);
      return quote(assessment, position, answerReasons(haggling, standing, position, bid));
    },

    review(basket, standing, total, now) {
      const assessment = keepDelivery(assess(basket, now), standing);
      const { unitPrices, perks } = positionOf(standing, assessment.haggling);
      // An approval may not raise the price, so it is refused if a floor has risen above the ask.
      const floors = assessment.lines.map(({ product, terms, limits }) =>
        Math.min(terms.list, Math.max(limits.hardFloor ?? 0, product.map ?? 0)),
      );
      const room = totalOf(assessment.haggling, unitPrices) - totalOf(assessment.haggling, floors);
      if (
        unitPrices.some((price, index) => price < (floors[index] ?? 0)) ||
        room < sum(perks, cover)
      )
        return undefined;
      const spans = assessment.lines.map((line, index) => {
        const { quantity, step, list } = line.terms;
        const high = unitPrices[index] ?? list;
        return { quantity, step, high, low: Math.min(high, lowestInReview(line)) };
      });
      const lowest = Math.min(highTotal(spans), lowTotal(spans) + sum(perks, cover));
      if (total < lowest) return { lowest };
      const { ask } = quote(assessment, { unitPrices: spread(spans, total, lowest), perks }, []);
      // The merchant named this price, so no secret gap separates the reserve from the limit.
      const notes = assessment.lines.map((line) => {
        const limit = lowestInReview(line);
        return { ...noteOf(line), limit, reserve: limit };
      });
      return { ask, notes };
    },

    limits: (basket, { askedAt, isApproved }, now) =>
      assess(basket, now, askedAt).lines.map((line) =>
        isApproved ? Math.min(limitToday(line), lowestInReview(line)) : limitToday(line),
      ),
  };
}

function totalOf(haggling: HaggleBasket, unitPrices: readonly Minor[]): Minor {
  return sum(haggling.lines, ({ quantity, list }, index) => quantity * (unitPrices[index] ?? list));
}

/** The standing ask, capped at list prices, since a sale may have begun after it was made. */
function positionOf(standing: Ask, haggling: HaggleBasket): Position {
  const unitPrices = haggling.lines.map(({ list }, index) =>
    Math.min(list, standing.lines[index]?.unitPrice ?? list),
  );
  return { unitPrices, perks: standing.perks };
}

/** The dates of the first offer hold for the whole negotiation. */
function keepDelivery(assessment: Assessment, standing: Ask): Assessment {
  const reasons = standing.reasons.filter((code) => code.startsWith("delivery_"));
  return { ...assessment, delivery: { dates: standing.delivery, reasons } };
}

function openingReasons({ lines }: Assessment, { unitPrices, perks }: Position): ReasonCode[] {
  const cut = lines.filter(({ terms }, index) => unitPrices[index] !== terms.list);
  const cause = cut.some(({ settings }) => settings.forVolume) ? "volume_price" : "agent_price";
  const price = cut.length > 0 ? cause : "list_price";
  return perks.length > 0 ? [price, "perk_added"] : [price];
}

function answerReasons(
  haggling: HaggleBasket,
  standing: Ask,
  position: BidAnswer,
  bid: Minor,
): ReasonCode[] {
  const total = totalOf(haggling, position.unitPrices);
  if (total <= bid) return ["bid_met"];
  if (position.agreed) return ["bid_rounded"];
  const before = totalOf(
    haggling,
    standing.lines.map(({ unitPrice }) => unitPrice),
  );
  const price = total < before ? "counter_offer" : "price_held";
  return position.perks.length > standing.perks.length ? [price, "perk_added"] : [price];
}

function quote(
  { lines, haggling, delivery }: Assessment,
  position: Position,
  reasons: ReasonCode[],
): Quote {
  const ask: Ask = {
    lines: haggling.lines.map(({ list }, index) => ({
      listUnitPrice: list,
      unitPrice: position.unitPrices[index] ?? list,
    })),
    perks: position.perks,
    ...(delivery.dates && { delivery: delivery.dates }),
    reasons: [...reasons, ...delivery.reasons],
  };
  return { ask, notes: lines.map(noteOf) };
}
