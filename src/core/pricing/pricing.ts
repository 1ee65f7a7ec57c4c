import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { type Minor, sum } from "../../protocol/money.js";
import type { ReasonCode } from "../../protocol/problems.js";
import { listPrice } from "../catalog/catalog.js";
import { type DeliveryPlan, deliveryReasons, planDelivery } from "./delivery.js";
import {
  arePerks,
  costedIn,
  EMPTY_MENU,
  hasPerk,
  type Menu,
  menus,
  mostCostOfExtras,
  secretClaims,
  withDeclined,
} from "./extras.js";
import {
  answerBid,
  type BidAnswer,
  type HaggleBasket,
  hasRoom,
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
  secretGaps,
} from "./limits.js";
import { stepUp } from "./price-step.js";
import { type RequestFacts, rulebook } from "./rules.js";
import { highTotal, lowTotal, spread } from "./spread.js";
import type { Ask, Basket, Credit, Extras, GivenPerk, Quote, TermChanges } from "./types.js";

// Where a price is set. `rules.ts` finds the settings for each line, `limits.ts` turns them into a
// reserve, `extras.ts` says what perks and time to pay take from the room above it, and `haggle.ts`,
// which sees only those, answers the bid.

interface CounterRound {
  readonly standing: Ask;
  /** The bids on the standing terms, and last the one to answer. Empty if the round has no bid. */
  readonly bids: readonly Minor[];
  /** Of this counter-offer, from 1. Needed once terms have changed, since `bids` then begins anew. */
  readonly number?: number;
  readonly changes?: TermChanges;
  /** How many counter-offers remain after this one. */
  readonly countersLeft: number;
}

/** Pure, given the configuration and the store's secret. */
export interface Pricing {
  open(basket: Basket, now: Instant): Quote;
  /**
   * On the standing terms, no line rises above the standing ask or today's list price, and no perk is
   * taken back. Other terms are priced afresh, from the share of the room that this round gives.
   */
  counter(basket: Basket, round: CounterRound, now: Instant): Quote;
  /**
   * The price that a merchant names in a review. It may pass the reserve and `max_discount`, but
   * not the hard floor or `review.max_discount`: then the answer is the lowest total allowed.
   * Undefined if a hard floor has risen above the standing ask. It gives any time to pay that the
   * basket asks for, and the total may then rise as far as list.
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

interface EarlierOffer {
  /** Its delivery slack counts from here, since waiting would otherwise use the slack up. */
  readonly askedAt: Instant;
  /** The merchant named its price in a review, so a review's limits apply. */
  readonly isApproved: boolean;
}

interface Assessment {
  readonly basket: Basket;
  readonly lines: readonly AssessedLine[];
  readonly menu: Menu;
  /** With no extras. */
  readonly haggling: HaggleBasket;
  readonly delivery: DeliveryPlan;
}

/** The extras that the buyer asked for and is given, and haggling with their claim on the room. */
interface Agreement {
  readonly extras: Extras;
  readonly haggling: HaggleBasket;
}

const NO_EXTRAS: Extras = { perks: [] };
const NO_CLAIM = { charge: 0, cover: 0 };
/** An empty position stands for list prices. */
const AT_LIST: Position = { unitPrices: [], perks: [] };

export function createPricing(config: Config, secret: Uint8Array): Pricing {
  const { policy, store } = config;
  const tax = includedTax(store);
  const gapsOf = secretGaps(secret);
  const settingsOf = rulebook(policy);
  const menuOf = menus(config);
  const claimOf = secretClaims(secret, store);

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
      perks: [],
      claimOf,
      agreed: NO_CLAIM,
    };
    return { basket, lines, menu: menuOf(basket, facts), haggling, delivery };
  }

  function withClaims(haggling: HaggleBasket, extras: Extras): HaggleBasket {
    const claims = costedIn(extras).map(claimOf);
    const charge = sum(claims, (claim) => claim.charge);
    return { ...haggling, agreed: { charge, cover: sum(claims, (claim) => claim.cover) } };
  }

  /** Adds to `given` each extra that is asked for, if it fits under `ceiling` and in one checkout. */
  function agree(
    { basket, menu, haggling }: Assessment,
    given: Extras,
    ceiling: Position,
    isFinal: boolean,
  ): Agreement {
    // Most offers have no extras, and should not pay for them.
    if (given === NO_EXTRAS && !basket.asked && menu === EMPTY_MENU)
      return { extras: given, haggling };
    const { asked = {}, deliverable } = basket;
    const isDeliverable = (extras: Extras, chosen = ceiling.perks): boolean =>
      deliverable({ ...extras, perks: [...chosen, ...extras.perks] });
    const fits = (extras: Extras): boolean =>
      isDeliverable(extras) && hasRoom(withClaims(haggling, extras), ceiling, isFinal);

    let extras = given;
    const { reference } = asked;
    if (reference !== given.reference && isDeliverable({ ...extras, reference }))
      extras = { ...extras, reference };
    const credit = menu.credit.find(({ code }) => code === asked.paymentTerms);
    if (credit && !extras.credit && fits({ ...extras, credit })) extras = { ...extras, credit };
    for (const code of asked.perks ?? []) {
      const perk = menu.perks.find((each) => each.code === code);
      if (!perk || hasPerk([...ceiling.perks, ...extras.perks], code)) continue;
      const more = { ...extras, perks: [...extras.perks, { ...perk, isAsked: true as const }] };
      if (fits(more)) extras = more;
    }

    const unasked: GivenPerk[] = [...ceiling.perks];
    for (const perk of asked.perks ? [] : menu.perks) {
      if (!hasPerk(unasked, perk.code) && isDeliverable(extras, [...unasked, perk]))
        unasked.push(perk);
    }
    return { extras, haggling: { ...withClaims(haggling, extras), perks: unasked } };
  }

  /** As if the negotiation had opened on these terms, and this were its first bid. */
  function priceAfresh(assessment: Assessment, round: CounterRound): Quote {
    const { bids, number = bids.length, countersLeft } = round;
    const { extras, haggling } = agree(assessment, NO_EXTRAS, AT_LIST, countersLeft === 0);
    const bid = bids.at(-1);
    const opening = openingPosition(haggling);
    const position = answerBid(haggling, opening, {
      number,
      countersLeft,
      bid: bid ?? 0,
      earlier: [],
    });
    const reasons: ReasonCode[] = ["terms_changed"];
    if (bid !== undefined) reasons.unshift(bidReason(haggling, position, bid) ?? "counter_offer");
    if (position.perks.some(({ code }) => !hasPerk(round.standing.perks, code)))
      reasons.push("perk_added");
    return { ...quote(assessment, extras, position, reasons), isAfresh: true };
  }

  function priceFromStanding(assessment: Assessment, round: CounterRound): Quote {
    const { standing, bids, number = bids.length, countersLeft } = round;
    const before = positionOf(standing, assessment.haggling);
    const { extras, haggling } = agree(assessment, askedIn(standing), before, countersLeft === 0);
    const bid = bids.at(-1);
    const position =
      bid === undefined
        ? { ...before, agreed: false }
        : answerBid(haggling, before, { number, countersLeft, bid, earlier: bids.slice(0, -1) });
    return quote(assessment, extras, position, answerReasons(haggling, standing, position, bid));
  }

  /** What the buyer may ask for: all that the whole room has space for, and all that a review can give. */
  function optionsOf({ menu, haggling }: Assessment): Ask["options"] {
    if (menu === EMPTY_MENU) return undefined;
    const fits = (extras: Extras): boolean => hasRoom(withClaims(haggling, extras), AT_LIST, true);
    const perks = menu.perks
      .filter((perk) => fits({ perks: [perk] }))
      .map(({ code, description, maxValue, gift }) => ({ code, description, maxValue, gift }));
    const atOnce = menu.credit.filter((credit) => fits({ perks: [], credit }));
    const credit = [...new Set([...atOnce, ...menu.creditInReview].map(({ code }) => code))];
    return perks.length + credit.length > 0 ? { perks, credit } : undefined;
  }

  function quote(
    assessment: Assessment,
    extras: Extras,
    position: Position,
    reasons: readonly ReasonCode[],
  ): Quote {
    const { basket, lines, haggling, delivery } = assessment;
    const ask: Ask = {
      lines: haggling.lines.map(({ list }, index) => ({
        listUnitPrice: list,
        unitPrice: position.unitPrices[index] ?? list,
      })),
      ...extras,
      perks: [...position.perks, ...extras.perks],
      ...(delivery.dates && { delivery: delivery.dates }),
      reasons: [...reasons, ...delivery.reasons],
      options: optionsOf(assessment),
    };
    return {
      ask: withDeclined(ask, basket.asked),
      notes: lines.map(noteOf),
      creditToReview: creditToReview(assessment, ask)?.code,
    };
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
      const { extras, haggling } = agree(assessment, NO_EXTRAS, AT_LIST, false);
      const position = openingPosition(haggling);
      return quote(assessment, extras, position, openingReasons(assessment, position));
    },

    counter(basket, round, now) {
      const { standing, changes } = round;
      const today = assess(basket, now);
      const isRedated = changes?.items || changes?.delivery_window;
      const assessment = isRedated ? today : keepDelivery(today, standing);
      if (isRedated || changes?.perks || changes?.payment_terms) {
        const afresh = priceAfresh(assessment, round);
        // If every change is declined the terms stand, and so does their price.
        if (changes?.items || !hasSameTerms(afresh.ask, standing, basket)) return afresh;
      }
      return priceFromStanding(assessment, round);
    },

    review(basket, standing, total, now) {
      const assessment = keepDelivery(assess(basket, now), standing);
      const { unitPrices, perks } = positionOf(standing, assessment.haggling);
      const added = creditToReview(assessment, standing);
      const extras = { ...askedIn(standing), ...(added && { credit: added }) };

      // An approval may not raise the price, so it is refused if a floor has risen above the ask.
      const floors = assessment.lines.map(({ product, terms, limits }) =>
        Math.min(terms.list, Math.max(limits.hardFloor ?? 0, product.map ?? 0)),
      );
      const room = totalOf(assessment.haggling, unitPrices) - totalOf(assessment.haggling, floors);
      if (
        unitPrices.some((price, index) => price < (floors[index] ?? 0)) ||
        room < mostCostOfExtras(standing, store)
      )
        return undefined;
      const spans = assessment.lines.map((line, index) => {
        const { quantity, step, list } = line.terms;
        const price = unitPrices[index] ?? list;
        const high = added ? list : price;
        return { quantity, step, high, low: Math.min(price, lowestInReview(line)) };
      });
      const least =
        lowTotal(spans) + mostCostOfExtras({ ...standing, credit: extras.credit }, store);
      if (added && least > highTotal(spans)) return undefined;
      const lowest = Math.min(highTotal(spans), least);
      if (total < lowest) return { lowest };
      const { ask } = quote(
        assessment,
        extras,
        { unitPrices: spread(spans, total, lowest), perks },
        [],
      );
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
  return { unitPrices, perks: standing.perks.filter(({ isAsked }) => !isAsked) };
}

/** The rest of the standing ask: the extras that the buyer asked for and was given. */
function askedIn({ perks, credit, reference }: Ask): Extras {
  return { perks: perks.filter(({ isAsked }) => isAsked), credit, reference };
}

/** For the same goods. Perks count only once the buyer chooses them. */
function hasSameTerms(ask: Ask, standing: Ask, { asked }: Basket): boolean {
  const codes = standing.perks.map(({ code }) => code);
  return (
    ask.credit?.code === standing.credit?.code &&
    ask.delivery?.earliest === standing.delivery?.earliest &&
    ask.delivery?.latest === standing.delivery?.latest &&
    (!asked?.perks || arePerks(ask.perks, codes))
  );
}

/** Time to pay that is asked for, that the ask lacks, and that the merchant could add to it. */
function creditToReview({ basket, menu }: Assessment, ask: Ask): Credit | undefined {
  const credit = menu.creditInReview.find(({ code }) => code === basket.asked?.paymentTerms);
  return credit && !ask.credit && basket.deliverable({ ...ask, credit }) ? credit : undefined;
}

/** The dates hold until the buyer changes the basket or the window. */
function keepDelivery(assessment: Assessment, standing: Ask): Assessment {
  const reasons = deliveryReasons(standing);
  return { ...assessment, delivery: { dates: standing.delivery, reasons } };
}

function openingReasons({ lines }: Assessment, { unitPrices, perks }: Position): ReasonCode[] {
  const cut = lines.filter(({ terms }, index) => unitPrices[index] !== terms.list);
  const cause = cut.some(({ settings }) => settings.forVolume) ? "volume_price" : "agent_price";
  const price = cut.length > 0 ? cause : "list_price";
  return perks.length > 0 ? [price, "perk_added"] : [price];
}

function bidReason(
  haggling: HaggleBasket,
  position: BidAnswer,
  bid: Minor | undefined,
): ReasonCode | undefined {
  if (bid === undefined) return undefined;
  if (totalOf(haggling, position.unitPrices) <= bid) return "bid_met";
  return position.agreed ? "bid_rounded" : undefined;
}

function answerReasons(
  haggling: HaggleBasket,
  standing: Ask,
  position: BidAnswer,
  bid: Minor | undefined,
): ReasonCode[] {
  const met = bidReason(haggling, position, bid);
  if (met) return [met];
  const before = totalOf(
    haggling,
    standing.lines.map(({ unitPrice }) => unitPrice),
  );
  // With no bid, only a list price that has fallen lowers the total.
  const lowered = bid === undefined ? "terms_changed" : "counter_offer";
  const price = totalOf(haggling, position.unitPrices) < before ? lowered : "price_held";
  const isAdded = position.perks.some(({ code }) => !hasPerk(standing.perks, code));
  return isAdded ? [price, "perk_added"] : [price];
}
