import type { Instant } from "../../../../lib/time.js";
import type { AgentView } from "../../agents.js";
import type { Waiting } from "../../reviews.js";
import type { Detail } from "../../views.js";
import { hostOf, moneyIn, score, share, words } from "../ui/format.js";
import { Card, type Element, Figures, goodsOf, Status, Time } from "../ui/parts.js";
import type { Visit } from "../ui/site.js";
import { BlockButton } from "./agents.js";
import { Decision } from "./reviews.js";
import { Timeline } from "./timeline.js";

export function NegotiationPage(props: {
  visit: Visit;
  detail: Detail;
  agent: AgentView;
  waiting?: Waiting;
  now: Instant;
}): Element {
  const { visit, detail, agent, waiting, now } = props;
  const money = moneyIn(detail.currency);
  const reputation = agent.reputation ?? detail.reputation;
  const facts = {
    Agent: <a href={visit.href("/negotiations", { q: detail.agent })}>{hostOf(detail.agent)}</a>,
    Reputation: reputation !== undefined && score(reputation),
    Buyer: [words(detail.buyer_type), detail.market].filter(Boolean).join(", "),
    "Good until": <Time at={detail.expires_at} />,
    Review: detail.review && words(detail.review.status),
    Checkout: detail.handoff && words(detail.handoff),
    Order: detail.order_id,
    "Offer id": <code>{detail.offer_id}</code>,
  };
  return (
    <>
      <div class="heading">
        <h1>{goodsOf(detail)}</h1>
        <Status of={detail} />
      </div>
      {waiting ? (
        <Card title="This bid is waiting for you">
          <Decision visit={visit} review={waiting} now={now} />
        </Card>
      ) : (
        <div class="tiles">
          <Figures
            items={[
              ["List total", money(detail.list_total), `tax ${detail.tax}`],
              ["Last bid", money(detail.last_bid)],
              [
                "Offer",
                money(detail.total),
                `${share(detail.discount, detail.list_total)} off list`,
              ],
              [
                "Margin",
                money(detail.margin),
                detail.margin
                  ? `${share(detail.margin, detail.net)} of net`
                  : "a cost or the tax rate is missing",
              ],
            ]}
          />
        </div>
      )}
      <Card
        title="Timeline"
        hint="Prices in the tables are for one unit. Agents never see your rules, limits or costs."
      >
        <Timeline steps={detail.timeline} currency={detail.currency} />
      </Card>
      <Card title="Details">
        <dl class="facts">
          {Object.entries(facts).map(
            ([name, value]) =>
              value && (
                <div>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ),
          )}
        </dl>
        <BlockButton visit={visit} agent={agent.agent} blocked={agent.blocked} />
      </Card>
    </>
  );
}
