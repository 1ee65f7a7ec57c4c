import type { Child } from "hono/jsx";
import type { Refusal, Result } from "../../../protocol/problems.js";
import { listBlocked, listReputations, showAgent, standingOf } from "../agents.js";
import { health } from "../health.js";
import { detailOf, findHistory, listNegotiations } from "../negotiations.js";
import { overview } from "../overview.js";
import { showPolicy, tryBasket } from "../policy.js";
import { listReviews, waitingOf } from "../reviews.js";
import type { MerchantServices } from "../state.js";
import { AgentsPage } from "./pages/agents.js";
import { HealthPage } from "./pages/health.js";
import { NegotiationPage } from "./pages/negotiation.js";
import { NegotiationsPage } from "./pages/negotiations.js";
import { OverviewPage } from "./pages/overview.js";
import { PolicyPage } from "./pages/policy.js";
import { ReviewsPage } from "./pages/reviews.js";
import { typedTrial } from "./typed.js";
import type { Section } from "./ui/layout.js";
import { goodsOf } from "./ui/parts.js";
import type { Fields, Visit } from "./ui/site.js";

export interface Content {
  readonly section: Section;
  readonly title?: string;
  /** Absent if the refusal leaves nothing to show. */
  readonly body?: Child;
  readonly refusal?: Refusal;
}

/** Reads what one page shows, through the merchant API's own functions. */
export type Screen = (
  services: MerchantServices,
  request: { visit: Visit; query: Fields; id: string },
) => Promise<Content>;

function refusalIn(result?: Result<unknown>): Refusal | undefined {
  return result?.ok ? undefined : result;
}

function valueIn<T>(result?: Result<T>): T | undefined {
  return result?.ok ? result.value : undefined;
}

export const overviewScreen: Screen = async (services, { visit, query }) => {
  const result = await overview(services, { month: query.month });
  const body = result.ok && (
    <OverviewPage visit={visit} overview={result.value} now={services.now()} />
  );
  return { section: "Overview", body, refusal: refusalIn(result) };
};

export const negotiationsScreen: Screen = async (services, { visit, query }) => {
  const list = await listNegotiations(services, query);
  const body = <NegotiationsPage visit={visit} query={query} list={valueIn(list)} />;
  return { section: "Negotiations", body, refusal: refusalIn(list) };
};

export const negotiationScreen: Screen = async (services, { visit, id }) => {
  const history = await findHistory(services, id);
  if (!history.ok) return { section: "Negotiations", refusal: history };
  const detail = detailOf(services, history.value);
  const [agent, waiting] = await Promise.all([
    standingOf(services, history.value.negotiation.agent),
    waitingOf(services, history.value),
  ]);
  const body = <NegotiationPage {...{ visit, detail, agent, waiting }} now={services.now()} />;
  return { section: "Negotiations", title: goodsOf(detail), body };
};

export const reviewsScreen: Screen = async (services, { visit, query: { cursor } }) => {
  const { config, now } = services;
  const list = await listReviews(services, { cursor });
  const isOn = config.policy.review !== undefined;
  const body = list.ok && (
    <ReviewsPage {...{ visit, isOn, cursor }} list={list.value} now={now()} />
  );
  return { section: "Reviews", body, refusal: refusalIn(list) };
};

export const policyScreen: Screen = async (services, { visit, query }) => {
  const policy = await showPolicy(services, { query: query.query, cursor: query.cursor });
  if (!policy.ok) return { section: "Policy", refusal: policy };
  const trial = query.basket
    ? await tryBasket(services, typedTrial(query, policy.value.currency))
    : undefined;
  const body = (
    <PolicyPage visit={visit} query={query} policy={policy.value} trial={valueIn(trial)} />
  );
  return { section: "Policy", body, refusal: refusalIn(trial) };
};

export const agentsScreen: Screen = async (services, { visit, query: { agent, cursor } }) => {
  const scores = await listReputations(services, { cursor });
  if (!scores.ok) return { section: "Agents", refusal: scores };
  const found = agent ? await showAgent(services, { agent }) : undefined;
  const body = (
    <AgentsPage
      {...{ visit, cursor }}
      scores={scores.value}
      list={await listBlocked(services)}
      typed={agent}
      found={valueIn(found)}
    />
  );
  return { section: "Agents", body, refusal: refusalIn(found) };
};

export const healthScreen: Screen = async (services, { visit }) => ({
  section: "Health",
  body: <HealthPage visit={visit} health={await health(services)} />,
});
