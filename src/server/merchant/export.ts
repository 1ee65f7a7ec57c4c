// The audit trail: negotiations, or every step of them, as a file.

import { z } from "zod";
import { calendarOf } from "../../config/store.js";
import type { History } from "../../core/reporting/reports.js";
import type { Calendar } from "../../lib/time-zone.js";
import { sleep } from "../../lib/timeout.js";
import { Currency } from "../../protocol/fields.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import type { Line } from "../../protocol/responses.js";
import { Month } from "./inputs.js";
import { detailOf, NegotiationFilter, search } from "./negotiations.js";
import { type Sheet, sheet } from "./spreadsheet.js";
import type { MerchantServices } from "./state.js";
import type { NegotiationDetail } from "./views.js";

/** Small, because agents' requests wait while a page is read. */
const PAGE_SIZE = 20;
/** Long enough for an offer to take all its steps between two pages. */
const PAUSE_MS = 3;

const AMOUNTS = ["list_total", "total", "discount", "last_bid", "net", "cost", "margin"];
const FIGURES = [...AMOUNTS, "paid", "refunded", "bid", "reputation"];

const DEALS = sheet(FIGURES, [
  ...["id", "created_at", "status", "agent", "reputation", "buyer_type", "market", "items"],
  ...["currency", "tax", ...AMOUNTS, "review", "handoff", "order_id", "expires_at"],
  ...[
    "paid",
    "refunded",
    "rounds",
    "code",
    "accepted_at",
    "paid_at",
    "paid_day",
    "released_orders",
    "payment_terms",
    "reference",
  ],
]);

const STEPS = sheet(FIGURES, [
  ...["id", "step", "at", "day", "type", "agent", "currency", "items", "bid", "total", "margin"],
  ...["code", "order_id", "paid", "refunded", "detail"],
]);

interface Format extends Pick<Sheet, "type" | "head"> {
  readonly file: string;
  text(deals: readonly NegotiationDetail[], calendar: Calendar): string;
}

const FORMATS = {
  csv: {
    ...DEALS,
    file: "csv",
    text: (deals, calendar) => DEALS.rows(deals.map((deal) => dealRow(deal, calendar))),
  },
  steps: {
    ...STEPS,
    file: "steps.csv",
    text: (deals, calendar) => STEPS.rows(deals.flatMap((deal) => stepRows(deal, calendar))),
  },
  jsonl: {
    type: "application/jsonl; charset=utf-8",
    head: "",
    file: "jsonl",
    text: (deals) => deals.map((deal) => `${JSON.stringify(deal)}\n`).join(""),
  },
} satisfies Record<string, Format>;

const ExportQuery = NegotiationFilter.extend({
  format: z.enum(["csv", "steps", "jsonl"]).default("csv"),
  paid_in: Month.optional(),
  currency: Currency.optional(),
});

/**
 * Reads a page each time the receiver wants one, so memory stays flat however much is stored.
 *
 * @route GET /agent-offers/merchant/export
 * Streams a file of the negotiations that match, with the filter of `GET /negotiations`. `paid_in`
 * keeps those that were paid in one month. The format `steps` has a row for each step of a
 * timeline. In CSV, text that a spreadsheet would run or rewrite, such as `=1+1` or `000123`, gets
 * a leading `'`.
 */
export async function exportNegotiations(
  services: MerchantServices,
  input: unknown,
): Promise<Result<Response>> {
  const query = parseInput(ExportQuery, input);
  if (!query.ok) return query;
  const { format, paid_in: month, currency, ...filter } = query.value;
  if (month && filter.stage && filter.stage !== "redeemed")
    return invalidMessage([
      { field: "stage", message: "must be redeemed or left out, beside paid_in" },
    ]);
  const found = await search(services, month ? { ...filter, stage: "redeemed" } : filter);
  if (!found.ok) return found;
  const { type, head, file, text }: Format = FORMATS[format];
  const calendar = calendarOf(services.config.store);
  const encoder = new TextEncoder();
  let cursor: string | undefined;

  function isWanted({ negotiation, events }: History): boolean {
    if (currency && negotiation.currency !== currency) return false;
    const isInMonth = (at: number): boolean => calendar.dayOf(at).startsWith(`${month}-`);
    return !month || events.some((event) => event.type === "redeemed" && isInMonth(event.at));
  }

  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      // SQLite answers synchronously, so without a pause an export would starve other requests.
      await sleep(PAUSE_MS);
      const { histories, nextCursor } = await found.value.page({ cursor, limit: PAGE_SIZE });
      const deals = histories.filter(isWanted).map((history) => detailOf(services, history));
      controller.enqueue(
        encoder.encode((cursor === undefined ? head : "") + text(deals, calendar)),
      );
      cursor = nextCursor;
      if (cursor === undefined) controller.close();
    },
  });
  const name = month ? `paid-${month}` : `negotiations-${calendar.dayOf(services.now())}`;
  return download(`${name}.${file}`, type, body);
}

export function download(name: string, type: string, body: BodyInit): Result<Response> {
  const headers = {
    "content-type": type,
    "content-disposition": `attachment; filename="${name}"`,
    "cache-control": "no-store",
  };
  return ok(new Response(body, { headers }));
}

function dealRow(deal: NegotiationDetail, calendar: Calendar): object {
  const rounds = deal.timeline.flatMap(({ type, offer }) => {
    const answer = `${type === "review_approved" ? "approved" : "offered"} ${offer?.total}`;
    return offer ? [offer.bid ? `bid ${offer.bid}, ${answer}` : answer] : [];
  });
  return {
    ...deal,
    items: itemsOf(deal.lines),
    review: deal.review?.status,
    rounds: rounds.join(" | "),
    paid_day: deal.paid_at && calendar.dayOf(Date.parse(deal.paid_at)),
    released_orders: deal.released_orders?.join(" | "),
  };
}

function stepRows(deal: NegotiationDetail, calendar: Calendar): object[] {
  const { id, agent, currency, code } = deal;
  return deal.timeline.map(({ offer, ...step }, index) => ({
    ...offer,
    ...step,
    ...{ id, agent, currency, step: index + 1 },
    day: calendar.dayOf(Date.parse(step.at)),
    items: offer && itemsOf(offer.lines),
    code: step.type === "accepted" ? code : undefined,
  }));
}

function itemsOf(lines: readonly Line[]): string {
  return lines.map((line) => `${line.quantity} × ${line.sku} (${line.title})`).join(", ");
}
