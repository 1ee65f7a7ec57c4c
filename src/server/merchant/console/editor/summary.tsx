// The whole policy in words, with a button for each part of it.

import type { Child, PropsWithChildren } from "hono/jsx";
import {
  entriesOf,
  LISTS,
  type ListName,
  type Written,
} from "../../../../core/changes/written-policy.js";
import type { Element } from "../ui/components.js";
import { policyOf } from "./draft.js";
import { LIST_PARTS, type Part, SECTIONS } from "./fields.js";
import { Command, DraftForm, type EditorProps, localeOf } from "./frame.js";
import type { Locale } from "./kinds.js";
import { STARTS } from "./starts.js";
import { entryName, type Said, settingsInWords } from "./words.js";

interface Props {
  readonly policy: Written;
  readonly locale: Locale;
  /** Without it, there are no buttons. */
  readonly isEditable?: boolean;
  /** The command whose button has the focus, so that a rule can be moved on by keyboard. */
  readonly focus?: string;
}

export function EditableSummary(
  props: PropsWithChildren<EditorProps & { focus?: string }>,
): Element {
  return (
    <DraftForm visit={props.visit} draft={props.draft}>
      {props.children}
      <Summary
        policy={policyOf(props.draft)}
        locale={localeOf(props)}
        focus={props.focus}
        isEditable
      />
    </DraftForm>
  );
}

export function Summary(props: Props): Element {
  const { limits, ...others } = SECTIONS;
  const [rules, ...lists] = LISTS;
  return (
    <>
      <Section {...props} id="limits" part={limits} />
      <List {...props} list={rules} />
      <div class="pair">
        {Object.entries(others).map(([id, part]) => (
          <Section {...props} id={id} part={part} />
        ))}
        {lists.map((list) => (
          <List {...props} list={list} />
        ))}
      </div>
    </>
  );
}

function Panel({
  part,
  button,
  children,
}: PropsWithChildren<{ part: Part; button: Child }>): Element {
  return (
    <section class="card">
      <div class="heading">
        <h2>{part.title}</h2>
        {button}
      </div>
      <p class="hint">{part.hint}</p>
      {children}
    </section>
  );
}

function Section({
  id,
  part,
  policy,
  locale,
  isEditable,
}: Props & { id: string; part: Part }): Element {
  const settings = settingsInWords(part.groups, policy, locale);
  const hasNoLimit = id === "limits" && !(policy.max_discount ?? policy.min_margin);
  const button = isEditable && (
    <Command
      do={`open:${id}`}
      label={`Edit ${part.title.toLowerCase()}`}
      class={hasNoLimit ? "primary" : undefined}
    >
      Edit
    </Command>
  );
  return (
    <Panel part={part} button={button}>
      {hasNoLimit && (
        <p class="caution">
          There is no largest discount or least margin yet. Only a rule, or a product's own floor,
          allows a discount.
        </p>
      )}
      {settings.length > 0 ? <Settings settings={settings} /> : <p>None.</p>}
    </Panel>
  );
}

function List(props: Props & { list: ListName }): Element {
  const { list, policy, isEditable } = props;
  const part = LIST_PARTS[list];
  const entries = entriesOf(policy, list);
  return (
    <Panel
      part={part}
      button={isEditable && <Command do={`open:${list}.new`}>Add a {part.one}</Command>}
    >
      {entries.length === 0 ? (
        <p>None.</p>
      ) : (
        <ol class="entries">
          {entries.map((entry, index) => (
            <Entry {...props} entry={entry} index={index} isLast={index === entries.length - 1} />
          ))}
        </ol>
      )}
      {isEditable && list === "rules" && (
        <div class="starts">
          <h3>Or begin with one of these</h3>
          {[...STARTS].map(([id, { title, about }]) => (
            <Command do={`open:rules.${id}`}>
              {title}
              <small>{about}</small>
            </Command>
          ))}
        </div>
      )}
    </Panel>
  );
}

function Entry(
  props: Props & { list: ListName; entry: Written; index: number; isLast: boolean },
): Element {
  const { list, entry, index, isLast, locale, isEditable, focus } = props;
  const name = entryName(list, entry, index, locale);
  const [first, ...rest] = LIST_PARTS[list].groups;
  const unnamed = { title: "", fields: first?.fields.slice(1) ?? [] };
  const isForAll = Object.keys(entry.when ?? {}).length === 0;
  const settings: Said[] = [
    ...(isForAll ? [["Applies to", "Every request"] as const] : []),
    ...settingsInWords([unnamed, ...rest], entry, locale),
  ];
  const command = (verb: string, words: string, style?: string): Element => (
    <Command
      do={`${verb}:${list}.${index}`}
      label={`${words}: ${name}`}
      class={style}
      autofocus={focus === `${verb}:${list}.${index}`}
    >
      {words}
    </Command>
  );
  return (
    <li>
      <div class="heading">
        <h3>{list === "rules" ? `${index + 1}. ${name}` : name}</h3>
        {isEditable && (
          <div class="commands">
            {list === "rules" && index > 0 && command("up", "Up")}
            {list === "rules" && !isLast && command("down", "Down")}
            {command("open", "Edit")}
            {command("remove", "Remove", "danger")}
          </div>
        )}
      </div>
      <Settings settings={settings} />
    </li>
  );
}

function Settings({ settings }: { settings: readonly Said[] }): Element {
  return (
    <dl class="facts settings">
      {settings.map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
