import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { z } from "zod";
import { sayRequired } from "../protocol/parse.js";
import { conflicts, type Fault } from "./conflicts.js";
import { type Config, configSchema } from "./schema.js";
import { StoreCurrency } from "./store.js";

const MAX_CONFIG_LENGTH = 1024 * 1024;

/** A fault in what the operator supplied. Its message is complete, and is shown without a stack. */
export class SetupError extends Error {
  override readonly name: string = "SetupError";
}

/** Reads YAML or JSON text. Throws a SetupError that gives each fault's file, line and cause. */
export function parseConfig(text: string, file = "configuration"): Config {
  if (text.length > MAX_CONFIG_LENGTH) throw new SetupError(`${file}: is larger than 1 MiB`);
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) throw new SetupError(`${at(error.pos[0])}: ${error.message}`);
  return check(plainValue(document, file), (path) => at(offsetOf(document, path)));
}

/** Checks a configuration that a program built. */
export function checkConfig(value: unknown): Config {
  return check(value, () => "configuration");
}

function check(value: unknown, locate: (path: Fault["path"]) => string): Config {
  const stated = (value as { store?: { currency?: unknown } } | null)?.store?.currency;
  const currency = StoreCurrency.safeParse(stated).data ?? "USD";
  const parsed = configSchema(currency).safeParse(value, { error: sayRequired });
  const faults = parsed.success
    ? [...conflicts(parsed.data)]
    : parsed.error.issues.flatMap(faultsOf);
  if (parsed.success && faults.length === 0) return parsed.data;
  const report = faults.map(
    ({ path, message }) =>
      `${locate(path)}: ${z.core.toDotPath([...path]) || "the file"} ${message}`,
  );
  throw new SetupError(report.join("\n"));
}

function faultsOf(issue: z.core.$ZodIssue): Fault[] {
  if (issue.code !== "unrecognized_keys") return [issue];
  return issue.keys.map((key) => ({ path: [...issue.path, key], message: "is not a known key" }));
}

function plainValue(document: Document, file: string): unknown {
  visit(document, {
    // YAML would read the SKU 00123 as 123, and the amount 1.300 as 1.3.
    Scalar(_, node) {
      if (typeof node.value === "number" && node.source && String(node.value) !== node.source) {
        node.value = node.source;
      }
    },
  });
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw new SetupError(`${file}: ${(error as Error).message}`);
  }
}

/** Where the path stands, or failing that its nearest parent. */
function offsetOf(document: Document, path: Fault["path"]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}
