import { catalogTables } from "./catalog.js";
import type { TableKit } from "./kit.js";
import { ledgerTables } from "./ledger.js";
import { reportTables } from "./reports.js";
import { storeTables } from "./store.js";

export type Tables = ReturnType<typeof ledgerTables> &
  ReturnType<typeof storeTables> &
  ReturnType<typeof catalogTables> &
  ReturnType<typeof reportTables>;

export function defineTables(kit: TableKit): Tables {
  return { ...ledgerTables(kit), ...storeTables(kit), ...catalogTables(kit), ...reportTables(kit) };
}
