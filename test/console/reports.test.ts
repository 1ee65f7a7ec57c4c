import { describe } from "vitest";
import { openSqlite } from "../../src/storage/sqlite/node.js";
import { reportsContract } from "../storage/reports-contract.js";

describe("reports on SQLite", () => reportsContract(() => openSqlite(":memory:")));
