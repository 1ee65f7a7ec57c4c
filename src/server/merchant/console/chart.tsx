import { scaleBand, scaleLinear } from "d3-scale";
import type { Overview } from "../overview.js";
import { count } from "./ui/format.js";
import type { Element } from "./ui/parts.js";

/** Each is narrower than the one behind it, so none can hide another. */
const SERIES = [
  { key: "offers", name: "Offers", width: 1 },
  { key: "accepts", name: "Accepted", width: 0.68 },
  { key: "redemptions", name: "Redeemed", width: 0.36 },
] as const;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

function percent(value: number): string {
  return `${value.toFixed(2)}%`;
}

/** Laid out in percentages, so that the bars stretch to any screen and the text does not. */
export function Chart({ days }: Pick<Overview, "days">): Element {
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
          {y.ticks(4).map((tick) => (
            <g>
              <line x1="0" x2="100%" y1={percent(y(tick))} y2={percent(y(tick))} />
              <text x="-8" y={percent(y(tick))} dy="4" text-anchor="end">
                {COMPACT.format(tick)}
              </text>
            </g>
          ))}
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
