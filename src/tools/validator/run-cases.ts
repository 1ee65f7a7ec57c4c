import { SECOND } from "../../lib/time.js";
import type { Discovery, ListedProduct } from "../../protocol/discovery.js";
import { formatMoney } from "../../protocol/money.js";
import { Unchecked } from "./exchange.js";
import type { Facts } from "./invariants.js";
import { textOf } from "./json.js";
import type { Options } from "./options.js";
import { type Fault, Lapsed, Play } from "./play.js";
import type { Case, DoorName, Need } from "./suite.js";
import type { Survey } from "./survey.js";
import { resolve } from "./values.js";
import type { Visit } from "./visit.js";

const MAX_TRIES = 3;
/** The wait may exceed an offer's life by this, for the margin between the two clocks. */
const WAIT_SLACK_MS = 10 * SECOND;

export interface Outcome {
  readonly case: Case;
  readonly door: DoorName;
  readonly sku?: string;
  held: ReadonlySet<string>;
  faults: readonly Fault[];
  /** What the case lacked, if it did not finish. */
  needs?: string[];
}

export interface Stage {
  readonly visit: Visit;
  readonly store: Discovery;
  readonly survey: Survey;
  readonly facts: Facts;
  readonly options: Options;
}

/** Cases that wait for expiry begin together after the others, so that all share one wait. */
export async function runCases(stage: Stage): Promise<Outcome[]> {
  const { visit, survey, options } = stage;
  const runs = options.suite.cases.flatMap((each) =>
    each.doors.flatMap((door) => {
      const products =
        each.each_product && survey.products[0] ? survey.products : [survey.products[0]];
      return products.map((product) => {
        const sku = each.each_product ? product?.sku : undefined;
        const outcome: Outcome = { case: each, door, sku, held: new Set(), faults: [] };
        return { outcome, product };
      });
    }),
  );

  for (const { outcome, product } of runs.filter((run) => !run.outcome.case.wait_until)) {
    await begin(stage, outcome, product);
    await visit.close();
  }

  const waiting: { outcome: Outcome; play: Play; until: number }[] = [];
  for (const { outcome, product } of runs.filter((run) => run.outcome.case.wait_until)) {
    const play = await begin(stage, outcome, product);
    if (!play) continue;
    await attempt(outcome, async () => {
      const until = Date.parse(textOf(resolve(outcome.case.wait_until, play.scope)));
      if (!(visit.clock.timeUntil(until) <= (options.wait ?? 0) + WAIT_SLACK_MS))
        throw new Unchecked("a longer --wait");
      waiting.push({ outcome, play, until });
    });
  }

  for (const { outcome, play, until } of waiting.sort((a, b) => a.until - b.until)) {
    const pause = visit.clock.timeUntil(until);
    if (pause > 0 && !visit.stopped) await options.sleep(pause);
    await attempt(outcome, () => play.run(outcome.case.afterwards, until));
  }
  return runs.map(({ outcome }) => outcome);
}

/** Runs a case's steps, again if its offer lapsed meanwhile. Returns the play if all went well. */
async function begin(
  { visit, store, survey, facts, options }: Stage,
  outcome: Outcome,
  product: ListedProduct | undefined,
): Promise<Play | undefined> {
  const needs: Need[] = [
    ...outcome.case.needs,
    ...(outcome.door === "mcp" ? ["mcp" as const] : []),
  ];
  const lacks = [...new Set(needs.flatMap((need) => survey.lacks[need] ?? []))];
  const { currency, secrets } = facts;
  const floor = secrets.get(product?.sku ?? "")?.floor;
  if (lacks.length === 0 && needs.includes("floors") && floor === undefined)
    lacks.push(`the floor of ${product?.sku} (--floors)`);
  if (lacks.length > 0) {
    outcome.needs = lacks;
    return undefined;
  }
  const names = {
    store,
    product: { ...product, floor: floor === undefined ? undefined : formatMoney(floor, currency) },
    second: survey.products[1],
    unit: formatMoney(1, currency),
    foreign_currency: ["CHF", "NZD", "MNT", "BWP"].find((code) => !store.currencies.includes(code)),
  };
  for (let tries = 1; ; tries++) {
    const scope = { currency, names: { ...names }, ids: new Map() };
    const play = new Play(visit, facts, outcome.door, scope, options.outage);
    Object.assign(outcome, { held: play.held, faults: play.faults, needs: undefined });
    const result = await attempt(outcome, () => play.run(outcome.case.steps));
    if (result instanceof Lapsed && tries < MAX_TRIES && play.faults.length === 0) continue;
    return result === true ? play : undefined;
  }
}

async function attempt<T>(outcome: Outcome, task: () => Promise<T>): Promise<T | Unchecked> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof Unchecked)) throw error;
    outcome.needs = [error.message];
    return error;
  }
}
