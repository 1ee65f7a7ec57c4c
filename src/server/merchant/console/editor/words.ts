// Puts settings, their differences and the schema's messages into a merchant's words.

import {
  type Difference,
  LISTS,
  type ListName,
  nameOf,
  type Written,
} from "../../../../core/changes/written-policy.js";
import { sentenceCase } from "../ui/format.js";
import { type Field, type Group, LIST_PARTS, type Part, SECTIONS } from "./fields.js";
import { valueAt } from "./form.js";
import { AMOUNT, type Locale, lengthInWords, NAMES, namesIn } from "./kinds.js";

/** A label, and its value in words. */
export type Said = readonly [label: string, value: string];

/** Quoted text, which is the merchant's own, or else the name of a key. */
const KEY_IN_TEXT = /"(?:[^"\\]|\\.)*"|\b(?:[a-z]+[._])+[a-z]+\b/g;

const PHRASES: readonly (readonly [RegExp, string])[] = [
  [/^is required(:.*)?/, "needs to be filled in"],
  [/^must be later than from$/, "must be after the start"],
  [/^names a rule for the second time$/, "is taken by another rule"],
  [/^must be net_ and up to (\d+) days.*/, "must be $1 days at most"],
  [/, with its unit \(s, min, h or d\)/, ""],
  [/\bpolicy\.review\b(?!\.)/g, "reviews turned on"],
  [/\bpolicy\.exclude\b/g, "“Never discounted”"],
  [/no product has a stocked_at date/, "your catalog does not say when any stock came in"],
  [/needs an identity\.reputation section/, "needs identity.reputation in the configuration file"],
];

export function isList(name: string): name is ListName {
  return LISTS.some((list) => list === name);
}

/** The fields of `part` come first, since a rule and the policy have keys of the same name. */
export function messageInWords(message: string, part?: Part): string {
  const parts = [part ?? [], Object.values(SECTIONS), Object.values(LIST_PARTS)].flat();
  const fields = parts
    .flatMap(({ groups }): Group[] => [...groups])
    .flatMap((group) => group.fields);
  return PHRASES.reduce((text, [from, to]) => text.replace(from, to), message)
    .replace(
      /(?<=a time from )(\w+) to (\w+)/,
      (_, min, max) => `${lengthInWords(min)} to ${lengthInWords(max)}`,
    )
    .replace(KEY_IN_TEXT, (name) => {
      const key = name.replace(/^policy\./, "");
      const found = fields.find((field) => `.${field.key}`.endsWith(`.${key}`));
      return found ? `“${found.label}”` : name;
    });
}

/** What was typed is in the field already, unless that holds many names. */
export function faultInWords(message: string, part: Part, field?: Field): string {
  const isMany = field?.kind.say === NAMES.say;
  return messageInWords(isMany ? message : message.replace(/, not ".*"$/s, ""), part);
}

export function entryName(list: ListName, entry: Written, index: number, locale: Locale): string {
  const [first] = LIST_PARTS[list].groups[0]?.fields ?? [];
  return first?.kind.say(nameOf(entry, index), locale) ?? "";
}

/** The settings that are made, and those whose usual value the merchant should know of. */
export function settingsInWords(
  groups: readonly Group[],
  written: Written,
  locale: Locale,
): Said[] {
  return groups.flatMap((group): Said[] => {
    if (group.rows) {
      const rows = valueAt(written, group.rows);
      return Array.isArray(rows) && rows.length > 0
        ? [[group.title, rowsInWords(group, rows, locale)]]
        : [];
    }
    return group.fields.flatMap(({ key, label, kind, usual }): Said[] => {
      const value = valueAt(written, key) ?? usual;
      const isUnticked = kind.control === "checkbox" && !value;
      return value === undefined || isUnticked ? [] : [[label, kind.say(value, locale)]];
    });
  });
}

function rowsInWords({ fields }: Group, rows: readonly Written[], locale: Locale): string {
  const rowInWords = (row: Written): string =>
    settingsInWords([{ title: "", fields }], row, locale)
      .map(([label, value]) => `${label.toLowerCase()} ${value}`)
      .join(", ");
  return rows.map((row) => sentenceCase(rowInWords(row))).join("\n");
}

export interface DifferenceInWords {
  /** The section, or the rule, perk or product. */
  readonly owner: string;
  readonly label: string;
  readonly from: string;
  readonly to: string;
}

export function differenceInWords(difference: Difference, locale: Locale): DifferenceInWords {
  const { part, name = "", key, from, to } = difference;
  const row = (
    owner: string,
    label: string,
    say: (value: unknown) => string,
    unset = "Not set",
  ): DifferenceInWords => ({
    owner,
    label,
    from: from === undefined ? unset : say(from),
    to: to === undefined ? unset : say(to),
  });
  if (part === "products")
    return row(name, sentenceCase(key), (value) => AMOUNT.say(value, locale), "The catalog's");

  const list = isList(part) && part;
  const entry =
    list && `${sentenceCase(LIST_PARTS[list].one)} “${entryName(list, { name }, 0, locale)}”`;
  if (entry && key === "position") {
    const label = from === undefined ? "Added" : to === undefined ? "Removed" : "Moved";
    return row(entry, label, (place) => `Number ${place}`, "–");
  }
  const parts: Part[] = list
    ? [LIST_PARTS[list]]
    : part === "policy"
      ? Object.values(SECTIONS)
      : [];
  for (const { title, groups } of parts) {
    const owner = entry || title;
    const rows = groups.find((group) => group.rows === key);
    if (rows)
      return row(owner, rows.title, (value) => rowsInWords(rows, value as Written[], locale));
    const field = groups
      .flatMap((group) => (group.rows ? [] : group.fields))
      .find((each) => each.key === key);
    if (!field) continue;
    const { label, kind, usual } = field;
    if (kind.say === NAMES.say && from && to)
      return { owner, label, ...namesChanged(from, to, locale) };
    return row(
      owner,
      label,
      (value) => kind.say(value, locale),
      usual === undefined ? undefined : kind.say(usual, locale),
    );
  }
  return row("The configuration file", `${part}.${key}`, (value) => namesIn(value).join(", "));
}

/** A long list is cut short when it is said, so what has changed must come first. */
function namesChanged(from: unknown, to: unknown, locale: Locale): { from: string; to: string } {
  const say = (value: unknown, other: unknown): string => {
    const others = new Set(namesIn(other));
    const names = namesIn(value);
    const own = names.filter((name) => !others.has(name));
    return NAMES.say([...own, ...names.filter((name) => others.has(name))], locale);
  };
  return { from: say(from, to), to: say(to, from) };
}
