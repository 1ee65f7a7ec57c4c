import type { ScaleLinear } from "d3-scale";
import { type Child, createContext, type PropsWithChildren, useContext } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { daysToPay } from "../../../../config/policy.js";
import { toTheMinute } from "../../../../lib/time.js";
import { calendarIn } from "../../../../lib/time-zone.js";
import type { Line } from "../../../../protocol/responses.js";
import type { NegotiationSummary } from "../../views.js";
import { count, words } from "./format.js";
import type { Fields, Visit } from "./site.js";

export type Element = JSX.Element;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

interface Column<Row> {
  readonly heading: string;
  readonly cell: (row: Row) => Child;
  readonly figure?: boolean;
  /** Needs more room on a narrow screen. */
  readonly long?: boolean;
}

/** On a narrow screen each row becomes a block, and `data-label` stands in for the headings. */
export function DataTable<Row>(props: {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  empty?: Child;
}): Element {
  const { label, columns, rows, empty } = props;
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <table aria-label={label} class={stacking(columns.length)}>
      <thead>
        <tr>
          {columns.map(({ heading, figure }) => (
            <th scope="col" class={figure ? "figure" : undefined}>
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {columns.map(({ heading, cell, figure, long }) => (
              <td data-label={heading} class={figure ? "figure" : long ? "long" : undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function stacking(columns: number): string | undefined {
  if (columns > 6) return "stacks-early";
  return columns > 2 ? "stacks" : undefined;
}

export function Card({
  title,
  hint,
  children,
}: PropsWithChildren<{ title: Child; hint?: Child }>): Element {
  return (
    <section class="card">
      <h2>{title}</h2>
      {hint && <p class="hint">{hint}</p>}
      {children}
    </section>
  );
}

export function Figures({
  items,
}: {
  items: readonly (readonly [name: string, value: Child, note?: Child])[];
}): Element {
  return (
    <dl class="figures">
      {items.map(([name, value, note]) => (
        <div>
          <dt>{name}</dt>
          <dd>
            {value}
            {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** A chart's horizontal lines and their values. `y` gives percentages of its height. */
export function GridLines({ y }: { y: ScaleLinear<number, number> }): Element {
  return (
    <>
      {y.ticks(4).map((tick) => (
        <g>
          <line x1="0" x2="100%" y1={percent(y(tick))} y2={percent(y(tick))} />
          <text x="-8" y={percent(y(tick))} dy="4" text-anchor="end">
            {COMPACT.format(tick)}
          </text>
        </g>
      ))}
    </>
  );
}

export function percent(value: number): string {
  return `${value.toFixed(2)}%`;
}

/** A form that changes something. */
export function ActionForm(
  props: PropsWithChildren<{ visit: Visit; path: string; fields?: Fields }>,
): Element {
  const { visit, path, fields, children } = props;
  return (
    <form method="post" action={visit.href(path)} class="fields">
      {Object.entries({ ...fields, csrf: visit.csrf, once: visit.once }).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      {children}
    </form>
  );
}

/** The names of the inputs that the page's error is about. */
export const WrongFields = createContext<readonly string[]>([]);

export function Field({
  label,
  wide,
  ...input
}: { label: string; wide?: boolean } & JSX.IntrinsicElements["input"]): Element {
  const isWrong = useContext(WrongFields).includes(input.name ?? "");
  const fault = isWrong && { "aria-invalid": "true", "aria-describedby": "error" };
  return (
    <label class={wide ? "wide" : undefined}>
      {label}
      <input autocomplete="off" {...fault} {...input} />
    </label>
  );
}

export function Choice(props: {
  label: string;
  name: string;
  value?: string;
  options: Fields;
}): Element {
  return (
    <label>
      {props.label}
      <select name={props.name}>
        {Object.entries(props.options).map(([value, text]) => (
          <option value={value} selected={value === props.value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

/** `Document` provides it to every `Time` on the page. */
export const ShopCalendar = createContext(calendarIn("UTC"));

/** Shows one of the API's timestamps on the shop's clock. */
export function Time({ at, seconds }: { at: string; seconds?: boolean }): Element {
  const local = useContext(ShopCalendar).localTime(Date.parse(at));
  return <time datetime={at}>{seconds ? local.replace("T", " ") : toTheMinute(local)}</time>;
}

export function Status({ of }: { of: NegotiationSummary }): Element {
  const { status, review, withdrawn_at } = of;
  if (status === "expired" && withdrawn_at) return <span class="badge expired">Withdrawn</span>;
  if (review?.status === "pending") return <span class="badge in_review">In review</span>;
  const outcome = review && (review.status === "unanswered" ? "not_decided" : review.status);
  // While the offer stands, the decision is all that has happened.
  const shown = status === "open" && outcome ? outcome : status;
  return (
    <>
      <span class={`badge ${shown}`}>{words(shown)}</span>
      {outcome && outcome !== shown && <small>Review {words(outcome).toLowerCase()}</small>}
    </>
  );
}

export function goodsOf({
  lines: [first, ...rest],
}: {
  readonly lines: readonly Pick<Line, "quantity" | "title">[];
}): string {
  const more = rest.length > 0 ? ` and ${rest.length} more` : "";
  return first ? `${count(first.quantity)} × ${first.title}${more}` : "";
}

/** What an offer gives besides its goods, as sentences. */
export function termsInWords(
  offer: Pick<NegotiationSummary, "perks" | "payment_terms" | "reference">,
): string[] {
  const { perks, payment_terms: payment, reference } = offer;
  return [
    ...perks.map(({ description }) => `Perk: ${description.replace(/\.?$/, ".")}`),
    ...(payment ? [`Time to pay: ${daysToPay(payment)} days.`] : []),
    ...(reference ? [`The buyer's reference: “${reference}”.`] : []),
  ];
}

export function Goods({ line }: { line: Line }): Element {
  return (
    <>
      {`${count(line.quantity)} × ${line.title}`}
      <small>{line.sku}</small>
    </>
  );
}

export function Pager({ first, next }: { first?: string; next?: string }): Element {
  return (
    <p class="pager">
      {first && <a href={first}>← First page</a>}
      {next && (
        <a href={next} rel="next">
          Next page →
        </a>
      )}
    </p>
  );
}
