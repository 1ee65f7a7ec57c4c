// Says why there is no offer to take, or why the best one may not be the best to be had.
import { shortName } from "../../lib/plain-text.js";
import { breaches } from "../mandate/compare.js";
import type { Mandate } from "../mandate/mandate.js";
import type { Negotiation } from "./negotiation.js";

const MAX_NAMED = 3;
const AGAIN = "Ask again for new offers.";

/** What can stand between a store and a deal: how to say it, and what to do if it can pass. */
const OBSTACLES = {
  review: ["a merchant is looking at the request", "Check again later for the answer."],
  old_mandate: ["the mandate has changed since the last request", AGAIN],
  other_goods: ["the offer is for other goods than the mandate's", AGAIN],
  expired: ["the offer has expired", AGAIN],
  withdrawn: ["the offer was withdrawn", AGAIN],
  rejected: ["the offer was rejected", AGAIN],
  no_answer: ["no answer came", "Try again later."],
  cut_short: ["the haggling was cut short", AGAIN],
  failed: ["no usable offer came", "The reason is given with each store."],
  list_prices: ["only list prices were given", "The goods can still be bought at those."],
  can_bid: ["the offer is above the walk-away", "Another bid can still be made."],
  too_dear: ["the last offer is above the walk-away"],
  wrong_terms: ["these goods are not to be had on the mandate's terms"],
} as const;
type Obstacle = keyof typeof OBSTACLES;

const NO_ANSWER = /^(unreachable|too_slow|rate_limited|busy|(identity_)?unavailable)$/;
const NOT_SOLD = /^(not_sold|unknown_item|item_unavailable)$/;
/** Behind these, a store may be cheaper than the one that is recommended. */
const DOUBTFUL: readonly Obstacle[] = [
  "review",
  "old_mandate",
  "expired",
  "no_answer",
  "cut_short",
];

export function noDeal(all: readonly Negotiation[], mandate?: Mandate): string {
  const groups = groupByObstacle(all, mandate);
  const obstacles = groups.map(([obstacle]) => obstacle);
  if (obstacles.every((obstacle) => obstacle === "wrong_terms")) {
    return "No deal is possible at any price: no store offers these goods on these terms.";
  }
  if (obstacles.every((obstacle) => obstacle === "too_dear")) {
    return "No deal is possible: every store's last offer is above the walk-away.";
  }
  const advice = new Set(obstacles.flatMap((obstacle) => OBSTACLES[obstacle][1] ?? []));
  const lead = advice.size > 0 ? "No deal so far" : "No deal is possible";
  return [`${lead}: ${groups.map(clause).join("; ")}.`, ...advice].join(" ");
}

export function doubts(all: readonly Negotiation[], best: string, mandate?: Mandate): string[] {
  const others = all.filter(({ store, status }) => store !== best && status !== "accepted");
  const groups = groupByObstacle(others, mandate).filter(([kind]) => DOUBTFUL.includes(kind));
  return groups.length > 0
    ? [`There may be a better offer: ${groups.map(clause).join("; ")}.`]
    : [];
}

function groupByObstacle(all: readonly Negotiation[], mandate?: Mandate): [Obstacle, string[]][] {
  const groups = new Map<Obstacle, string[]>();
  for (const negotiation of all) {
    const obstacle = obstacleOf(negotiation, mandate);
    groups.set(obstacle, [...(groups.get(obstacle) ?? []), shortName(negotiation.store)]);
  }
  return [...groups];
}

function obstacleOf(negotiation: Negotiation, mandate?: Mandate): Obstacle {
  const { status, failure, fault, offer } = negotiation;
  if (failure && NO_ANSWER.test(failure.code)) return "no_answer";
  if (!negotiation.wasAskedUnder(mandate)) return "old_mandate";
  if (failure) {
    if (NOT_SOLD.test(failure.code)) return "wrong_terms";
    if (failure.code === "offer_expired") return "expired";
    if (failure.code === "offer_withdrawn") return "withdrawn";
    return failure.code === "list_prices" ? "list_prices" : "failed";
  }
  if (negotiation.isUnderReview) return "review";
  if (status === "expired" || status === "rejected") return status;
  if (!negotiation.isLive) return "failed";
  const broken = breaches(negotiation.quote(), mandate).map(({ kind }) => kind);
  if (broken.includes("goods")) return "other_goods";
  if (broken.some((kind) => kind !== "price")) return "wrong_terms";
  if (!offer?.counters_left) return "too_dear";
  return fault ? "cut_short" : "can_bid";
}

function clause([obstacle, stores]: [Obstacle, string[]]): string {
  const where = stores.length > MAX_NAMED ? `${stores.length} stores` : stores.join(" and ");
  return `at ${where}, ${OBSTACLES[obstacle][0]}`;
}
