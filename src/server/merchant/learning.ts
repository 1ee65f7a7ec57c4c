// What the adaptive stance has learnt and is doing today, in figures and in plain words.

import type { LearningStatus } from "../../core/learning/learning.js";
import type { Belief } from "../../core/learning/model.js";
import type { StanceName } from "../../core/pricing/haggle.js";
import { type Draw, TACTICS, type TacticName } from "../../core/pricing/tactics.js";
import { type BasisPoints, WHOLE } from "../../protocol/money.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { OBSTACLES } from "./impact.js";
import type { MerchantServices } from "./state.js";

/** A chance this far from even is called likely, or unlikely. */
const LIKELY: BasisPoints = 8000;

interface TermsView {
  readonly tactic: TacticName;
  readonly description: string;
}

export interface DrawView extends TermsView, Pick<Draw, "why"> {}

export interface GroupView {
  readonly group: string;
  /** Each tactic in use, with its share of the group's products. */
  readonly today: readonly (TermsView & { readonly share: number })[];
  /**
   * The best tactic, the chance that discounts pay, and the share of agents' buyers who would pay
   * the list price.
   */
  readonly learnt?: {
    readonly summary: string;
    readonly best: TermsView;
    readonly chance_discounts_pay: number;
    readonly would_pay_list: number;
  };
}

/** What the store has learnt, and is doing today. Shares and chances are from 0 to 1. */
export interface LearningView extends Pick<LearningStatus, "mode" | "since" | "days" | "lines"> {
  /** What it lacks. `other_orders` are those that used no offer. */
  readonly waiting_for?: LearningStatus["waitingFor"];
  /** The mode as a sentence. */
  readonly summary: string;
  /** The share of products that is kept at list price today. */
  readonly control: number;
  /** The main groups of products. The group `""` is all the others. */
  readonly groups: readonly GroupView[];
}

const MANNERS: Record<StanceName, string> = {
  firm: "slowly",
  balanced: "in even steps",
  eager: "quickly",
  at_once: "in the first offer",
};

const LACKS = {
  orders: OBSTACLES.no_orders,
  costs: OBSTACLES.no_costs,
  other_orders: OBSTACLES.only_offers,
};

/**
 * @route GET /agent-offers/merchant/learning
 * Says what the adaptive stance has learnt, as a {@link LearningView}.
 */
export async function showLearning({
  learning,
  config,
  controls,
}: MerchantServices): Promise<Result<LearningView>> {
  const paused = (await controls.isPaused())
    ? "Offers are paused, so no product has a discount now. "
    : "";
  const status = await learning.status();
  const { mode, waitingFor, control, since, days, lines } = status;
  return ok({
    mode,
    waiting_for: waitingFor,
    summary: paused + summaryOf(status, config.policy.stance),
    control: control / WHOLE,
    since,
    days,
    lines,
    groups: status.groups.map(({ group, today, belief }) => ({
      group,
      today: today.map(({ tactic, share }) => ({ ...termsOf(tactic), share: share / WHOLE })),
      learnt: belief && {
        summary: lessonOf(belief),
        best: termsOf(belief.best),
        chance_discounts_pay: belief.chanceDiscountsPay / WHOLE,
        would_pay_list: belief.wouldPayList / WHOLE,
      },
    })),
  });
}

/**
 * @route POST /agent-offers/merchant/learning/freeze
 * Keeps today's mix of terms, and answers as `GET /learning`. It gets 422 unless the store is
 * learning.
 * @route POST /agent-offers/merchant/learning/unfreeze
 * Ends a freeze, and answers as `GET /learning`.
 */
export async function setFrozen(
  services: MerchantServices,
  isFrozen: boolean,
): Promise<Result<LearningView>> {
  const { mode } = await services.learning.status();
  if (isFrozen && (mode === "fixed" || mode === "waiting"))
    return refuse(
      "unsupported_feature",
      "The store is not learning, so there is nothing to freeze.",
    );
  await services.learning.setFrozen(isFrozen);
  services.log("info", isFrozen ? "learning_frozen" : "learning_unfrozen", {});
  return showLearning(services);
}

/**
 * @route POST /agent-offers/merchant/learning/reset
 * Forgets what was learnt, ends a freeze, and answers as `GET /learning`. Orders and the measured
 * profit stay.
 */
export async function resetLearning(services: MerchantServices): Promise<Result<LearningView>> {
  await services.learning.reset();
  services.log("info", "learning_reset", {});
  return showLearning(services);
}

export function drawView({ tactic, why }: Draw): DrawView {
  return { ...termsOf(tactic), why };
}

function termsOf(tactic: TacticName): TermsView {
  const { depth, stance } = TACTICS[tactic];
  const part = ["nothing", "a third", "two thirds", "all"][Math.round((3 * depth) / WHOLE)];
  const description =
    depth === 0
      ? "sell at list price"
      : `give ${stance === "at_once" ? "" : "up to "}${part} of the allowed discount, ${MANNERS[stance]}`;
  return { tactic, description };
}

function summaryOf({ mode, waitingFor, groups }: LearningStatus, stance: string): string {
  if (mode === "fixed")
    return `The store always haggles as ${stance}. With policy.stance set to adaptive, it would learn how much to give.`;
  if (mode === "frozen")
    return "Learning is frozen: the store keeps its present mix of terms, whatever the orders show.";
  if (mode === "learning")
    return "The store is learning: each day it favours the terms that have earned most, and tries others on some products.";
  if (waitingFor === undefined || waitingFor === "tomorrow")
    return "The store haggles as balanced today, and begins to learn at midnight UTC.";
  const waiting = `The store haggles as balanced and learns nothing yet, because ${LACKS[waitingFor]}.`;
  return groups[0]?.today.some(({ tactic }) => tactic === "list")
    ? `${waiting} For now it keeps some products at list price, to see whether any such orders come.`
    : waiting;
}

function lessonOf({ best, chanceDiscountsPay: chance, wouldPayList }: Belief): string {
  let verdict = "It is not yet clear whether discounts pay.";
  if (chance >= LIKELY) verdict = "So far, discounts look worth giving.";
  if (chance <= WHOLE - LIKELY) verdict = "So far, discounts do not look worth giving.";
  const tenths = Math.round((10 * wouldPayList) / WHOLE);
  const buyers = { 0: "Almost none", 10: "Nearly all" }[tenths] ?? `About ${tenths} in 10`;
  return (
    `${verdict} ${buyers} of the agents' buyers would pay list price anyway. ` +
    `The best guess is to ${termsOf(best).description}.`
  );
}
