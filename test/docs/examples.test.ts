import { expect, it } from "vitest";
import { parse } from "yaml";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { parseSettings } from "../../src/config/parse.js";
import { checkConfig } from "../../src/runtime/config.js";
import { documentErrors, kindOf } from "../../src/tools/validator/document.js";
import { TestCase } from "../../src/tools/validator/suite.js";
import { COMMANDS } from "../support/commands.js";
import { compile } from "./compile.js";
import { examples, FENCE, PAGES } from "./pages.js";

const STORE = { name: "Example", url: "https://shop.example", currency: "USD" };

it.each(examples("yaml"))("the settings at $place are valid", ({ page, code }) => {
  const value = parse(code);
  expect(() => {
    if (page.startsWith("conformance/")) TestCase.array().parse(value);
    else if (value.walk_away) parseSettings(code, page, Mandate);
    else checkConfig({ store: STORE, ...value });
  }).not.toThrow();
});

it.each(examples("json"))(
  "the JSON at $place parses, and fits any schema it claims",
  ({ code }) => {
    const document = JSON.parse(code);
    const kind = document.type && kindOf(document);
    expect(kind ? documentErrors(kind, document) : []).toEqual([]);
  },
);

it("names only commands and flags that exist", async () => {
  const spans = PAGES.flatMap(({ text }) => text.replace(FENCE, "").match(/`[^`]+`/g) ?? []);
  const script = [...examples("sh").map(({ code }) => code), ...spans].join("\n");
  const uses = [
    ...script.replaceAll("\\\n", "").matchAll(/(?:^|[ `])agent-offers ([a-z][\w-]*)([^\n`#|&]*)/gm),
  ];
  expect(uses.length).toBeGreaterThan(30);
  for (const [use, name, rest] of uses) {
    expect(Object.keys(COMMANDS), use).toContain(name);
    const flags = (await COMMANDS[name]()).command().options.map(({ long }) => long);
    for (const flag of rest.match(/(?<= )--[\w-]+/g) ?? []) {
      expect([...flags, "--help"], use).toContain(flag);
    }
  }
});

/** What the examples leave to the reader's own program. */
const READERS_OWN = `
declare const app: import("express").Express;
declare const checkout: import("agent-offers").Checkout;
declare const key: import("agent-offers/client").ConnectOptions["key"] & {};
declare const secret: string, rawBody: string, headers: Record<string, string>;
declare const shop: any;
declare module "*/my-checkout.js" { export function myCheckout(key?: string): typeof checkout; }
`;

it("compiles the code against the built package", async () => {
  const programs = examples("ts", "js");
  expect(programs.length).toBeGreaterThan(5);
  expect(await compile(programs, READERS_OWN)).toMatchObject({ code: 0, stdout: "" });
});
