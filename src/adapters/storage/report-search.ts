// The index that finds negotiations by a search term and a stage.
//
// A negotiation has one row for each of its terms, filed under the set of stages that it has reached.
// A search reads the end of each set that has the wanted stage, so no filter has to scan.

import { and, asc, desc, gte, lt, type SQL, sql } from "drizzle-orm";
import { isLiveCheck } from "../../core/agents/live-check.js";
import { fold } from "../../core/catalog/catalog.js";
import { itemsAt, lastRound, type Negotiation } from "../../core/negotiation/negotiation.js";
import {
  type History,
  hasReached,
  type NegotiationStage,
  ordersIn,
  type SearchSubject,
  STAGES,
} from "../../core/reporting/reports.js";
import { chunks } from "../../lib/chunks.js";
import { agentName } from "../../protocol/agent-url.js";
import { type Dialect, inJson, param, query, type Work } from "./database.js";

/** The term that every negotiation has. */
export const ANY = "";
const AGENT = "agent:";

/** Their text must fit in the 2 MB that a Durable Object binds in one value. */
const ROWS_AT_ONCE = 500;

/** The part of a negotiation's place in the index that its events do not give. A stored format. */
export interface Listing {
  readonly stages: string;
  /** The round whose basket it is filed under, unless that is the first one's. */
  readonly round?: number;
}

/** Every order that had held or paid the offer by this revision finds it. */
interface Place extends Listing {
  readonly revision: number;
}

/** With no `from` the negotiation is new to the index, and with no `to` it leaves it. */
export interface Relisting {
  readonly history: History;
  readonly from?: Place;
  readonly to?: Place;
}

export interface IdPage {
  readonly from: string;
  readonly before: string;
  readonly limit: number;
}

type Row = readonly [term: string, stages: string, negotiationId: string];

export function listingOf(negotiation: Negotiation): Listing {
  const bits = STAGES.reduce(
    (set, each) => set | (hasReached(negotiation, each) ? bitOf(each) : 0),
    0,
  );
  const round = negotiation.offers.some(({ items }) => items) ? lastRound(negotiation) : undefined;
  return { stages: stageSet(bits), round };
}

export function placeOf({ negotiation }: History): Place {
  return { ...listingOf(negotiation), revision: negotiation.revision };
}

/** The `term` column. PostgreSQL's JSON refuses NUL and half a surrogate pair. */
export function termOf({ kind, name }: SearchSubject): string {
  const text = kind === "agent" ? agentName(name) : fold(name);
  return `${kind}:${text.replace(/[\0\p{Cs}]/gu, "\uFFFD")}`;
}

/** A row that stays as it is costs no write. */
export function* moveListings(moves: readonly Relisting[]): Work<void> {
  const removed: Row[] = [];
  const added: Row[] = [];
  for (const { history, from, to } of moves) {
    const rows = rowsOf(history, to);
    const kept = new Set(from?.stages === to?.stages ? rows.map(([term]) => term) : []);
    removed.push(...rowsOf(history, from).filter(([term]) => !kept.has(term)));
    added.push(...rows);
  }
  for (const rows of chunks(removed, ROWS_AT_ONCE))
    yield* deleteTerms({ rows: JSON.stringify(rows) });
  for (const rows of chunks(added, ROWS_AT_ONCE))
    yield* insertTerms({ rows: JSON.stringify(rows) });
}

/** The newest negotiations that have any of these terms, and that have reached the stage if one is given. */
export function* findByTerms(
  terms: readonly string[],
  stage: NegotiationStage | undefined,
  page: IdPage,
): Work<{ id: string }[]> {
  const sets = Array.from({ length: 2 ** STAGES.length }, (_, bits) => bits)
    .filter((bits) => !stage || bits & bitOf(stage))
    .map(stageSet);
  return yield* selectByTerms({
    ...page,
    terms: JSON.stringify(terms),
    sets: JSON.stringify(sets),
  });
}

/** Those of the subjects that any stored negotiation has. */
export function* listedAmong(subjects: readonly SearchSubject[]): Work<SearchSubject[]> {
  const rows = yield* selectListed({ terms: JSON.stringify(subjects.map(termOf)) });
  const listed = new Set(rows.map(({ term }) => term));
  return subjects.filter((subject) => listed.has(termOf(subject)));
}

/** One step through the index for each agent, however many negotiations it has. */
export function* agentsAfter(after: string, prefix: string, limit: number): Work<string[]> {
  const names: string[] = [];
  // The least text after a name, which holds no control character.
  let from = after < prefix ? prefix : `${after}\u0001`;
  while (names.length < limit) {
    const [next] = yield* selectNextTerm({ from: AGENT + from });
    if (!next?.term.startsWith(AGENT + prefix)) break;
    names.push(next.term.slice(AGENT.length));
    from = `${names.at(-1)}\u0001`;
  }
  return names;
}

function bitOf(stage: NegotiationStage): number {
  return 1 << STAGES.indexOf(stage);
}

/** The `stage` column. */
function stageSet(bits: number): string {
  return bits === 0 ? "" : String(bits);
}

function rowsOf({ negotiation, events }: History, place: Place | undefined): Row[] {
  const { id, agent } = negotiation;
  if (!place || isLiveCheck({ agent })) return [];
  const { stages, revision, round = 0 } = place;
  const terms = [termOf({ kind: "agent", name: agent })];
  for (const { sku } of itemsAt(negotiation, round)) terms.push(termOf({ kind: "sku", name: sku }));
  for (const name of ordersIn(events.slice(0, revision)))
    terms.push(termOf({ kind: "order", name }));
  // A search with no filter reads the negotiations' own table.
  if (stages !== "") terms.push(ANY);
  return terms.map((term) => [term, stages, id]);
}

/** SQLite needs the `where` to tell an upsert's `on` from a join's. */
function givenRows(dialect: Dialect): SQL {
  const each =
    dialect === "sqlite"
      ? sql`json_each(${param("rows")})`
      : sql`json_array_elements(${param("rows")}::json)`;
  return sql`select value->>0, value->>1, value->>2 from ${each} where true`;
}

const insertTerms = query(({ db, t, dialect }) =>
  db.insert(t.searchTerms).select(givenRows(dialect)).onConflictDoNothing(),
);

const deleteTerms = query(({ db, t: { searchTerms: terms }, dialect }) =>
  db
    .delete(terms)
    .where(sql`(${terms.term}, ${terms.stage}, ${terms.negotiationId}) in (${givenRows(dialect)})`),
);

/** The texts of a JSON list, as a table with the column `value`. */
function textsIn(dialect: Dialect, name: string): SQL {
  return dialect === "sqlite"
    ? sql`json_each(${param(name)})`
    : sql`json_array_elements_text(${param(name)}::json)`;
}

/** Reads no more than a page from the end of each term's set. SQLite has no `lateral`. */
const selectByTerms = query(({ db, t: { searchTerms: terms }, dialect }) => {
  const id = terms.negotiationId;
  const limit = sql.placeholder("limit");
  const isWanted =
    dialect === "sqlite"
      ? inJson(dialect, terms.stage, "sets")
      : sql`${terms.stage} = stage_set.value`;
  const newest = db
    .select({ id })
    .from(terms)
    .where(
      and(
        sql`${terms.term} = wanted.value`,
        isWanted,
        gte(id, param("from")),
        lt(id, param("before")),
      ),
    )
    .orderBy(desc(id))
    .limit(limit);
  const wanted = sql`${textsIn(dialect, "terms")} as wanted`;
  const [found, source] =
    dialect === "sqlite"
      ? [
          sql<string>`found.value`,
          sql`${wanted}, json_each((select json_group_array(negotiation_id) from ${newest})) as found`,
        ]
      : [
          sql<string>`negotiation_id`,
          sql`${wanted}, ${textsIn(dialect, "sets")} as stage_set, lateral ${newest} as found`,
        ];
  return db.selectDistinct({ id: found }).from(source).orderBy(sql`1 desc`).limit(limit);
});

const selectListed = query(({ db, t: { searchTerms: terms }, dialect }) =>
  db
    .select({ term: sql<string>`wanted.value` })
    .from(sql`${textsIn(dialect, "terms")} as wanted`)
    .where(sql`(select min(stage) from ${terms} where term = wanted.value) is not null`),
);

const selectNextTerm = query(({ db, t: { searchTerms: terms } }) =>
  db
    .select({ term: terms.term })
    .from(terms)
    .where(gte(terms.term, param("from")))
    .orderBy(asc(terms.term))
    .limit(1),
);
