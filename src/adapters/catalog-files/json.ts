import { errorText, quoted } from "../../lib/errors.js";
import { lineAt } from "../../lib/text.js";
import type { FileReport } from "./report.js";
import { type FileTable, forEachPausing, LIST_MARK, TableBuilder } from "./table.js";

const SHAPE = 'must be a list of products, or an object with such a list under "products"';

type JsonObject = Record<string, unknown>;

/** Reads a list of flat objects, bare, wrapped, or one to a line. */
export async function readJson(bytes: Buffer, report: FileReport): Promise<FileTable> {
  report.unit = "item";
  const text = bytes.toString();
  const document = parseDocument(text, report);
  await refuseRepeatedKeys(text, report);
  const wrapper = isObject(document) ? document : { products: document };
  const items = wrapper.products ?? wrapper.items ?? ("sku" in wrapper ? [wrapper] : undefined);
  if (!Array.isArray(items)) throw report.error(SHAPE);

  const records = new TableBuilder(report);
  await forEachPausing(items.entries(), ([index, item]) => {
    if (!isObject(item)) throw report.error("is not an object", index + 1);
    if (Array.isArray(item.variants) && item.variants.length > 0) {
      throw report.error("has variants inside it. List each as a product of its own", index + 1);
    }
    records.add(
      index + 1,
      Object.entries(item).map(([name, value]) => [name, cellOf(value)]),
    );
  });
  const stated = Object.keys(wrapper).filter((key) => /^currency_?(code)?$/i.test(key));
  return records.table(
    "json",
    stated.map((key) => cellOf(wrapper[key])),
  );
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parseDocument(text: string, report: FileReport): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    try {
      return text.split("\n").flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));
    } catch {
      // The engine's message may quote the file, costs and all.
      const [, cause = "it is cut short, or has a stray comma, comment or quote", position] =
        /^([^"]*) in JSON at position (\d+)/.exec(errorText(error)) ?? [];
      const where = position ? ` on line ${lineAt(text, Number(position))}` : "";
      throw report.error(`is not valid JSON${where}: ${cause}`);
    }
  }
}

/** Of two prices in one object, `JSON.parse` would silently take the second. */
async function refuseRepeatedKeys(json: string, report: FileReport): Promise<void> {
  const open: Set<string>[] = [];
  const tokens = json.replace(/\\./g, (pair) => (pair === '\\"' ? "\\'" : pair));
  await forEachPausing(tokens.matchAll(/"([^"]*)"(\s*:)?|[{}]/g), (match) => {
    const [token, key = "", colon] = match;
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (colon && open.at(-1)?.has(key)) {
      throw report.error(`line ${lineAt(json, match.index)} repeats the key ${quoted(key)}`);
    } else if (colon) open.at(-1)?.add(key);
  });
}

function cellOf(value: unknown): string {
  return Array.isArray(value)
    ? value.map((member) => scalarOf(member) + LIST_MARK).join("")
    : scalarOf(value);
}

function scalarOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "object") return "{…}";
  if (typeof value !== "number") return String(value);
  // Parsing has lost digits. Scientific notation makes the later checks refuse the value.
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential(5);
  // In JSON, 1.299 is never thousands. A fourth decimal keeps it from being read as ambiguous.
  return String(value).replace(/\.\d{3}$/, "$&0");
}
