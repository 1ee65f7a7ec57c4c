// The list of negotiations, and the page of one.

import type { EventType } from "../../../../core/negotiation/lifecycle.js";
import { isLive } from "../../../../core/negotiation/live-offers.js";
import type { NegotiationStage } from "../../../../core/reporting/reports.js";
import type { Instant } from "../../../../lib/time.js";
import { readTypedAmount } from "../../../../protocol/typed-amounts.js";
import { type AgentView, standingOf } from "../../agents.js";
import type { DrawView } from "../../learning.js";
import {
  detailOf,
  findHistory,
  listNegotiations,
  type NegotiationList,
} from "../../negotiations.js";
import { type PendingReview, pendingReviewOf } from "../../reviews.js";
import type { SearchKind } from "../../search.js";
import {
  endOfCode,
  type NegotiationDetail,
  type NegotiationSummary,
  type OfferView,
  type TimelineStep,
} from "../../views.js";
import {
  Card,
  Choice,
  DataTable,
  type Element,
  Field,
  Figures,
  Goods,
  goodsOf,
  Pager,
  Status,
  Time,
  termsInWords,
} from "../ui/components.js";
import { hostOf, type MoneyFormat, moneyIn, score, share, UNKNOWN, words } from "../ui/format.js";
import { type Page, refusalIn, valueIn } from "../ui/layout.js";
import type { Fields, Visit } from "../ui/site.js";
import { AgentLink, BlockButton } from "./agents.js";
import { Decision } from "./reviews.js";
import { WithdrawOffer } from "./withdrawals.js";

const STAGES: Record<NegotiationStage | "", string> = {
  "": "All",
  bid: "With a bid",
  review: "Sent to review",
  accepted: "Accepted",
  redeemed: "Redeemed",
  rejected: "Rejected",
  lost: "Lost bids",
};

const KINDS: Record<SearchKind | "", string> = {
  "": "Everything",
  sku: "SKUs",
  title: "Product titles",
  order: "Orders",
  agent: "Agents",
};

const TAKEN_AS: Record<SearchKind, string> = {
  sku: "a whole SKU",
  title: "words of a product's title",
  order: "an order",
  agent: "an agent",
};

const EXPORTS = { csv: "CSV of the deals", steps: "CSV of every step", jsonl: "JSON Lines" };

/** A row of the list has room for this many SKUs. */
const SKUS_SHOWN = 3;

const REASONS: Record<DrawView["why"], string> = {
  control: "It was in that day's control group, which shows what list prices earn.",
  best: "These terms were the likeliest to earn most.",
  trial: "The store was trying whether these terms earn more.",
  waiting: "The store had nothing to learn from yet, so it haggled as balanced.",
};

export const negotiationsPage: Page = async (services, { visit, query: given }) => {
  // An export that is refused shows this page, with its own parameters in the address.
  const { format, paid_in, currency, ...query } = given;
  const list = await listNegotiations(services, query);
  const body = <NegotiationsBody visit={visit} query={query} list={valueIn(list)} />;
  return { section: "Negotiations", body, refusal: refusalIn(list) };
};

export const negotiationPage: Page = async (services, { visit, id, typed }) => {
  const history = await findHistory(services, id);
  if (!history.ok) return { section: "Negotiations", refusal: history };
  const detail = detailOf(services, history.value);
  const named = readTypedAmount(typed?.total ?? "", detail.currency);
  const [agent, waiting] = await Promise.all([
    standingOf(services, history.value.negotiation.agent),
    pendingReviewOf(services, history.value, "amount" in named ? named.amount : undefined),
  ]);
  const now = services.now();
  const live = isLive(history.value.negotiation, now);
  const body = (
    <NegotiationBody {...{ visit, detail, agent, waiting, live, now }} typed={typed?.total} />
  );
  return { section: "Negotiations", title: goodsOf(detail), body };
};

function NegotiationsBody(props: { visit: Visit; query: Fields; list?: NegotiationList }): Element {
  const { visit, list } = props;
  const { cursor, limit, ...filter } = props.query;
  const here = (after?: string): string =>
    visit.href("/negotiations", { ...filter, limit, cursor: after });
  const empty =
    Object.keys(props.query).length > 0 ? (
      <>
        Nothing matches. <a href={visit.href("/negotiations")}>Show all negotiations</a>.
      </>
    ) : (
      "No negotiations yet. One begins when a signed agent asks for an offer. Requests that get list prices are not stored."
    );
  return (
    <>
      <div class="heading">
        <h1>Negotiations</h1>
        <a href={visit.href("/withdrawals")}>Withdraw offers…</a>
      </div>
      <div class="card">
        <form action={visit.href("/negotiations")} class="fields">
          <Field
            wide
            label="Search"
            type="search"
            name="q"
            value={filter.q}
            placeholder="Title, SKU, order, agent or code"
          />
          <Choice label="Look in" name="by" value={filter.by} options={KINDS} />
          <Field label="From" type="date" name="from" value={filter.from} />
          <Field label="To" type="date" name="to" value={filter.to} />
          <Choice label="Show" name="stage" value={filter.stage} options={STAGES} />
          <button type="submit">Search</button>
        </form>
        {list?.matched_by && (
          <p class="hint" role="status">
            “{filter.q}” is taken as{" "}
            {list.matched_by.map((kind) => TAKEN_AS[kind]).join(" and as ")}.
          </p>
        )}
        {list && (
          <DataTable
            label="Negotiations"
            rows={list.negotiations}
            empty={empty}
            columns={[
              {
                heading: "Goods",
                cell: (row) => (
                  <>
                    <a href={visit.href(`/negotiations/${row.id}`)}>{goodsOf(row)}</a>
                    <small>{namesOf(row)}</small>
                  </>
                ),
              },
              { heading: "Agent", long: true, cell: (row) => hostOf(row.agent) },
              { heading: "Status", cell: (row) => <Status of={row} /> },
              { heading: "Began", long: true, cell: (row) => <Time at={row.created_at} /> },
              {
                heading: "List",
                figure: true,
                cell: (row) => moneyIn(row.currency)(row.list_total),
              },
              {
                heading: "Last bid",
                figure: true,
                cell: (row) => moneyIn(row.currency)(row.last_bid),
              },
              { heading: "Offer", figure: true, cell: (row) => moneyIn(row.currency)(row.total) },
              { heading: "Paid", figure: true, cell: (row) => moneyIn(row.currency)(row.paid) },
            ]}
          />
        )}
        <Pager first={cursor && here()} next={list?.next_cursor && here(list.next_cursor)} />
        {Boolean(list?.negotiations.length) && (
          <p class="links">
            Export all of these:
            {Object.entries(EXPORTS).map(([format, name]) => (
              <a href={visit.href("/export", { ...filter, format })}>{name}</a>
            ))}
          </p>
        )}
      </div>
    </>
  );
}

function namesOf({ lines, order_id, released_orders = [] }: NegotiationSummary): string {
  const skus = lines.slice(0, SKUS_SHOWN).map(({ sku }) => sku);
  return [
    [...skus, ...(lines.length > SKUS_SHOWN ? ["…"] : [])].join(", "),
    ...(order_id ? [`order ${order_id}`] : []),
    ...released_orders.slice(-1).map((order) => `released by order ${order}`),
  ].join(" · ");
}

function NegotiationBody(props: {
  visit: Visit;
  detail: NegotiationDetail;
  agent: AgentView;
  waiting?: PendingReview;
  typed?: string;
  live: boolean;
  now: Instant;
}): Element {
  const { visit, detail, agent, waiting, live, now } = props;
  const money = moneyIn(detail.currency);
  const reputation = agent.reputation ?? detail.reputation;
  const facts = {
    Agent: (
      <>
        <AgentLink visit={visit} agent={detail.agent} />{" "}
        {agent.blocked && <span class="badge bad">Blocked</span>}
      </>
    ),
    Reputation: reputation !== undefined && score(reputation),
    Buyer: [words(detail.buyer_type), detail.market].filter(Boolean).join(", "),
    "Good until": <Time at={detail.withdrawn_at ?? detail.expires_at} />,
    Review: detail.review && words(detail.review.status),
    Checkout: detail.handoff && words(detail.handoff),
    Code: detail.code && <code>{endOfCode(detail.code)}</code>,
    Order: detail.order_id,
    "Released by": detail.released_orders?.join(", "),
    Paid: detail.paid_at && <Time at={detail.paid_at} />,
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
          <Decision visit={visit} review={waiting} typed={props.typed} now={now} />
        </Card>
      ) : (
        <div class="tiles">
          <Figures
            items={[
              ["List total", money(detail.list_total), `tax ${detail.tax}`],
              ["Last bid", money(detail.last_bid)],
              priceTile(detail, money),
              [
                "Margin",
                money(detail.margin),
                detail.margin
                  ? Number(detail.net) > 0
                    ? `${share(detail.margin, detail.net)} of net`
                    : undefined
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
        <div class="fields">
          {live && <WithdrawOffer visit={visit} id={detail.id} />}
          <BlockButton visit={visit} agent={agent.agent} blocked={agent.blocked} />
        </div>
      </Card>
    </>
  );
}

function priceTile(
  { total, paid = total, refunded, discount, list_total }: NegotiationDetail,
  money: MoneyFormat,
): [string, string, string] {
  if (Number(refunded) > 0) return ["Paid", money(paid), `after refunds of ${money(refunded)}`];
  if (paid !== total) return ["Paid", money(paid), `on an offer of ${money(total)}`];
  return ["Offer", money(total), `${share(discount, list_total)} off list`];
}

export function Timeline({
  steps,
  currency,
}: {
  steps: readonly TimelineStep[];
  currency: string;
}): Element {
  const money = moneyIn(currency);
  return (
    <ol class="timeline">
      {steps.map((step) => (
        <li>
          <div class="heading">
            <h3>{headline(step, money)}</h3>
            <Time at={step.at} seconds />
          </div>
          {step.detail && step.type !== "expired" && <blockquote>{step.detail}</blockquote>}
          {step.type === "offered" && step.offer && <Terms offer={step.offer} />}
          {step.offer && <Prices offer={step.offer} money={money} />}
        </li>
      ))}
    </ol>
  );
}

function headline(
  { type, offer, detail = "", order_id: order, paid, refunded }: TimelineStep,
  money: MoneyFormat,
): string {
  const total = money(offer?.total);
  const headlines: Record<EventType, string> = {
    offered: `The store offered ${total}`,
    countered: `The agent bid ${money(offer?.bid)}, and the store ${offer && answerTo(offer)} ${total}`,
    review_approved: `You approved ${total}`,
    review_declined: "You declined the bid",
    accepting: "The agent began to accept",
    accept_failed: "The checkout could not be made",
    accepted: "The agent accepted",
    rejected: "The agent rejected the offer",
    expired: `The offer was ended ${detail}`,
    withdrawn: "You withdrew the offer",
    held: `Order ${order} began to check out`,
    released: detail
      ? `The order's hold was ended ${detail}`
      : `Order ${order} let go of the offer`,
    redeemed: order ? `Order ${order} was paid` : "The order was paid",
    order_reported: refunded
      ? `Order ${order} came to ${money(paid)}, after refunds of ${money(refunded)}`
      : `Order ${order} ${paid ? `came to ${money(paid)}` : "changed its cart"}`,
  };
  return headlines[type];
}

function answerTo({ reasons }: OfferView): string {
  if (reasons.includes("bid_met")) return "met it at";
  return reasons.includes("price_held") ? "held at" : "offered";
}

/** A negotiation keeps the terms of the day on which it began, so they are shown once. */
function Terms({ offer }: { offer: OfferView }): Element {
  const titles = new Map<string, string[]>();
  for (const { terms, title } of offer.lines) {
    const text = terms ? `${terms.description}. ${REASONS[terms.why]}` : "as set in your policy.";
    titles.set(text, [...(titles.get(text) ?? []), title]);
  }
  return (
    <>
      {[...titles].map(([text, goods]) => (
        <p class="hint">
          Terms{titles.size > 1 && ` for ${goods.join(", ")}`}: {text}
        </p>
      ))}
    </>
  );
}

function Prices({ offer, money }: { offer: OfferView; money: MoneyFormat }): Element {
  const remarks = [
    ...(offer.margin ? [`Margin ${money(offer.margin)} (${share(offer.margin, offer.net)}).`] : []),
    ...(offer.policy_version ? [`Policy version ${offer.policy_version}.`] : []),
    ...termsInWords(offer),
  ];
  return (
    <>
      {remarks.length > 0 && <p class="hint">{remarks.join(" ")}</p>}
      <DataTable
        label={`Unit prices behind ${money(offer.total)}`}
        rows={offer.lines}
        columns={[
          { heading: "Product", cell: (line) => <Goods line={line} /> },
          {
            heading: "Rule",
            long: true,
            cell: (line) => line.rule ?? (line.limit ? "General policy" : UNKNOWN),
          },
          { heading: "List", figure: true, cell: (line) => money(line.list_unit_price) },
          {
            heading: "Price",
            figure: true,
            cell: (line) => <strong>{money(line.unit_price)}</strong>,
          },
          { heading: "Lowest offer", figure: true, cell: (line) => money(line.lowest_offer) },
          { heading: "Limit", figure: true, cell: (line) => money(line.limit) },
          { heading: "Floor", figure: true, cell: (line) => money(line.hard_floor) },
          { heading: "Cost", figure: true, cell: (line) => money(line.cost) },
        ]}
      />
    </>
  );
}
