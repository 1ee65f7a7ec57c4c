import { shortName } from "../../../lib/plain-text.js";
import type { DeskState } from "../state.js";
import { type Child, h } from "./dom.js";

export function auditTrail(state: DeskState, canExport: boolean): Child {
  const events = state.auditTrail
    .toReversed()
    .map(({ at, actor, store, summary }) =>
      h(
        "li",
        {},
        h("time", { datetime: at }, new Date(at).toTimeString().slice(0, 8)),
        h("strong", {}, actor === "person" ? "you" : actor),
        h("span", {}, summary, store && h("span", { class: "soft" }, ` ${shortName(store)}`)),
      ),
    );
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Audit trail"),
      canExport && h("a", { href: "/audit-trail.json" }, "Export"),
    ),
    events.length > 0
      ? h("ol", { class: "events", tabindex: "0", "aria-label": "Events, newest first" }, events)
      : h("p", { class: "soft" }, "Nothing has happened yet."),
  ];
}
