import { describe } from "vitest";
import { openSqlite } from "../../src/storage/sqlite/node.js";
import { catalogContract } from "../storage/catalog-contract.js";

describe("the catalog on SQLite", () => catalogContract(() => openSqlite(":memory:")));
