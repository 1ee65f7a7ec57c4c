// `npm run generate -- --check` keeps the pages current. These are what it cannot see for itself.
import { expect, it } from "vitest";
import { z } from "zod";
import { fieldsTable } from "../../scripts/reference/schema.js";
import { ROUTE_TAGS } from "../../scripts/reference/tags.js";
import { count, duration } from "../../src/config/values.js";
import { openStore, testAgent } from "../support/hosted-agent.js";

it("reads what a field takes, and its default, through every wrapper", () => {
  const schema = z.object({
    rounds: count(0, 10).default(3),
    wait: duration("1s", "14d").prefault("1d").describe("How long."),
    id: z.preprocess((id) => id, z.string().min(1).max(64)),
    lines: z.array(z.object({ units: z.int().min(1).max(1000) })).optional(),
  });
  expect(fieldsTable("Field", schema).split("\n").slice(2)).toEqual([
    "| `rounds` | a whole number from 0 to 10 | `3` |  |",
    "| `wait` | a time from 1s to 14d, with its unit (s, min, h or d) | `1d` | How long. |",
    "| `id` | text of 1 to 64 characters | required |  |",
    "| `lines` | a list |  |  |",
    "| `lines[].units` | a whole number, 1 to 1,000 | required |  |",
  ]);
});

it("describes only routes that the hosted agent answers", async () => {
  const agent = await testAgent([await openStore()], { onlyNamed: true });
  const routes = ROUTE_TAGS.filter(({ file }) => file.startsWith("buyer/"));
  expect(routes).not.toEqual([]);
  for (const { name } of routes) {
    const [method, path] = name.split(" ");
    const { status } = await fetch(`${agent.url}${path}?sku=V15`, { method });
    expect(method === "GET" ? [200] : [400, 406, 415], name).toContain(status);
  }
});
