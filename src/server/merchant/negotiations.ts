import { z } from "zod";
import { negotiationIdIn, normaliseCode, parseQuoteNumber } from "../../core/negotiation/ids.js";
import { offerAt } from "../../core/negotiation/negotiation.js";
import {
  type History,
  type HistoryPage,
  hasReached,
  type Paging,
  type SearchSubject,
  STAGES,
} from "../../core/reporting/reports.js";
import { DAY } from "../../lib/time.js";
import { LIMITS } from "../../protocol/constants.js";
import { identifier } from "../../protocol/fields.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { Cursor, Day, pageSize, typedAgent } from "./inputs.js";
import type { MerchantServices } from "./state.js";
import { type NegotiationDetail, type NegotiationSummary, summaryOf, timelineOf } from "./views.js";

/** A search by title looks for this many of the catalog's matches. */
const PRODUCTS_BY_TITLE = 10;

export const NegotiationFilter = z.strictObject({
  q: identifier(512).optional(),
  stage: z.enum(STAGES).optional(),
  from: Day.optional(),
  to: Day.optional(),
});
export type NegotiationFilter = z.infer<typeof NegotiationFilter>;

const ListQuery = NegotiationFilter.extend({ cursor: Cursor.optional(), limit: pageSize(25) });

export interface NegotiationList {
  readonly negotiations: readonly NegotiationSummary[];
  readonly next_cursor?: string;
}

export async function listNegotiations(
  services: MerchantServices,
  input: unknown,
): Promise<Result<NegotiationList>> {
  const query = parseInput(ListQuery, input);
  if (!query.ok) return query;
  const { cursor, limit, ...filter } = query.value;
  const { histories, nextCursor } = await (await search(services, filter))({ cursor, limit });
  const now = services.now();
  return ok({
    negotiations: histories.map((each) => summaryOf(each, now)),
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

export async function showNegotiation(
  services: MerchantServices,
  id: string,
): Promise<Result<NegotiationDetail>> {
  const history = await findHistory(services, id);
  return history.ok ? ok(detailOf(services, history.value)) : history;
}

/** Resolves the filter's search text once, and returns a function that reads any page of the matches. */
export async function search(
  services: MerchantServices,
  { q, stage, ...dates }: NegotiationFilter,
): Promise<(paging: Paging) => Promise<HistoryPage>> {
  const from = dates.from === undefined ? undefined : Date.parse(dates.from);
  const until = dates.to === undefined ? undefined : Date.parse(dates.to) + DAY;
  const named = q === undefined ? undefined : await historyNamed(services, q);
  if (named) {
    const began = offerAt(named.negotiation, 0).issuedAt;
    const isInRange = began >= (from ?? 0) && began < (until ?? Infinity);
    const fits = isInRange && (!stage || hasReached(named.negotiation, stage));
    return async () => ({ histories: fits ? [named] : [] });
  }
  const subjects = q === undefined ? undefined : await subjectsOf(services, q);
  return (paging) => services.reports.list({ subjects, stage, from, until }, paging);
}

async function historyNamed(services: MerchantServices, q: string): Promise<History | undefined> {
  const { ledger } = services;
  const quote = parseQuoteNumber(q);
  const id = quote
    ? await ledger.completeId(quote.idPrefix)
    : (negotiationIdIn(q) ?? (await ledger.loadByCode(normaliseCode(q)))?.id);
  return id === undefined ? undefined : services.reports.history(id);
}

async function subjectsOf(services: MerchantServices, q: string): Promise<SearchSubject[]> {
  const agent = typedAgent(q);
  const query = q.slice(0, LIMITS.queryLength);
  const { products } = await services.catalog.search({
    query,
    everyWord: true,
    limit: PRODUCTS_BY_TITLE,
  });
  return [
    { kind: "order", name: q },
    { kind: "sku", name: q },
    ...products.map(({ sku }): SearchSubject => ({ kind: "sku", name: sku })),
    ...(agent ? [{ kind: "agent", name: agent } as const] : []),
  ];
}
