// What a backup, a restore or a move needs to know of a store, read without migrating it.

import { z } from "zod";
import { MOVE, Move, RESTORED_AT } from "../arrivals.js";
import { READ_VERSION } from "../database.js";
import { KEYS, ROTATIONS } from "../settings.js";
import type { Row, Sql } from "./pages.js";

export const StoreSummary = z.object({
  /** Absent until a gateway has started on the database. */
  id: z.string().optional(),
  /** Absent until the database has tables. */
  format: z.int().optional(),
  /** It has made an offer. */
  isUsed: z.boolean(),
  move: Move.optional(),
  restoredAt: z.number().optional(),
  rotations: z.looseObject({ at: z.number() }).optional(),
});
export type StoreSummary = z.output<typeof StoreSummary>;

export const NO_STORE: StoreSummary = { isUsed: false };

/** For SQLite and PostgreSQL alike. */
export const READ_SUMMARY = `select name, value from settings where name in ('${KEYS}', '${MOVE}', '${ROTATIONS}', '${RESTORED_AT}')
  union all select 'format', cast(version as text) from (${READ_VERSION}) as latest
  union all select 'used', 'true' where exists (select 1 from negotiations) or exists (select 1 from daily_totals)`;

export function summaryOf(rows: Iterable<Row>): StoreSummary {
  const found = new Map([...rows].map(([name, value]) => [name, JSON.parse(String(value))]));
  return {
    id: found.get(KEYS)?.signingKey.x,
    format: found.get("format"),
    isUsed: found.has("used"),
    move: found.get(MOVE) ?? undefined,
    restoredAt: found.get(RESTORED_AT),
    rotations: found.get(ROTATIONS),
  };
}

export function summaryIn(sql: Sql): StoreSummary {
  const isMigrated = [...sql("pragma table_info(settings)")].length > 0;
  return isMigrated ? summaryOf(sql(READ_SUMMARY)) : NO_STORE;
}

type Rotations = StoreSummary["rotations"];

export function laterRotations(one: Rotations, other: Rotations): Rotations {
  return (other?.at ?? 0) > (one?.at ?? 0) ? other : one;
}

export function putSetting(sql: Sql, name: string, value: unknown): void {
  sql("insert or replace into settings (name, value) values (?, ?)", name, JSON.stringify(value));
}
