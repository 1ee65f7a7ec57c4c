import type { Type } from "typescript/sync";
import type { z } from "zod";
import { CheckoutSection, PLATFORMS } from "../../src/adapters/platforms/platforms.js";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { configSchema } from "../../src/config/schema.js";
import { NET_PRICE_COUNTRIES } from "../../src/config/tax.js";
import { NO_CENTS, RARE_CENTS } from "../../src/core/pricing/price-step.js";
import { choicesOf, commentOn, declared, literalsOf, membersOf, typeNamed } from "./compiler.js";
import { code, described, sentences, table } from "./markdown.js";
import { defaultOf, descriptionOf, itemOf, keysOf, takes } from "./schema.js";
import { VARIABLE_TAGS, variableNames } from "./tags.js";

/** Stands for any key under `store.currencies`. */
const OTHER_CURRENCY = "EUR";

/** Where each table was first written, because rules, perks and payment terms share their `when`. */
const written = new Map<string, string>();

/** An object's table, and then a section for each object in it. */
function section(path: string, schema: z.ZodType, types: readonly Type[]): string[] {
  const members = membersOf(types);
  const keys = keysOf(schema).filter(([key]) => key !== "platform");
  const [[first, entry] = []] = keys;
  if (first === OTHER_CURRENCY && entry) return section(path, entry, types);

  const rows = keys.map(([key, value]) => {
    const meaning = sentences(descriptionOf(value), members.get(key)?.comment);
    const kind = takes(value).replace(/ in [A-Z]{3}, in digits.*?decimals/, "");
    return [code(key), kind, defaultOf(value), described(`${path}.${key}`, meaning)];
  });
  const text = table(["Key", "Takes", "Default", "Meaning"], rows);
  const earlier = written.get(text);
  if (earlier) return [`It has the same keys as ${code(earlier)}.`];
  written.set(text, path);
  const inner = keys
    .filter(([, value]) => keysOf(value).length > 0)
    .flatMap(([key, value]) => [
      `### ${path}.${key}`,
      ...section(`${path}.${key}`, value, members.get(key)?.choices ?? []),
    ]);
  return [text, ...inner];
}

function platforms(types: readonly Type[]): string[] {
  const { options } = itemOf(CheckoutSection) as z.ZodUnion<z.ZodObject[]>;
  return PLATFORMS.flatMap(({ name }, index) => [
    `### ${name}`,
    described(name, commentOn(declared("adapters/platforms/platforms.ts", name))),
    ...section(
      name,
      options[index],
      types.filter(
        (type) => literalsOf(membersOf([type]).get("platform")?.choices ?? [])[0] === name,
      ),
    ),
  ]);
}

function variable(name: string): string[] {
  const tag = VARIABLE_TAGS.find((each) => each.name === name);
  const platform = PLATFORMS.find(({ secrets }) => secrets.includes(name));
  const program = tag?.file.startsWith("buyer/") ? "The buyer's commands" : "The gateway";
  const reader = platform ? `The ${code(platform.name)} checkout` : program;
  return [code(name), reader, described(name, tag?.text)];
}

export function configuration(): string[] {
  const members = membersOf(choicesOf(typeNamed("ConfigInput")));
  const sections = keysOf(configSchema("USD", CheckoutSection, [OTHER_CURRENCY]));
  const names = new Set([...variableNames(), ...PLATFORMS.flatMap(({ secrets }) => secrets)]);
  return [
    "# Configuration",
    "The keys of `agent-offers.yaml`, which is YAML or JSON. An unknown key is a fault. An amount is in the store's currency, such as `1000` or `99.50`. A percentage needs its sign, since `0.15` could mean two things. A rate is written as `10/s`, `120/min` or `5000/h`. A key with no default may be left out, unless it is required.",
    ...sections.flatMap(([name, schema]) => {
      const { comment, choices = [] } = members.get(name) ?? {};
      const kind = takes(schema);
      return [
        `## ${name}`,
        sentences(
          described(name, comment),
          kind.startsWith("a list of") && `It is ${kind.split(",")[0]}`,
        ),
        ...(name === "checkout" ? platforms(choices) : section(name, schema, choices)),
      ];
    }),
    "## Defaults by currency and country",
    table(
      ["Key", "Without it", "Where"],
      [
        [code("store.price_step"), "A whole unit", [...NO_CENTS].join(", ")],
        [
          code("store.price_step"),
          "A whole unit, for a product whose prices are whole",
          [...RARE_CENTS].join(", "),
        ],
        [code("store.prices_include_tax"), code(false), [...NET_PRICE_COUNTRIES].join(", ")],
      ],
    ),
    "## Environment variables",
    "Secrets come from the environment, or a Worker's secrets, and never from the configuration. A command that takes `--config` also reads `.env.agent-offers` beside that file, which the environment overrules.",
    table(["Variable", "Read by", "Meaning"], [...names].map(variable)),
    "## Mandate",
    "What a buyer's agent may buy, in the YAML or JSON file that `--mandate` names.",
    ...section("mandate", Mandate, choicesOf(typeNamed("Mandate"))),
  ];
}
