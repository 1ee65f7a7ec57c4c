// The one writer and reader of the policy's forms: from written settings to fields' text, and back.

import { isWritten, type Written } from "../../../../core/changes/written-policy.js";
import type { Field, Group, Part } from "./fields.js";
import type { Locale } from "./kinds.js";

/** A list has no more rows than this, and a form is not searched for more. */
const MAX_ROWS = 210;

/** Each field's text, by its key. A cell's key is such as `tiers.0.max_discount`. */
export type Typed = Readonly<Record<string, string>>;
/** What to change in each field, by its key. Each completes a sentence that begins with the label. */
export type Faults = ReadonlyMap<string, string>;

export function valueAt(written: unknown, key: string): unknown {
  return key.split(".").reduce((value, step) => (value as Written | undefined)?.[step], written);
}

/** Undefined takes the key out, and with it any section that is then empty. */
function withValue(written: Written, key: string, value: unknown): Written {
  const [step = "", ...rest] = key.split(".");
  const inner = written[step];
  const next =
    rest.length > 0 ? withValue(isWritten(inner) ? inner : {}, rest.join("."), value) : value;
  const { [step]: _, ...others } = written;
  const isEmpty = next === undefined || (isWritten(next) && Object.keys(next).length === 0);
  return isEmpty ? others : { ...written, [step]: next };
}

export function cellsOf({ rows, fields }: Group, row: number): Field[] {
  return fields.map((field) => ({ ...field, key: `${rows}.${row}.${field.key}` }));
}

export function rowCount(group: Group, typed: Typed): number {
  let count = 0;
  while (cellsOf(group, count).some(({ key }) => typed[key])) count++;
  return count;
}

function textOf({ key, kind, usual }: Field, written: Written, locale: Locale): string {
  const value = valueAt(written, key) ?? (kind.options && usual);
  return value === undefined ? "" : kind.show(value, locale).trim();
}

export function typedOf(part: Part, written: Written, locale: Locale): Typed {
  const fields = part.groups.flatMap((group) => {
    if (!group.rows) return group.fields;
    const rows = valueAt(written, group.rows);
    return Array.isArray(rows) ? rows.flatMap((_, row) => cellsOf(group, row)) : [];
  });
  return Object.fromEntries(fields.map((field) => [field.key, textOf(field, written, locale)]));
}

/** Empty rows are closed up, and what was ticked in the picker joins its list. */
export function typedIn(part: Part, sent: URLSearchParams): Typed {
  const given = new Map(sent);
  const text = (key: string): string => (given.get(key) ?? "").replace(/\r\n?/g, "\n").trim();
  const entries = part.groups.flatMap((group) => {
    if (!group.rows) {
      return group.fields.map(({ key }) => [
        key,
        [text(key), ...sent.getAll(`pick.${key}`)].join("\n").trim(),
      ]);
    }
    const rows = Array.from({ length: MAX_ROWS }, (_, row) =>
      cellsOf(group, row).map(({ key }) => text(key)),
    );
    return rows
      .filter((cells) => cells.some(Boolean))
      .flatMap((cells, row) => cellsOf(group, row).map(({ key }, column) => [key, cells[column]]));
  });
  return Object.fromEntries(entries);
}

/** A field that was not touched keeps its value just as it was written, and so does every other key. */
export function writeTyped(
  part: Part,
  original: Written,
  typed: Typed,
  locale: Locale,
): { written: Written; faults: Map<string, string> } {
  const faults = new Map<string, string>();
  const shown = typedOf(part, original, locale);

  function read({ key, kind }: Field): unknown {
    const text = typed[key] ?? "";
    const before = shown[key] ?? "";
    // A browser drops the line breaks from a field of one line.
    if (text === before || (kind.control !== "lines" && text === before.replace(/[\r\n]/g, "")))
      return valueAt(original, key);
    const reading = text ? kind.read(text, locale) : { value: undefined };
    if ("value" in reading) return reading.value;
    faults.set(key, reading.fault);
    return text;
  }

  function readRows(group: Group): Written[] | undefined {
    const rows = Array.from({ length: rowCount(group, typed) }, (_, row) =>
      cellsOf(group, row).reduce<Written>(
        (cells, cell, column) => withValue(cells, group.fields[column]?.key ?? "", read(cell)),
        {},
      ),
    );
    return rows.length > 0 ? rows : undefined;
  }

  let written = original;
  for (const group of part.groups) {
    const values = group.rows
      ? [[group.rows, readRows(group)] as const]
      : group.fields.map((field) => [field.key, read(field)] as const);
    for (const [key, value] of values)
      if (value !== valueAt(original, key)) written = withValue(written, key, value);
  }
  return { written, faults };
}

/** The field that a fault's path lies in, such as `when.tags` for `when.tags.3`, or a row's first. */
export function fieldAt(part: Part, path: string): Field | undefined {
  for (const group of part.groups) {
    const isInRows = group.rows && `${path}.`.startsWith(`${group.rows}.`);
    if (group.rows && !isInRows) continue;
    const row = Number(/\.(\d+)/.exec(path)?.[1] ?? 0);
    const fields = isInRows ? cellsOf(group, row) : group.fields;
    const found = fields.find(({ key }) => `${path}.`.startsWith(`${key}.`));
    if (found ?? isInRows) return found ?? fields[0];
  }
  return undefined;
}
