// Judges offers against the mandate, and against each other.
import { canonicalJson } from "../../lib/json.js";
import { DAY, type Instant } from "../../lib/time.js";
import { PAY_AT_CHECKOUT } from "../../protocol/constants.js";
import { type Minor, moneyText, sum } from "../../protocol/money.js";
import type { Offer } from "../../protocol/responses.js";
import { amountOf } from "../client/verify.js";
import { estimate, freeShipping, includesTax, perkValue } from "./bidding.js";
import { dayInWords, limitsOf, type Mandate, type MandateItem } from "./mandate.js";

/** A store's offer. */
export interface Quote {
  readonly store: string;
  readonly offer: Offer;
  /** The mandate's items, if the offer is for exactly those. */
  readonly goods?: readonly MandateItem[];
  /** Names the request for an offer that led to it. */
  readonly request?: string;
}

interface Breach {
  readonly kind: "goods" | "currency" | "delivery" | "payment" | "price";
  readonly message: string;
}

interface RankedStore {
  readonly store: string;
  /** Why it is not the best. Absent for the best. */
  readonly lostBecause?: string;
}

export function totalOf(offer: Offer): Minor {
  return amountOf(offer.total, offer.currency);
}

export function estimateOf(offer: Offer, mandate?: Mandate): Minor {
  const total = totalOf(offer);
  return mandate?.currency === offer.currency ? estimate(total, offer, limitsOf(mandate)) : total;
}

/** How a deal at `total` on this offer's terms would break the mandate. */
export function breaches(quote: Quote, mandate?: Mandate, total = totalOf(quote.offer)): Breach[] {
  if (!mandate) return [];
  const { offer, goods } = quote;
  const found: Breach[] = [];
  if (canonicalJson(goods) !== canonicalJson(mandate.items)) {
    found.push({ kind: "goods", message: "It is not for the mandate's goods." });
  }
  const latest = offer.terms.delivery?.latest;
  if (mandate.deliver_by && !(latest && latest <= mandate.deliver_by)) {
    const deadline = dayInWords(mandate.deliver_by);
    const message = latest
      ? `It delivers on ${dayInWords(latest)}, after the deadline of ${deadline}.`
      : `It promises no delivery date, and the deadline is ${deadline}.`;
    found.push({ kind: "delivery", message });
  }
  const wanted = mandate.payment_terms;
  if (wanted && !givesTimeToPay(offer.terms.payment_terms ?? PAY_AT_CHECKOUT, wanted)) {
    found.push({ kind: "payment", message: `It does not give the payment terms ${wanted}.` });
  }
  if (offer.currency !== mandate.currency) {
    const message = `It is in ${offer.currency}, and cannot be compared with ${mandate.currency}.`;
    return [...found, { kind: "currency", message }];
  }
  const limits = limitsOf(mandate);
  const expected = estimate(total, offer, limits);
  if (expected > limits.walkAway) {
    const excess = moneyText(expected - limits.walkAway, offer.currency);
    const basis = expected > total ? "With the allowance it" : "It";
    found.push({ kind: "price", message: `${basis} is ${excess} above the walk-away.` });
  }
  return found;
}

/** Longer to pay than was asked is no breach. */
export function givesTimeToPay(given: string, wanted: string): boolean {
  const days = (code: string): number =>
    Number(code === PAY_AT_CHECKOUT ? 0 : /^net_(\d+)$/.exec(code)?.[1]);
  return given === wanted || days(given) >= days(wanted);
}

/** Where the mandate names its perks, each of those counts alike, and no other counts. */
function worthOfPerks({ terms: { perks = [] }, currency }: Offer, mandate?: Mandate): number {
  const wanted = mandate?.perks;
  if (wanted) return wanted.filter((code) => perks.some((perk) => perk.code === code)).length;
  return sum(perks, (perk) => perkValue(perk, currency) ?? 1);
}

/** Orders offers in one currency that keep the mandate, best first. */
export function rank(
  quotes: readonly Quote[],
  mandate: Mandate | undefined,
  now: Instant,
): RankedStore[] {
  const weights = mandate?.weights ?? { price: 1, delivery: 0, perks: 0 };
  const facts = quotes.map(({ store, offer }) => ({
    store,
    currency: offer.currency,
    list: Number(offer.list_total),
    price: estimateOf(offer, mandate),
    wait: daysUntil(offer.terms.delivery?.latest, now),
    perks: worthOfPerks(offer, mandate),
  }));
  const cheapest = Math.min(...facts.map(({ price }) => price));
  const soonest = Math.min(...facts.map(({ wait }) => wait));
  const richest = Math.max(1, ...facts.map(({ perks }) => perks));
  // Each measure is a ratio to the best offer's, so that a small difference has a small effect.
  const score = ({ price, wait, perks }: (typeof facts)[number]): number =>
    weights.price * ((cheapest + 1) / (price + 1)) +
    weights.delivery * (wait === Infinity ? 0 : (soonest + 1) / (wait + 1)) +
    weights.perks * (perks / richest);

  const [best, ...rest] = facts.sort(
    (a, b) =>
      score(b) - score(a) ||
      a.price - b.price ||
      a.wait - b.wait ||
      b.perks - a.perks ||
      a.list - b.list,
  );
  if (!best) return [];
  const why = ({ price, wait, perks, currency }: typeof best): string => {
    if (price > best.price) {
      return `It costs ${moneyText(price - best.price, currency)} more than the best.`;
    }
    if (wait > best.wait) return "It delivers later than the best.";
    return perks < best.perks ? "Its perks are worth less than the best's." : "It only ties.";
  };
  return [{ store: best.store }, ...rest.map((f) => ({ store: f.store, lostBecause: why(f) }))];
}

/** Why these offers cannot be ranked, if so. Offers that keep a mandate always can be. */
export function whyUnranked(quotes: readonly Quote[]): string | undefined {
  if (differ(quotes, ({ currency }) => currency)) {
    return "These totals cannot be compared: the currencies differ.";
  }
  return differ(quotes, ({ lines }) => sum(lines, ({ quantity }) => quantity))
    ? "These totals cannot be compared: the quantities differ."
    : undefined;
}

/** Warnings that these totals may not be like for like. */
export function caveats(quotes: readonly Quote[], mandate?: Mandate): string[] {
  const unlike = whyUnranked(quotes);
  if (unlike) return [unlike];
  // Only a GTIN or an MPN means one product in every store.
  const identified = mandate?.items.every(({ gtin, mpn }) => gtin ?? mpn);
  return [
    !identified &&
      differ(quotes, ({ lines }) => canonicalJson(lines.map(({ title }) => title).sort())) &&
      "These totals may be for different goods: the stores name them differently. Give each item's GTIN or MPN in the mandate.",
    mandate?.allowance.tax === undefined &&
      differ(quotes, includesTax) &&
      "These totals cannot be compared as they stand: some include tax and some do not. Give a tax rate in the mandate's allowance.",
    mandate?.allowance.shipping === undefined &&
      differ(quotes, (offer) => freeShipping(offer) !== undefined) &&
      "These totals cannot be compared as they stand: only some ship free. Give shipping in the mandate's allowance.",
    mandate?.reference !== undefined &&
      quotes.some(({ offer }) => offer.terms.reference !== mandate.reference) &&
      "Not every store will put your reference on the order. See each offer's terms.",
  ].filter((caveat) => caveat !== false);
}

function differ(quotes: readonly Quote[], aspect: (offer: Offer) => unknown): boolean {
  return new Set(quotes.map(({ offer }) => aspect(offer))).size > 1;
}

function daysUntil(day: string | undefined, now: Instant): number {
  return day === undefined ? Infinity : Math.max(0, Math.ceil((Date.parse(day) - now) / DAY));
}
