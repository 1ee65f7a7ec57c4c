// What users' programs may depend on. `vitest -u` adds lines to these lists, and takes one out only
// if CHANGELOG.md names it.
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { expect, it } from "vitest";
import { z } from "zod";
import { routesOf } from "../../scripts/reference/store.js";
import { ROUTE_TAGS, variableNames } from "../../scripts/reference/tags.js";
import { CheckoutSection } from "../../src/adapters/platforms/platforms.js";
import { UCP_VERSIONS } from "../../src/adapters/platforms/ucp/profiles.js";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { CatalogSettings, configSchema } from "../../src/config/schema.js";
import { MCP_TOOLS } from "../../src/server/channels/mcp/tools.js";
import { COMMANDS } from "../support/commands.js";
import { type Json, testStore } from "../support/gateway.js";
import { ROOT } from "../support/process.js";
import { checkRemovals } from "./removals.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

function matches(name: string, lines: Iterable<string>) {
  const current = [...new Set(lines)].sort();
  checkRemovals(ROOT, name, current);
  return expect(`${current.join("\n")}\n`).toMatchFileSnapshot(`surface/${name}.txt`);
}

function* keysOf(schema: Json, path: string): Generator<string> {
  for (const value of schema.enum ?? (schema.const ? [schema.const] : []))
    yield `${path}: ${value}`;
  for (const choice of schema.anyOf ?? schema.oneOf ?? []) {
    const platform = choice.properties?.platform?.const;
    yield* keysOf(choice, platform ? `${path}(${platform})` : path);
  }
  if (schema.items) yield* keysOf(schema.items, `${path}[]`);
  for (const [name, member] of Object.entries(schema.properties ?? {})) {
    const key = path ? `${path}.${name}` : name;
    yield schema.required?.includes(name) ? `${key} (required)` : key;
    yield* keysOf(member, key);
  }
}

const jsonSchemaOf = (schema: z.ZodType) =>
  z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

it("exports", async () => {
  const lines = readdirSync(join(ROOT, "schemas")).map((name) => `./schemas/${name}`);
  for (const [entry, file] of Object.entries<string>(JSON.parse(read("package.json")).exports)) {
    if (!file.endsWith(".js")) continue;
    const source = read(file.replace("dist", "src").replace(/js$/, "ts"));
    const lists = [...source.matchAll(/export (type )?\{(.*?)\}/gs)];
    expect(lists, `${entry} only lists names`).toHaveLength(source.match(/^export/gm)?.length ?? 0);
    for (const [, type = "", names] of lists) {
      for (const [name] of names.matchAll(/(type )?\w+/g)) lines.push(`${entry} ${type}${name}`);
    }
  }
  await matches("exports", lines);
});

it("commands and flags", async () => {
  const commands: Command[] = [];
  for (const load of Object.values(COMMANDS)) commands.push((await load()).command());
  const lines = commands.flatMap((command) => [
    `${command.name()} ${command.usage()}`,
    ...command.options.map(({ flags, mandatory, defaultValue, argChoices }) =>
      [
        command.name(),
        flags,
        argChoices?.join("|"),
        mandatory && "(required)",
        defaultValue !== undefined &&
          `(default ${JSON.stringify(defaultValue).replace(homedir(), "~")})`,
      ]
        .filter(Boolean)
        .join(" "),
    ),
  ]);
  await matches("commands", lines);
});

it("configuration keys", () =>
  matches("configuration", [
    ...keysOf(jsonSchemaOf(configSchema("USD", CheckoutSection)), ""),
    ...keysOf(jsonSchemaOf(CatalogSettings), "catalog"),
    ...keysOf(jsonSchemaOf(Mandate), "mandate"),
  ]));

it("environment variables", () => matches("environment", variableNames()));

it("MCP tools", () =>
  matches(
    "tools",
    [...MCP_TOOLS].flatMap(([name, { input }]) => [name, ...keysOf(jsonSchemaOf(input), name)]),
  ));

/** A checkout routes by hand under its name, so these come from its comments, and each is then tried. */
const CHECKOUT_ROUTES = ROUTE_TAGS.map(({ name }) => name.split(" "))
  .map(([method, path]) => ({ method, path }))
  .filter(({ path }) => path.startsWith("/agent-offers/checkout/"));

it("routes, with every optional part turned on", async () => {
  const { x402Platform } = await import("../../src/x402.js");
  const shop = { url: "https://shop.example", codes_from: "code" };
  const store = await testStore({
    settings: {
      chat: { enabled: true },
      checkout: [
        { platform: "code" },
        { platform: "shopify", url: "https://example.myshopify.com" },
        { platform: "stripe" },
        { platform: "woocommerce", url: "https://shop.example" },
        { platform: "acp", ...shop },
        { platform: "ucp", ...shop },
        {
          platform: "x402",
          network: "eip155:8453",
          pay_to: `0x${"1".repeat(40)}`,
          facilitator_url: "https://facilitator.example",
          rpc_url: "https://node.example",
          goods: ["V15"],
          no_tax_due: true,
        },
      ],
    },
    secrets: {
      SHOPIFY_ACCESS_TOKEN: "token",
      STRIPE_SECRET_KEY: "key",
      WOOCOMMERCE_CONSUMER_KEY: "key",
      WOOCOMMERCE_CONSUMER_SECRET: "secret",
      ACP_API_KEY: "key",
      ACP_WEBHOOK_SECRET: "secret",
    },
    platforms: { x402: x402Platform },
    fetch: () => Promise.reject(new Error("Nothing is called.")),
  });
  const accepted = await store.accept(await store.offer(), { handoffs: ["x402"] });
  const reference = accepted.body.handoff.url.split("/").at(-1);
  for (const { method, path } of CHECKOUT_ROUTES) {
    const address = path.replace(":version", UCP_VERSIONS[0]).replace(":reference", reference);
    const { status, headers } = await store.fetch(store.url + address, { method });
    // A link that is not known has a page of its own.
    const isPage = headers.get("content-type")?.includes("html");
    expect(isPage ? [404] : [200, 400, 401, 402], `${method} ${path}`).toContain(status);
  }

  await matches(
    "routes",
    [...routesOf(store.gateway), ...CHECKOUT_ROUTES].map(({ method, path }) => `${path} ${method}`),
  );
});
