import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { scratch } from "../support/gateway.js";
import { CLI, ROOT, runNode } from "../support/process.js";
import { examples, PAGES } from "./pages.js";

const firstExample = (page, language) =>
  examples(language).find((example) => example.page === `docs/merchants/${page}.md`).code;

it("explains the four prices with the table that `check` prints", async () => {
  const cwd = scratch();
  const store = { name: "Example", url: "http://127.0.0.1:8787", currency: "USD" };
  const config = { store, catalog: "products.csv", ...parse(firstExample("prices", "yaml")) };
  writeFileSync(join(cwd, "agent-offers.yaml"), stringify(config));
  writeFileSync(join(cwd, "products.csv"), firstExample("catalog", "csv"));
  const { stdout } = await runNode([CLI, "check"], { cwd });
  expect(stdout).toContain(firstExample("prices", "text"));
});

it("installs the package under its present version", () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const named = PAGES.flatMap(({ text }) => text.match(/agent-offers-[\d.]+tgz/g) ?? []);
  expect(new Set(named)).toEqual(new Set([`agent-offers-${version}.tgz`]));
});
