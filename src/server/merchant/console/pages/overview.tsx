import { scaleBand, scaleLinear } from "d3-scale";
import { DAY, dayOf, type Instant } from "../../../../lib/time.js";
import { addressFault, checklist, hasAny } from "../../checklist.js";
import { type Overview, overview } from "../../overview.js";
import { Card, DataTable, type Element, Figures, GridLines, percent } from "../ui/components.js";
import { count, hostOf, moneyIn, monthName, plural, score, share } from "../ui/format.js";
import { type Page, refusalIn } from "../ui/layout.js";
import type { Visit } from "../ui/site.js";
import { Checklist } from "./checklist.js";
import { ImpactCard, readImpact } from "./impact.js";

/** The chart's bars. Each is narrower than the one behind it, so none can hide another. */
const SERIES = [
  { key: "offers", name: "Offers", width: 1 },
  { key: "accepts", name: "Accepted", width: 0.68 },
  { key: "redemptions", name: "Redeemed", width: 0.36 },
] as const;

export const overviewPage: Page = async (services, { visit, query }) => {
  const result = await overview(services, { month: query.month, currency: query.currency });
  // A trial on the merchant's own computer ends in a paid order too.
  const isNew = Boolean(addressFault(services.config)) || !(await hasAny(services, "redeemed"));
  const body = result.ok && (
    <>
      {isNew && <Checklist visit={visit} steps={await checklist(services)} />}
      <ImpactCard
        visit={visit}
        impact={await readImpact(services)}
        stance={services.config.policy.stance}
        isShopSynced={services.isShopSynced}
      />
      <OverviewBody visit={visit} overview={result.value} now={services.now()} />
    </>
  );
  return { section: "Overview", body, refusal: refusalIn(result) };
};

interface Props {
  readonly visit: Visit;
  readonly overview: Overview;
}

function OverviewBody({ visit, overview, now }: Props & { now: Instant }): Element {
  const { month, totals, days, other_currencies: others } = overview;
  const currency = others.length > 0 ? overview.currency : undefined;
  const money = moneyIn(overview.currency);
  const monthAt = (daysOn: number): string =>
    dayOf(Date.parse(`${month}-01`) + daysOn * DAY).slice(0, 7);
  const active = days.filter((day) => day.offers + day.accepts + day.redemptions > 0);
  const hasMargin = Number(totals.margin_base) > 0;
  const atList = Number(totals.revenue) + Number(totals.discount);
  return (
    <>
      <div class="heading">
        <h1>{monthName(month) + (currency ? `, in ${currency}` : "")}</h1>
        <a href={visit.href("", { month: monthAt(-1), currency })}>← {monthName(monthAt(-1))}</a>
        {monthAt(31) <= visit.calendar.dayOf(now) && (
          <a href={visit.href("", { month: monthAt(31), currency })}>{monthName(monthAt(31))} →</a>
        )}
      </div>
      <div class="tiles">
        <Figures
          items={[
            [
              "Offers",
              count(totals.offers),
              `${count(totals.accepts)} accepted, ${count(totals.redemptions)} redeemed`,
            ],
            [
              "Revenue",
              money(totals.revenue),
              `from ${plural(totals.redemptions, "order")}, less refunds`,
            ],
            [
              "Discount given",
              money(totals.discount),
              atList > 0
                ? `${share(totals.discount, atList)} of list prices`
                : "against list prices",
            ],
            [
              "Margin kept",
              money(hasMargin ? totals.margin : undefined),
              hasMargin
                ? `${share(totals.margin, totals.margin_base)} of net revenue${Number(totals.margin_base) < Number(totals.revenue) ? " with known costs" : ""}`
                : "needs an order with known costs",
            ],
          ]}
        />
      </div>
      {others.length > 0 && <OtherCurrencies visit={visit} overview={overview} />}
      <Card title="Day by day">
        {active.length === 0 ? (
          <p class="empty">
            No offers in {monthName(month) + (currency ? ` in ${currency}` : "")}. They appear here
            when a signed agent asks for one. You can{" "}
            <a href={visit.href("/policy")}>try your policy</a> now, or{" "}
            <a href={visit.href("/health")}>see whether agents are being refused</a>.
          </p>
        ) : (
          <>
            <Chart days={days} />
            <details>
              <summary>Show as a table</summary>
              <DataTable
                label="Each day"
                rows={active}
                columns={[
                  {
                    heading: "Day",
                    cell: ({ day }) => (
                      <a href={visit.href("/negotiations", { from: day, to: day })}>{day}</a>
                    ),
                  },
                  { heading: "Offers", figure: true, cell: (day) => count(day.offers) },
                  { heading: "Accepted", figure: true, cell: (day) => count(day.accepts) },
                  { heading: "Redeemed", figure: true, cell: (day) => count(day.redemptions) },
                  { heading: "Revenue", figure: true, cell: (day) => money(day.revenue) },
                ]}
              />
            </details>
            {totals.redemptions > 0 && (
              <a href={visit.href("/export", { paid_in: month, currency: overview.currency })}>
                Export the deals behind this month's revenue
              </a>
            )}
          </>
        )}
      </Card>
      <Rankings visit={visit} overview={overview} />
    </>
  );
}

function OtherCurrencies({ visit, overview: { month, other_currencies } }: Props): Element {
  const amount = (heading: string, key: "revenue" | "discount") => ({
    heading,
    figure: true,
    cell: (row: Overview["other_currencies"][number]) => moneyIn(row.currency)(row[key]),
  });
  return (
    <Card title="Other currencies" hint="None of these is in the figures above or below.">
      <DataTable
        label="Other currencies"
        rows={other_currencies}
        columns={[
          {
            heading: "Currency",
            cell: ({ currency }) => <a href={visit.href("", { month, currency })}>{currency}</a>,
          },
          { heading: "Offers", figure: true, cell: (row) => count(row.offers) },
          { heading: "Redeemed", figure: true, cell: (row) => count(row.redemptions) },
          amount("Revenue", "revenue"),
          amount("Discount", "discount"),
        ]}
      />
    </Card>
  );
}

function Rankings({ visit, overview }: Props): Element {
  const { top_products, top_agents, lost_bids } = overview;
  const money = moneyIn(overview.currency);
  const link = (text: string, q: string, stage: string, by = "sku"): Element => (
    <a href={visit.href("/negotiations", { q, by, stage })}>{text}</a>
  );
  return (
    <>
      <div class="pair">
        <Card title="Top products">
          <DataTable
            label="Top products"
            rows={top_products}
            empty="Products are ranked once your checkout confirms an order."
            columns={[
              {
                heading: "Product",
                cell: ({ title, sku, discount }) => (
                  <>
                    {link(title, sku, "redeemed")}
                    <small>Discount {money(discount)}</small>
                  </>
                ),
              },
              { heading: "Units", figure: true, cell: (row) => count(row.units) },
              { heading: "Revenue", figure: true, cell: (row) => money(row.revenue) },
            ]}
          />
        </Card>
        <Card title="Top agents">
          <DataTable
            label="Top agents"
            rows={top_agents}
            empty="Agents are ranked by the revenue that they bring."
            columns={[
              {
                heading: "Agent",
                cell: ({ agent, reputation }) => (
                  <>
                    {link(hostOf(agent), agent, "redeemed", "agent")}
                    {reputation !== undefined && <small>Reputation {score(reputation)}</small>}
                  </>
                ),
              },
              { heading: "Orders", figure: true, cell: (row) => count(row.redemptions) },
              { heading: "Revenue", figure: true, cell: (row) => money(row.revenue) },
            ]}
          />
        </Card>
      </div>
      <Card
        title="Lost bids"
        hint="Agents who named a price and then left. Prices are averages for one unit."
      >
        <DataTable
          label="Lost bids"
          rows={lost_bids}
          empty="No bid was lost in this month."
          columns={[
            { heading: "Product", cell: ({ title, sku }) => link(title, sku, "lost") },
            { heading: "Bids", figure: true, cell: (row) => count(row.bids) },
            { heading: "Units", figure: true, cell: (row) => count(row.units) },
            { heading: "Last bid", figure: true, cell: (row) => money(row.average_bid) },
            { heading: "Last offer", figure: true, cell: (row) => money(row.average_ask) },
          ]}
        />
      </Card>
    </>
  );
}

/** Laid out in percentages, so that the bars stretch to any screen and the text does not. */
function Chart({ days }: Pick<Overview, "days">): Element {
  const most = Math.max(4, ...days.flatMap((day) => SERIES.map(({ key }) => day[key])));
  const x = scaleBand(
    days.map(({ day }) => day),
    [0, 100],
  ).padding(0.2);
  const y = scaleLinear([0, most], [100, 0]).nice(4);
  const middle = (day: string): number => (x(day) ?? 0) + x.bandwidth() / 2;
  return (
    <div>
      <ul class="legend">
        {SERIES.map(({ key, name }) => (
          <li class={key}>{name}</li>
        ))}
      </ul>
      <div class="chart">
        <svg
          role="img"
          aria-label="Offers, accepts and redemptions for each day. The same figures follow as a table."
        >
          <GridLines y={y} />
          {days.map((totals, index) => (
            <g>
              <title>{`${totals.day}: ${SERIES.map(({ key, name }) => `${name} ${count(totals[key])}`).join(", ")}`}</title>
              {SERIES.map(({ key, width }) => (
                <rect
                  class={key}
                  x={percent(middle(totals.day) - (x.bandwidth() * width) / 2)}
                  width={percent(x.bandwidth() * width)}
                  y={percent(y(totals[key]))}
                  height={percent(100 - y(totals[key]))}
                  rx="2"
                />
              ))}
              {index % 3 === 0 && (
                <text x={percent(middle(totals.day))} y="100%" dy="18" text-anchor="middle">
                  {index + 1}
                </text>
              )}
            </g>
          ))}
        </svg>
      </div>
    </div>
  );
}
