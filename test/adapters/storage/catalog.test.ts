import { describe } from "vitest";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { catalogContract } from "./catalog-contract.js";

describe("the catalog on SQLite", () => catalogContract(() => openSqlite(":memory:")));
