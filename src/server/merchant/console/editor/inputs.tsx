// One field of the editor with its hint and its fault, and the list of faults above a form.

import type { Element } from "../ui/components.js";
import type { Field } from "./fields.js";
import type { Locale } from "./kinds.js";

const MAX_LINES_SHOWN = 8;

function idOf(key: string): string {
  return `field-${encodeURIComponent(key).replaceAll("%", "-")}`;
}

export function Input(props: {
  field: Field;
  text?: string;
  fault?: string;
  locale: Locale;
  /** What the field belongs to, where a page has several with one label. */
  within?: string;
}): Element {
  const { field, text = "", fault, locale, within } = props;
  const { key, label, kind, hint, usual } = field;
  const id = idOf(key);
  const shared = {
    id,
    name: key,
    autocomplete: "off",
    "aria-invalid": fault ? "true" : undefined,
    "aria-describedby":
      [fault && `${id}-fault`, hint && `${id}-hint`].filter(Boolean).join(" ") || undefined,
  } as const;
  const { control, options = {} } = kind;

  function box(): Element {
    if (control === "checkbox") return <input {...shared} type="checkbox" checked={text !== ""} />;
    if (control === "datetime-local") return <input {...shared} type={control} value={text} />;
    if (control === "lines") {
      const rows = Math.min(MAX_LINES_SHOWN, text.split("\n").length + 1);
      return (
        <textarea {...shared} rows={rows} autocapitalize="off" spellcheck={false}>
          {text}
        </textarea>
      );
    }
    if (control !== "select") {
      const placeholder = usual === undefined ? undefined : kind.show(usual, locale);
      return <input {...shared} inputmode={control} value={text} placeholder={placeholder} />;
    }
    return (
      <select {...shared}>
        {Object.entries(options).map(([value, words]) => (
          <option value={value} selected={value === text}>
            {words}
          </option>
        ))}
      </select>
    );
  }

  return (
    <div class={`entry ${control}`}>
      <label for={id}>
        {label}
        {kind.unit && ` (${kind.unit(locale)})`}
        {within && <span class="unseen">, {within}</span>}
      </label>
      {box()}
      {fault && (
        <small id={`${id}-fault`} class="fault">
          This {fault}.
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A fault with no key is not about a field on this page. */
export function FaultList({
  faults,
}: {
  faults: readonly { key?: string; text: string }[];
}): Element {
  return (
    <>
      {faults.length > 0 && (
        <ul class="faults" aria-label="What to change">
          {faults.map(({ key, text }) => (
            <li>{key ? <a href={`#${idOf(key)}`}>{text}</a> : text}</li>
          ))}
        </ul>
      )}
    </>
  );
}
