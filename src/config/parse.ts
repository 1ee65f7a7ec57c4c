// Checks settings against their schema, and reports each fault with its file and line.

import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { SetupError } from "../lib/errors.js";
import { sayRequired } from "../protocol/parse.js";
import { type ConfigFault, conflicts } from "./conflicts.js";
import { policySection } from "./policy.js";
import { type CheckoutSchema, type Config, configSchema } from "./schema.js";
import { calendarOf, StoreCurrency, TimeZone } from "./store.js";
import { readYaml, type YamlOptions } from "./yaml.js";

export const MAX_SETTINGS_LENGTH = 1_000_000;
const MAX_FAULTS = 50;

/** Plain words for the types that Zod expects. */
const KINDS: Readonly<Record<string, string>> = {
  object: "a set of keys, each on an indented line as `key: value`",
  array: "a list, such as [a, b]",
};

/** Settings not yet checked. `locate` gives the place of a key, such as `shop.yaml:12`. */
interface Source {
  readonly value: unknown;
  locate(path: ConfigFault["path"]): string;
}

/** Reads YAML or JSON text. Throws a SetupError that gives each fault's file, line and cause. */
export function parseConfigWith(checkout: CheckoutSchema, text: string, file: string): Config {
  const { value, locate } = sourceOf(text, file);
  return configOf({ value: withoutEmptySections(value), locate }, checkout);
}

/** Checks a configuration that a program built. */
export function checkConfigWith(checkout: CheckoutSchema, value: unknown): Config {
  return configOf({ value, locate: () => "configuration" }, checkout);
}

/** What is wrong with a `policy` section, if it were put in this configuration. */
export function policyFaults(config: Config, written: unknown): ConfigFault[] {
  const schema = z.object({
    policy: policySection(config.store.currency, calendarOf(config.store)),
  });
  const parsed = schema.safeParse({ policy: written }, { error: wording, reportInput: true });
  if (!parsed.success) return parsed.error.issues.slice(0, MAX_FAULTS).flatMap(faultsOf);
  return [...conflicts({ ...config, ...parsed.data })];
}

/** Reads any other file of settings, such as a mandate, with the same messages. */
export function parseSettings<T>(
  text: string,
  file: string,
  schema: z.ZodType<T>,
  options?: YamlOptions,
): T {
  return check(sourceOf(text, file, options), schema);
}

function sourceOf(text: string, file: string, options?: YamlOptions): Source {
  if (text.length > MAX_SETTINGS_LENGTH) throw new SetupError(`${file}: is larger than 1 MB`);
  const { value, lineOf } = readYaml(text, file, options);
  return { value, locate: (path) => `${file}:${lineOf(path)}` };
}

/**
 * A section whose lines are all commented out counts as absent. Deeper down, an empty value is a
 * fault: a rule with an empty `tags:` must not become a rule for everything.
 */
function withoutEmptySections(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, section]) => section !== null));
}

function configOf(source: Source, checkout: CheckoutSchema): Config {
  const written = source.value as {
    store?: Record<string, unknown>;
    policy?: unknown;
  } | null;
  const currency = StoreCurrency.safeParse(written?.store?.currency).data ?? "USD";
  const others = Object.keys(written?.store?.currencies ?? {});
  const zone = TimeZone.safeParse(written?.store?.time_zone).data;
  const config = {
    ...check(source, configSchema(currency, checkout, others, zone)),
    policyAsWritten: structuredClone(written?.policy ?? {}),
  };
  const faults = [...conflicts(config)];
  if (faults.length > 0) throw errorOf(faults, source);
  return config;
}

function check<T>(source: Source, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(source.value, { error: wording, reportInput: true });
  if (parsed.success) return parsed.data;
  throw errorOf(parsed.error.issues.flatMap(faultsOf), source);
}

function errorOf(faults: readonly ConfigFault[], { locate }: Source): SetupError {
  const lines = faults
    .slice(0, MAX_FAULTS)
    .map(
      ({ path, message }) =>
        `${locate(path)}: ${z.core.toDotPath([...path]) || "the file"} ${message}`,
    );
  return new SetupError(lines.join("\n"));
}

/**
 * Words Zod's issues. Suggestions for unknown keys are made here, since only a raw issue carries
 * its schema. They are joined by line breaks, and `faultsOf` splits them again.
 */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
    const hints = issue.keys.slice(0, MAX_FAULTS).map((key) => nearestKey(key, known));
    return hints.map((hint) => `is not a known key${hint ? `. Is it ${hint}?` : ""}`).join("\n");
  }
  const kind = issue.code === "invalid_type" ? KINDS[issue.expected] : undefined;
  return sayRequired(issue) ?? (kind && `must be ${kind}`);
}

function faultsOf(issue: z.core.$ZodIssue): ConfigFault[] {
  const { path } = issue;
  if (issue.input === null) return [{ path, message: "has no value. Give it one, or remove it" }];
  if (issue.code !== "unrecognized_keys") return [issue];
  const messages = issue.message.split("\n");
  return issue.keys.map((key, index) => ({
    path: [...path, key],
    message: messages[index] ?? "is not a known key",
  }));
}

/** The known key that this one is most likely a misspelling of. */
function nearestKey(key: string, known: readonly string[]): string | undefined {
  const typed = key.slice(0, 80).toLowerCase().replace(/[\s-]/g, "_");
  const nearest: string | undefined = closest(typed, known);
  const allowedEdits = Math.min(3, Math.floor(typed.length / 3) + 1);
  return nearest && distance(typed, nearest) <= allowedEdits ? nearest : undefined;
}
