import type { ToolResult } from "../../mcp/tools.js";
import type { StepFailure } from "../../purchase/errors.js";

export type Child = Node | string | false | undefined | readonly Child[];

export function children(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(children);
  return child ? [child as Node | string] : [];
}

/** Strings become text nodes, so nothing that a store wrote can become markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...content: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children(content));
  return element;
}

export function facts(rows: Record<string, Child>): HTMLElement {
  const given = Object.entries(rows).filter(([, value]) => value);
  return h(
    "dl",
    {},
    given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

export function button(label: string, primary = false): HTMLButtonElement {
  return h("button", primary ? { class: "primary" } : {}, label);
}

/** A form whose buttons call the server, and which shows a refusal in place. */
export function actions(
  fields: Child,
  ...choices: [HTMLButtonElement, () => Promise<ToolResult>][]
): HTMLFormElement {
  const error = h("p", { class: "error", role: "alert" });
  const buttons = choices.map(([choice]) => choice);
  const form = h("form", {}, fields, h("div", { class: "buttons" }, buttons), error);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [, act] = choices.find(([choice]) => choice === event.submitter) ?? [];
    for (const choice of buttons) choice.disabled = true;
    const result = await act?.();
    for (const choice of buttons) choice.disabled = false;
    error.textContent = (result?.error as StepFailure | undefined)?.message ?? "";
  });
  return form;
}

export function money(amount: string, currency: string): string {
  // The protocol fixes each currency's decimals, and Intl must not round them away.
  const minimumFractionDigits = amount.split(".")[1]?.length ?? 0;
  const options = { style: "currency", currency, minimumFractionDigits } as const;
  return new Intl.NumberFormat(undefined, options).format(amount as `${number}`);
}

export function dateTime(timestamp: string): string {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
