import type { NegotiationStage } from "../../../../core/reporting/reports.js";
import type { NegotiationList } from "../../negotiations.js";
import { hostOf, moneyIn } from "../ui/format.js";
import { Choice, type Element, Field, goodsOf, Pager, Status, Table, Time } from "../ui/parts.js";
import type { Fields, Visit } from "../ui/site.js";

const STAGES: Record<NegotiationStage | "", string> = {
  "": "All",
  bid: "With a bid",
  review: "Sent to review",
  accepted: "Accepted",
  redeemed: "Redeemed",
  rejected: "Rejected",
  lost: "Lost bids",
};

export function NegotiationsPage(props: {
  visit: Visit;
  query: Fields;
  list?: NegotiationList;
}): Element {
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
        <a href={visit.href("/export", { ...filter, format: "csv" })}>Export CSV</a>
        <a href={visit.href("/export", { ...filter, format: "jsonl" })}>Export JSON Lines</a>
      </div>
      <div class="card">
        <form action={visit.href("/negotiations")} class="fields">
          <Field
            wide
            label="Search"
            type="search"
            name="q"
            value={filter.q}
            placeholder="Product, agent, order, code or id"
          />
          <Field label="From" type="date" name="from" value={filter.from} />
          <Field label="To" type="date" name="to" value={filter.to} />
          <Choice label="Show" name="stage" value={filter.stage} options={STAGES} />
          <button type="submit">Search</button>
        </form>
        {list && (
          <Table
            label="Negotiations"
            rows={list.negotiations}
            empty={empty}
            columns={[
              {
                heading: "Goods",
                cell: (row) => <a href={visit.href(`/negotiations/${row.id}`)}>{goodsOf(row)}</a>,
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
            ]}
          />
        )}
        <Pager first={cursor && here()} next={list?.next_cursor && here(list.next_cursor)} />
      </div>
    </>
  );
}
