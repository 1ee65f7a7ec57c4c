// What the policy's pages share: their tabs, the form that carries a draft, and the table of changes.

import type { Child, PropsWithChildren } from "hono/jsx";
import type { Difference } from "../../../../core/changes/written-policy.js";
import type { Element } from "../ui/components.js";
import { count } from "../ui/format.js";
import type { Fields, Visit } from "../ui/site.js";
import { type Draft, isChanged } from "./draft.js";
import type { Locale } from "./kinds.js";
import { differenceInWords } from "./words.js";

const MAX_DIFFERENCES = 300;

const TABS = {
  Settings: "/policy",
  "Costs and floors": "/policy/products",
  Versions: "/policy/versions",
};

export interface EditorProps {
  readonly visit: Visit;
  readonly draft: Draft;
}

export function localeOf({ visit, draft }: EditorProps): Locale {
  return { calendar: visit.calendar, currency: draft.base.currency };
}

export function Tabs({ visit, current }: { visit: Visit; current: keyof typeof TABS }): Element {
  return (
    <nav class="tabs" aria-label="Policy">
      {Object.entries(TABS).map(([name, path]) => (
        <a href={visit.href(path)} aria-current={name === current ? "true" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

/**
 * Each of its buttons names a command. With nothing to type and nothing changed yet it is a GET, so
 * that the browser's Back button works. A limit must never be in an address.
 */
export function DraftForm(props: PropsWithChildren<EditorProps & { fields?: Fields }>): Element {
  const { visit, draft, fields, children } = props;
  const isPosted = fields !== undefined || isChanged(draft);
  const hidden = isPosted
    ? { ...fields, draft: JSON.stringify(draft.edit), csrf: visit.csrf }
    : { version: String(draft.base.version) };
  return (
    <form method={isPosted ? "post" : "get"} action={visit.href("/policy/edit")} class="editor">
      {Object.entries(hidden).map(
        ([name, value]) => value && <input type="hidden" name={name} value={value} />,
      )}
      {children}
    </form>
  );
}

export function Command(props: {
  do: string;
  children: Child;
  class?: string;
  /** For a button whose own words do not say what it acts on. */
  label?: string;
  autofocus?: boolean;
}): Element {
  return (
    <button
      type="submit"
      name="do"
      value={props.do}
      class={props.class}
      aria-label={props.label}
      autofocus={props.autofocus}
    >
      {props.children}
    </button>
  );
}

/** Enter in a field presses a form's first button. The editor then tells a search from a finished form. */
export function OnEnter(): Element {
  return <button type="submit" name="do" value="enter" hidden />;
}

export function Differences(props: {
  label: string;
  differences: readonly Difference[];
  locale: Locale;
  headings: readonly [from: string, to: string];
}): Element {
  const { label, differences, locale, headings } = props;
  if (differences.length === 0) return <p class="empty">Nothing differs.</p>;
  const rows = differences.slice(0, MAX_DIFFERENCES).map((each) => differenceInWords(each, locale));
  const more = differences.length - rows.length;
  return (
    <>
      <table aria-label={label} class="differences">
        <thead>
          <tr>
            {["Setting", ...headings].map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        {[...new Set(rows.map(({ owner }) => owner))].map((owner) => (
          <tbody>
            <tr>
              <th scope="rowgroup" colspan={3}>
                {owner}
              </th>
            </tr>
            {rows
              .filter((row) => row.owner === owner)
              .map((row) => (
                <tr>
                  <td>{row.label}</td>
                  <td>{row.from}</td>
                  <td>
                    <strong>{row.to}</strong>
                  </td>
                </tr>
              ))}
          </tbody>
        ))}
      </table>
      {more > 0 && <p class="hint">And {count(more)} more.</p>}
    </>
  );
}

export function ProductName({ sku, title }: { sku: string; title?: string }): Element {
  return (
    <>
      {title ?? "No longer in the catalog"}
      <small>{sku}</small>
    </>
  );
}
