// The answer to a merchant's first question, at the top of the overview.

import { scaleLinear } from "d3-scale";
import type { Child } from "hono/jsx";
import type { Obstacle } from "../../../../core/learning/impact.js";
import { errorText } from "../../../../lib/errors.js";
import { type ImpactView, impactSentence, type MeasuredImpact, showImpact } from "../../impact.js";
import type { MerchantServices } from "../../state.js";
import { Card, DataTable, type Element, GridLines, percent } from "../ui/components.js";
import { moneyIn } from "../ui/format.js";
import { valueIn } from "../ui/layout.js";
import type { Visit } from "../ui/site.js";

const DATE = new Intl.DateTimeFormat("en", { day: "numeric", month: "short", timeZone: "UTC" });
const TABLE_ROWS = 12;

const SEND_ORDERS = (
  <>
    Have your shop report every paid order, or send its export with{" "}
    <code>agent-offers orders FILE</code>.
  </>
);
const REMEDIES: Partial<Record<Obstacle, Child>> = {
  no_orders: SEND_ORDERS,
  only_offers: SEND_ORDERS,
  no_costs: "Add costs to your catalog, and set store.tax_rate if your prices include tax.",
};
const SYNCED_REMEDIES: typeof REMEDIES = {
  ...REMEDIES,
  no_orders: "Your shop reports its orders by itself, so this waits for the first one.",
  only_offers: "Your shop reports its orders by itself, so this waits for one without an offer.",
};

/** Undefined if it cannot be had. It may have to write, and the rest of a page must show without it. */
export async function readImpact(services: MerchantServices): Promise<ImpactView | undefined> {
  try {
    return valueIn(await showImpact(services, {}));
  } catch (error) {
    services.log("warn", "impact_failed", { cause: errorText(error) });
    return undefined;
  }
}

interface Props {
  readonly visit: Visit;
  readonly impact?: ImpactView;
  readonly stance: string;
  readonly isShopSynced: boolean;
}

export function ImpactCard({ visit, impact, stance, isShopSynced }: Props): Element {
  const remedies = isShopSynced ? SYNCED_REMEDIES : REMEDIES;
  const remedy = impact?.verdict === "not_measurable" && remedies[impact.obstacle];
  const isCharted = impact && impact.verdict !== "not_measurable" && impact.series.length > 1;
  return (
    <Card title="Do offers pay?">
      <p class={`verdict ${impact?.verdict ?? ""}`}>
        {impact
          ? impactSentence(impact, moneyIn(impact.currency))
          : "The answer could not be worked out just now. Health may say why."}
      </p>
      {remedy && (
        <p class="hint">
          {remedy} {stance === "adaptive" && "Until then the store haggles as balanced."}
        </p>
      )}
      {impact?.converted_from && (
        <p class="hint">
          Orders in {impact.converted_from.join(", ")} count in {impact.currency}, at your rate of
          the day.
        </p>
      )}
      {isCharted && <Chart series={impact.series} currency={impact.currency} />}
      <a href={visit.href("/learning")}>How this is measured, and what the store has learnt</a>
    </Card>
  );
}

function Chart({
  series,
  currency,
}: Pick<MeasuredImpact, "series"> & { currency: string }): Element {
  const money = moneyIn(currency);
  const times = series.map(({ day }) => Date.parse(day));
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  const bounds = series.flatMap(({ low, high }) => [Number(low), Number(high)]);
  const x = scaleLinear([first, last], [0, 100]);
  const y = scaleLinear([Math.min(0, ...bounds), Math.max(1, ...bounds)], [100, 0]).nice(4);
  const points = (key: "estimate" | "low" | "high"): string[] =>
    series.map((point) =>
      [x(Date.parse(point.day)), y(Number(point[key]))].map((at) => at.toFixed(2)).join(),
    );
  const step = Math.ceil(series.length / TABLE_ROWS);
  return (
    <>
      <ul class="legend below">
        <li class="redemptions">Extra profit so far, in {currency}</li>
        <li class="offers">Very likely within</li>
      </ul>
      <div class="chart">
        <svg
          role="img"
          aria-label="The extra profit up to each day, and its range. Some of the figures follow as a table."
        >
          <GridLines y={y} />
          {/* Points cannot be percentages, so this part is stretched instead. */}
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
            <polygon points={[...points("high"), ...points("low").reverse()].join(" ")} />
            <polyline points={points("estimate").join(" ")} />
          </svg>
          <line class="zero" x1="0" x2="100%" y1={percent(y(0))} y2={percent(y(0))} />
          <text x="0" y="100%" dy="18">
            {DATE.format(first)}
          </text>
          <text x="100%" y="100%" dy="18" text-anchor="end">
            {DATE.format(last)}
          </text>
        </svg>
      </div>
      <details>
        <summary>Show the extra profit as a table</summary>
        <DataTable
          label="Extra profit so far"
          rows={series.filter((_, index) => (series.length - 1 - index) % step === 0)}
          columns={[
            { heading: "Up to", cell: ({ day }) => DATE.format(Date.parse(day)) },
            { heading: "At least", figure: true, cell: ({ low }) => money(low) },
            { heading: "About", figure: true, cell: ({ estimate }) => money(estimate) },
            { heading: "At most", figure: true, cell: ({ high }) => money(high) },
          ]}
        />
      </details>
    </>
  );
}
