import type BetterSqlite3 from "better-sqlite3";
import { is, Param, Placeholder, SQL } from "drizzle-orm";
import { drizzle } from "drizzle-orm/better-sqlite3";
import type { Builder, Statement } from "../database.js";
import { type Execute, tables } from "./runner.js";

/** What Drizzle's driver makes of a query. */
interface Prepared {
  readonly stmt: BetterSqlite3.Statement<[unknown[]], unknown[]>;
  readonly query: { readonly params: readonly unknown[] };
  readonly fields?: readonly { readonly path: readonly string[]; readonly field: unknown }[];
}

/**
 * Drizzle writes and prepares the SQL. It would also work out, on every call, what each parameter
 * and column is, which costs as much as a small statement does. Here that is done once.
 */
export function preparer(connection: BetterSqlite3.Database): (statement: Statement) => Execute {
  const db = drizzle(connection, { casing: "snake_case" });
  const builder: Builder = { db, t: tables, dialect: "sqlite" };
  return ({ build }) => {
    const { stmt, query, fields } = build(builder).prepare() as Prepared;
    const getters = query.params.map(getterOf);
    const bind = (params: object): unknown[] => getters.map((get) => get(params));
    if (!fields) return (params) => stmt.run(bind(params));
    const rowOf = rowReader(fields);
    stmt.raw();
    return (params) => stmt.all(bind(params)).map(rowOf);
  };
}

function getterOf(param: unknown): (params: object) => unknown {
  const source = is(param, Param) ? param.value : param;
  if (!is(source, Placeholder)) return () => source;
  const { name } = source;
  return (params) => {
    if (!(name in params)) throw new TypeError(`The statement needs a value for "${name}"`);
    return (params as Record<string, unknown>)[name];
  };
}

/** Our columns are text and integers, which need no decoding. Only an expression may ask for some. */
function rowReader(fields: NonNullable<Prepared["fields"]>): (values: unknown[]) => object {
  const columns = fields.map(({ path: [name, nested], field }) => {
    if (name === undefined || nested) throw new TypeError("A selection must be flat");
    const { decoder } = is(field, SQL) ? (field as { decoder?: Decoder }) : {};
    return { name, decoder };
  });
  return (values) => {
    const row: Record<string, unknown> = {};
    columns.forEach(({ name, decoder }, index) => {
      const value = values[index];
      row[name] = decoder && value !== null ? decoder.mapFromDriverValue(value) : value;
    });
    return row;
  };
}

interface Decoder {
  mapFromDriverValue(value: unknown): unknown;
}
