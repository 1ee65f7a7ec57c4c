// Redraws the parts of a page, without losing what the person is typing or where they are.
import { isActing, showTrouble } from "./api.js";
import { type Child, children } from "./dom.js";

export interface Region {
  readonly id: string;
  /** The region is drawn again only when this changes. */
  readonly data: unknown;
  content(): Child;
  /** Names what the person must see next, such as a request. Focus goes there when it changes. */
  readonly news?: string;
}

const drawn = new Map<string, { data: string; news?: string }>();

/** The regions come in the order of their claim to the focus. */
export function draw(regions: readonly Region[]): void {
  const active = document.activeElement;
  const changed: HTMLElement[] = [];
  let withNews: HTMLElement | undefined;
  let home: HTMLElement | undefined;
  for (const { id, data, content, news } of regions) {
    const element = document.getElementById(id);
    const [before, now] = [drawn.get(id), { data: JSON.stringify([data]), news }];
    if (!element || before?.data === now.data) continue;
    if (element.contains(active)) home = element;
    if (before && news && news !== before.news) withNews ??= element;
    drawn.set(id, now);
    element.replaceChildren(...children(content()));
    changed.push(element);
  }

  // What was refused earlier is no longer the latest word.
  if (withNews) showTrouble("action", undefined);
  const isTyping = active instanceof HTMLInputElement && active.isConnected && !isActing();
  if (withNews && !isTyping) focusHeading([withNews]);
  else if (home && active && !focusTwin(home, active)) focusHeading([home, ...changed]);
}

/** Moves to the control that has taken the place of the one that had the focus. */
function focusTwin(region: HTMLElement, old: Element): boolean {
  const name = (element: Element): string =>
    element.getAttribute("name") ?? element.getAttribute("aria-label") ?? element.textContent;
  const twin = [...region.querySelectorAll<HTMLElement>(old.tagName)].find(
    (element) => name(element) === name(old),
  );
  if (twin && old.hasAttribute("tabindex")) twin.tabIndex = (old as HTMLElement).tabIndex;
  twin?.focus({ preventScroll: true });
  return twin === document.activeElement;
}

function focusHeading(regions: readonly HTMLElement[]): void {
  const headings = [...regions, document].map((each) => each.querySelector<HTMLElement>("h1, h2"));
  const heading = headings.find(Boolean);
  if (!heading) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  (heading.closest("section") ?? heading).scrollIntoView({ block: "nearest" });
}
