import { z } from "zod";
import { calendarOf } from "../../config/store.js";
import { normaliseCode } from "../../core/negotiation/codes.js";
import { negotiationIdIn, parseQuoteNumber } from "../../core/negotiation/ids.js";
import { offerAt } from "../../core/negotiation/negotiation.js";
import {
  type History,
  type HistoryPage,
  hasReached,
  type Paging,
  STAGES,
} from "../../core/reporting/reports.js";
import { identifier } from "../../protocol/fields.js";
import { invalidMessage, parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { Cursor, Day, pageSize } from "./inputs.js";
import { readSearch, SEARCH_KINDS, type SearchKind } from "./search.js";
import type { MerchantServices } from "./state.js";
import { type NegotiationDetail, type NegotiationSummary, summaryOf, timelineOf } from "./views.js";

export const NegotiationFilter = z.strictObject({
  q: identifier(512).optional(),
  by: z.enum(SEARCH_KINDS).optional(),
  stage: z.enum(STAGES).optional(),
  from: Day.optional(),
  to: Day.optional(),
});
export type NegotiationFilter = z.infer<typeof NegotiationFilter>;

const ListQuery = NegotiationFilter.extend({ cursor: Cursor.optional(), limit: pageSize(25) });

export interface NegotiationList {
  readonly negotiations: readonly NegotiationSummary[];
  /** What `q` was taken for, unless it was an id or a code. */
  readonly matched_by?: readonly SearchKind[];
  readonly next_cursor?: string;
}

/**
 * @route GET /agent-offers/merchant/negotiations
 * Lists `negotiations`, newest first, each a {@link NegotiationDetail} without its timeline. `q`
 * searches, `by` says what it is, and the answer's `matched_by` what it was taken for. `from` and
 * `to` are the first and last day on which one began.
 */
export async function listNegotiations(
  services: MerchantServices,
  input: unknown,
): Promise<Result<NegotiationList>> {
  const query = parseInput(ListQuery, input);
  if (!query.ok) return query;
  const { cursor, limit, ...filter } = query.value;
  const found = await search(services, filter);
  if (!found.ok) return found;
  const { histories, nextCursor } = await found.value.page({ cursor, limit });
  const now = services.now();
  return ok({
    negotiations: histories.map((each) => summaryOf(each, now)),
    matched_by: found.value.kinds,
    next_cursor: nextCursor,
  });
}

/** By its own id, or that of one of its offers, which is all that an agent can quote. */
export async function findHistory(
  services: MerchantServices,
  name: string,
): Promise<Result<History>> {
  const id = negotiationIdIn(name);
  const history = id && (await services.reports.history(id));
  return history ? ok(history) : refuse("offer_not_found", "There is no such negotiation.");
}

export function detailOf(services: MerchantServices, history: History): NegotiationDetail {
  return { ...summaryOf(history, services.now()), timeline: timelineOf(history) };
}

/**
 * @route GET /agent-offers/merchant/negotiations/:id
 * Gives a {@link NegotiationDetail}, by its own id or that of any of its offers, or 404
 * `offer_not_found`.
 */
export async function showNegotiation(
  services: MerchantServices,
  id: string,
): Promise<Result<NegotiationDetail>> {
  const history = await findHistory(services, id);
  return history.ok ? ok(detailOf(services, history.value)) : history;
}

interface Matches {
  readonly kinds?: readonly SearchKind[];
  page(paging: Paging): Promise<HistoryPage>;
}

/** Reads the filter's search text once, for any number of pages. */
export async function search(
  services: MerchantServices,
  { q, by, stage, ...dates }: NegotiationFilter,
): Promise<Result<Matches>> {
  const calendar = calendarOf(services.config.store);
  const from = dates.from === undefined ? undefined : calendar.startOf(dates.from);
  const until = dates.to === undefined ? undefined : calendar.endOf(dates.to);
  if (dates.from && dates.to && dates.to < dates.from)
    return invalidMessage([{ field: "to", message: `must be ${dates.from} or later` }]);
  const named = q === undefined || by ? undefined : await historyNamed(services, q);
  if (named) {
    const began = offerAt(named.negotiation, 0).issuedAt;
    const isInRange = began >= (from ?? 0) && began < (until ?? Infinity);
    const fits = isInRange && (!stage || hasReached(named.negotiation, stage));
    return ok({ page: async () => ({ histories: fits ? [named] : [] }) });
  }
  const reading = q === undefined ? undefined : await readSearch(services, q, by);
  if (reading && !reading.ok) return reading;
  const { kinds, subjects } = reading?.value ?? {};
  return ok({
    kinds,
    page: (paging) => services.reports.list({ subjects, stage, from, until }, paging),
  });
}

async function historyNamed(services: MerchantServices, q: string): Promise<History | undefined> {
  const { ledger } = services;
  const quote = parseQuoteNumber(q);
  const id = quote
    ? await ledger.completeId(quote.idPrefix)
    : (negotiationIdIn(q) ?? (await ledger.loadByCode(normaliseCode(q)))?.id);
  return id === undefined ? undefined : services.reports.history(id);
}
