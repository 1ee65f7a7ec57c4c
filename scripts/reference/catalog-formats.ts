import type { Node } from "typescript/ast";
import { FORMATS } from "../../src/adapters/catalog-files/formats/formats.js";
import { SHEET } from "../../src/adapters/catalog-files/formats/sheet.js";
import { ORDER_FORMATS } from "../../src/adapters/catalog-files/orders/formats.js";
import * as shared from "../../src/adapters/catalog-files/reader/format.js";
import { FILE_LIMITS, PRODUCT_LIMITS } from "../../src/core/catalog/catalog.js";
import {
  checker,
  commentAbove,
  commentOn,
  declared,
  entriesOf,
  membersOf,
  paragraphsOn,
} from "./compiler.js";
import { code, codes, described, either, sentences, table } from "./markdown.js";

const FOLDER = "adapters/catalog-files";
const LIMITS: Record<string, string> = shared.LIMIT_HEADINGS;

const listed = (list: string): string[] => list.split(/[,;]/).map((name) => name.trim());
const count = (number: number): string => number.toLocaleString("en");

/** Each constant in one of the source's lists. */
function constantsIn(file: string, list: string) {
  return entriesOf(declared(file, list)).map((item) => declared(file, item.getText()));
}

/** What a value does to its row: the cause for leaving it out, or the comment on a shared effect. */
function effectOf(effect: shared.Effect): string {
  if (effect.leftOut) return `left out as ${effect.leftOut}`;
  const [name] = Object.entries(shared).find(([, value]) => value === effect) ?? [];
  const comment = name ? commentOn(declared(`${FOLDER}/reader/format.ts`, name)) : "";
  return comment.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, "");
}

/** The entry's own comment, or else its table of values, or else the comment on its function. */
function meaningOf({ values }: shared.Meaning, entry: Node, file: string): string {
  const own = commentAbove(entry);
  if (own) return own;
  if (!values) {
    const [, name] = /:\s+(\w+)(\(.*)?$/s.exec(entry.getText()) ?? [];
    return name ? commentOn(declared(file, name)) : "";
  }
  const effects = Object.entries(values).map(([list, effect]) => {
    const words = list === "*" ? "Any other value" : codes(listed(list));
    return `${words}: ${described(`The value ${list} in src/${file}`, effectOf(effect))}`;
  });
  return sentences(...effects);
}

function formatTable(format: shared.Format, entries: readonly Node[], file: string): string {
  const members = membersOf([
    checker.getDeclaredTypeOfSymbol(declared(`${FOLDER}/reader/draft.ts`, "Draft")),
  ]);
  const fields = Object.entries(format.fields)
    .filter(([field, headings]) => format === SHEET || headings !== LIMITS[field])
    .map(([field, headings]) => [headings, members.get(field)?.comment]);
  const columns = Object.entries(format.columns ?? {}).map(([headings, meaning], index) => [
    headings,
    meaningOf(meaning, entries[index], file),
  ]);
  return table(
    ["Headings", "Meaning"],
    [...fields, ...columns].map(([headings = "", meaning]) => [
      codes(listed(headings)),
      described(`The column ${headings} of ${format.name}`, meaning),
    ]),
  );
}

function catalogFormat(format: shared.Format, constant: ReturnType<typeof declared>): string[] {
  const file = `${FOLDER}/formats/${format.id}.ts`;
  const isLikeSheet = format !== SHEET && format.fields === SHEET.fields;
  return [
    described(format.name, commentOn(constant)),
    isLikeSheet ? "" : formatTable(format, entriesOf(constant, "columns"), file),
  ];
}

function orderFormats(): string[] {
  const constants = constantsIn(`${FOLDER}/orders/formats.ts`, "ORDER_FORMATS");
  const sections = ORDER_FORMATS.map(({ name, columns, required }, index) => {
    const comments = entriesOf(constants[index], "columns").map(commentAbove);
    const rows = Object.entries(columns).map(([field, headings], at) => [
      code(field),
      codes(listed(headings)),
      comments[at] ?? "",
    ]);
    const needed = [["order"], ["date"], ...required].map((fields) => either(fields.map(code)));
    const isRepeat = ORDER_FORMATS[index - 1]?.columns === columns;
    const comment = described(name, commentOn(constants[index]));
    if (isRepeat) return [comment];
    return [
      `### ${sentences(name).slice(0, -1)}`,
      `${comment} It needs ${needed.join(", ")}.`,
      table(["Field", "Headings", "Meaning"], rows),
    ];
  });
  // A plain sheet is tried last, and is what most readers look for.
  return [...sections.slice(-1), ...sections.slice(0, -1)].flat();
}

/** The first paragraph of the comment is for those who call the reader, and the rest for its users. */
function readingRules(heading: string, file: string, reader: string): string[] {
  const [, first, ...rest] = paragraphsOn(declared(`${FOLDER}/${file}`, reader));
  return [`## ${heading}`, described(reader, first), ...rest];
}

export function catalogFormats(): string[] {
  const file = `${FOLDER}/formats/formats.ts`;
  const constants = constantsIn(file, "FORMATS");
  const exports = FORMATS.map((format, index) => [
    `## ${format.name.replace(/^an? /, "")}`,
    ...catalogFormat(format, constants[index]),
  ]);
  return [
    "# Catalog formats",
    "A catalog is CSV, an Excel workbook, JSON or an XML feed, and its format is recognised from its headings. They match in any order, letter case or punctuation. Below, `#` in a heading stands for a number, and `*` for any words. `yes` and `no` stand for their other spellings too, and `empty` for an empty cell.",
    `A file may have ${FILE_LIMITS.bytes / 1e6} MB, ${count(FILE_LIMITS.rows)} rows and ${count(FILE_LIMITS.columns)} columns. A product may have ${PRODUCT_LIMITS.tags} tags of ${PRODUCT_LIMITS.name} characters. A title is cut to ${PRODUCT_LIMITS.title} characters, and a description to ${count(PRODUCT_LIMITS.description)}.`,
    "## Your own sheet",
    ...catalogFormat(SHEET, declared(file, "SHEET")),
    `The columns ${codes(Object.keys(LIMITS))} may be added to any of the exports below. With \`sku\`, they also make the file that [\`catalog.costs\`](configuration.md#catalog) names, in which an empty cell leaves the catalog's value.`,
    ...readingRules("Amounts", "reader/amounts.ts", "Amounts"),
    ...readingRules("Dates", "reader/dates.ts", "Dates"),
    ...readingRules("Encodings", "encoding.ts", "toUtf8"),
    ...readingRules("Workbooks", "workbook.ts", "readWorkbook"),
    ...readingRules("Costs file", "costs.ts", "overlayCosts"),
    ...exports.sort(([a], [b]) => a.localeCompare(b, "en")).flat(),
    "## Orders file",
    "What [`agent-offers orders`](commands.md#agent-offers-orders) reads. No other column is read, so no buyer's details are.",
    ...orderFormats(),
  ];
}
