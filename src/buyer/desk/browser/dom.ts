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

export function money(amount: string, currency: string): string {
  // The protocol fixes each currency's decimals, and Intl must not round them away.
  const minimumFractionDigits = amount.split(".")[1]?.length ?? 0;
  const options = { style: "currency", currency, minimumFractionDigits } as const;
  return new Intl.NumberFormat(undefined, options).format(amount as `${number}`);
}

export function dateTime(timestamp: string): string {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
