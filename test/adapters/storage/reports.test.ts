import { describe } from "vitest";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { reportsContract } from "./reports-contract.js";

describe("reports on SQLite", () => reportsContract(() => openSqlite(":memory:")));
