// What a form of the editor is about: a section of the policy, or one entry of a list.

import { entriesOf, type ListName, type Written } from "../../../../core/changes/written-policy.js";
import type { FieldFault } from "../../../../protocol/parse.js";
import { faultsIn } from "../../policy-edits.js";
import type { MerchantServices } from "../../state.js";
import { sentenceCase } from "../ui/format.js";
import { withEntry } from "./draft.js";
import { LIST_PARTS, type Part, SECTIONS } from "./fields.js";
import { type Faults, fieldAt, type Typed, valueAt, writeTyped } from "./form.js";
import type { Locale } from "./kinds.js";
import { ruleFrom, STARTS, type Start } from "./starts.js";
import { entryName, faultInWords, isList, messageInWords } from "./words.js";

export interface Target {
  /** Such as `limits`, `rules.2`, `perks.new` or `rules.weekend`. */
  readonly id: string;
  readonly title: string;
  readonly part: Part;
  readonly written: Written;
  readonly list?: ListName;
  /** Where it is in its list, unless it is new. */
  readonly index?: number;
  /** Where it goes, unless the merchant moves it. */
  readonly position?: number;
  readonly start?: Start;
}

export function targetOf(
  id: string,
  policy: Written,
  locale: Locale,
  now: number,
): Target | undefined {
  const section = Object.entries(SECTIONS).find(([name]) => name === id)?.[1];
  if (section) return { id, title: section.title, part: section, written: policy };
  const [list = "", which = ""] = id.split(".");
  if (!isList(list)) return undefined;
  const part = LIST_PARTS[list];
  const entries = entriesOf(policy, list);
  const index = Number(which);
  const entry = entries[index];
  if (entry) {
    const title = `${sentenceCase(part.one)} “${entryName(list, entry, index, locale)}”`;
    return { id, title, part, written: entry, list, index, position: index };
  }
  const start = list === "rules" ? STARTS.get(which) : undefined;
  if (!start && which !== "new") return undefined;
  const written = start ? ruleFrom(start, policy, locale.calendar, now) : {};
  const position = start?.goesFirst ? 0 : entries.length;
  return { id, title: start?.title ?? `A new ${part.one}`, part, written, list, position, start };
}

/** The policy with what was typed. Faults elsewhere in it are left for the preview to name. */
export function applyTyped(
  { config }: MerchantServices,
  policy: Written,
  { part, list, index, position, start, written: original }: Target,
  typed: Typed,
  locale: Locale,
): { policy: Written; faults: Faults } {
  const { written, faults } = writeTyped(part, original, typed, locale);
  const next = list
    ? withEntry(policy, list, { from: index, to: position, entry: written })
    : written;
  const prefix = list ? `${list}.${position}` : "";
  for (const { field: name, message } of faultsIn(config, next)) {
    // A repeated name is blamed on the later of the two entries, which may be the other one.
    const isRepeat = list && message.includes("second time") && pathOf(name).startsWith(list);
    const path = isRepeat ? pathOf(name).replace(/\.\d+/, `.${position}`) : pathOf(name);
    if (list && !`${path}.`.startsWith(`${prefix}.`)) continue;
    const field = fieldAt(part, list ? path.slice(prefix.length + 1) : path);
    const key = field?.key ?? "";
    if ((field ?? list) && !faults.has(key)) faults.set(key, faultInWords(message, part, field));
  }
  const { keys = [], fault = "" } = start?.needs ?? {};
  if (keys[0] && keys.every((key) => valueAt(written, key) === undefined))
    faults.set(keys[0], fault);
  return { policy: next, faults };
}

/** One of the API's faults as a sentence, for a page that does not have its field. */
export function faultInPolicy(
  { field, message }: FieldFault,
  policy: Written,
  locale: Locale,
): string {
  const path = pathOf(field);
  const [list = "", index, ...rest] = path.split(".");
  const ids = isList(list) ? [`${list}.${index}`] : Object.keys(SECTIONS);
  for (const target of ids.flatMap((id) => targetOf(id, policy, locale, 0) ?? [])) {
    const found = fieldAt(target.part, target.list ? rest.join(".") : path);
    const subject = found ? `${target.title}: “${found.label}”` : target.list && target.title;
    if (subject) return `${subject} ${faultInWords(message, target.part, found)}.`;
  }
  return `${field === "restore" ? "That version" : "This"} ${messageInWords(message)}.`;
}

/** `policy.rules[2].name` becomes `rules.2.name`. */
function pathOf(field: string): string {
  return field.replace(/^policy\.?/, "").replace(/\[(\d+)\]/g, ".$1");
}
