import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../support/gateway.js";
import { checkRemovals } from "./removals.js";

const RELEASED = ["buy --json", "buy --key <file>", "catalog"];

function repository(changelog?: string) {
  const root = scratch();
  mkdirSync(join(root, "test/release/surface"), { recursive: true });
  writeFileSync(join(root, "test/release/surface/commands.txt"), `${RELEASED.join("\n")}\n`);
  if (changelog !== undefined) writeFileSync(join(root, "CHANGELOG.md"), changelog);
  return root;
}

const without = (...gone: string[]) => RELEASED.filter((line) => !gone.includes(line));

it("lets a line be added", () => {
  expect(() => checkRemovals(repository(), "commands", [...RELEASED, "buy --new"])).not.toThrow();
});

it("lets a line go once the changelog names it", () => {
  const root = repository("- Removed `buy --json`. Pass `--format json` instead.");
  expect(() => checkRemovals(root, "commands", without("buy --json"))).not.toThrow();
});

it.each([
  ["there is no changelog", undefined],
  ["the changelog names another line", "- Removed `buy --json`."],
  ["the changelog only uses the word", "- The catalog is read faster."],
  ["the changelog mentions it in another item", "- Removed `x`.\n- `catalog` is read faster."],
  ["the changelog names a longer line", "- Removed `catalog.costs`."],
])("keeps a line if %s", (_, changelog) => {
  const root = repository(changelog);
  expect(() => checkRemovals(root, "commands", without("catalog"))).toThrow(/\n`catalog`$/);
});

it("takes a changed line for a removed one, and reports only those that are not named", () => {
  const root = repository("- Removed `catalog`.");
  const current = ["buy --json", "buy --key <file> (required)"];
  expect(() => checkRemovals(root, "commands", current)).toThrow(/:\n`buy --key <file>`$/);
});

it("does not let a deleted list be written afresh", () => {
  expect(() => checkRemovals(repository(), "routes", [])).toThrow("routes.txt");
});
