// The form for one section of the policy, or for one rule, perk or payment term.

import { entriesOf } from "../../../../core/changes/written-policy.js";
import type { Element } from "../ui/components.js";
import { policyOf } from "./draft.js";
import type { Field, Group } from "./fields.js";
import { cellsOf, type Faults, fieldAt, rowCount, type Typed } from "./form.js";
import { Command, DraftForm, type EditorProps, localeOf, OnEnter } from "./frame.js";
import { FaultList, Input } from "./inputs.js";
import { choice } from "./kinds.js";
import { type Found, Picker } from "./picker.js";
import type { Target } from "./target.js";
import { entryName } from "./words.js";

const BLANK_ROWS = 2;

interface Props extends EditorProps {
  readonly target: Target;
  readonly typed: Typed;
  readonly faults: Faults;
  readonly found?: Found;
  /** The command that brought the form back, whose place on it gets the focus. */
  readonly after?: string;
}

export function PartForm(props: Props): Element {
  const { visit, draft, target, faults } = props;
  const listed = [...faults].map(([key, fault]) => ({
    key,
    text: `“${fieldAt(target.part, key)?.label ?? target.title}” ${fault}.`,
  }));
  return (
    <>
      <h1>{target.title}</h1>
      <p class="hint">
        {target.start?.about} {target.part.hint}
      </p>
      <FaultList faults={listed} />
      <DraftForm visit={visit} draft={draft} fields={{ part: target.id }}>
        <OnEnter />
        {target.part.groups.map((group, index) => (
          <GroupCard {...props} group={group} isFirst={index === 0} />
        ))}
        <div class="commands">
          <Command do="preview" class="primary">
            See what it changes
          </Command>
          <Command do="keep">Keep, and edit something else</Command>
          <Command do="cancel" class="quiet">
            Cancel
          </Command>
        </div>
      </DraftForm>
    </>
  );
}

function GroupCard(props: Props & { group: Group; isFirst: boolean }): Element {
  const { group, isFirst, target, typed, faults, found, after } = props;
  const locale = localeOf(props);
  const input = (field: Field, within?: string): Element => (
    <Input
      field={field}
      text={typed[field.key]}
      fault={faults.get(field.key)}
      locale={locale}
      within={within}
    />
  );
  const rows = group.rows
    ? Array.from({ length: rowCount(group, typed) + BLANK_ROWS }, (_, row) => cellsOf(group, row))
    : [group.fields];
  const hasFocus = after === (group.hasPicker ? "find" : `more:${group.rows}`);
  const isUsed = rows
    .flat()
    .some(({ key }) => typed[key] || faults.has(key) || target.start?.needs?.keys.includes(key));
  const body = (
    <>
      {group.hint && <p class="hint">{group.hint}</p>}
      {rows.map((fields, row) => (
        <div class={group.rows ? "inputs row" : "inputs"}>
          {fields.map((field) => input(field, group.rows && `row ${row + 1}`))}
          {isFirst && target.list === "rules" && <Position {...props} />}
        </div>
      ))}
      {group.rows && (
        <div class="commands">
          <Command do={`more:${group.rows}`} autofocus={hasFocus}>
            More rows
          </Command>
        </div>
      )}
      {group.hasPicker && found && (
        <Picker group={group} typed={typed} found={found} hasFocus={hasFocus} />
      )}
    </>
  );
  if (!group.isRare) {
    return (
      <section class="card">
        <h2>{group.title}</h2>
        {body}
      </section>
    );
  }
  return (
    <details class="card" open={isUsed || hasFocus}>
      <summary>
        <h2>{group.title}</h2>
      </summary>
      <div class="editor">{body}</div>
    </details>
  );
}

function Position(props: Props): Element {
  const { target, draft } = props;
  const locale = localeOf(props);
  const others = entriesOf(policyOf(draft), "rules")
    .map((rule, index) => `After “${entryName("rules", rule, index, locale)}”`)
    .filter((_, index) => index !== target.index);
  const kind = choice(Object.fromEntries(["First", ...others].entries()));
  const field = { key: "position", label: "Place among the rules", kind };
  return (
    <>
      {others.length > 0 && <Input field={field} text={String(target.position)} locale={locale} />}
    </>
  );
}
