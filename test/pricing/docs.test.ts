import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/parse.js";
import { STORE } from "./shop.js";

test.each(["pricing", "labels"])("the policies in docs/%s.md are valid", (page) => {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8");
  const examples = [...text.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => yaml);
  expect(examples.length).toBeGreaterThan(0);
  for (const yaml of examples) {
    expect(() => parseConfig(`store: ${JSON.stringify(STORE)}\n${yaml}`)).not.toThrow();
  }
});
