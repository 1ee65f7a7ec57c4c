import type { ApprovalView, StoreView } from "../../purchase/view-models.js";
import type { DeskKind } from "../page.js";
import type { DeskState } from "../state.js";
import { post } from "./api.js";
import { type Child, facts, h, money } from "./dom.js";
import { actions, button, field, input } from "./forms.js";
import { price, storeName, terms } from "./terms.js";

const QUESTIONS = {
  accept: "Approve this purchase?",
  bid: "Approve a bid beyond your mandate?",
  mandate: "Approve this mandate?",
};

/** What waits for the person, or else what they have allowed, or else how the last request ended. */
export function decision(state: DeskState, kind: DeskKind): Child {
  const { request, approved, outcome, codeHint } = state;
  if (request) return question(request, codeHint);
  if (approved) return approvedOffer(approved, kind);
  // At a desk, the effect of an approval is there to see.
  const isEvident = outcome?.outcome === "approved" && kind !== "link";
  if (!outcome || isEvident) return undefined;
  return h(
    "section",
    { class: "panel stack notice" },
    h("h2", {}, outcome.message),
    kind === "link" && h("p", {}, "You can go back to your assistant."),
  );
}

function question(request: ApprovalView, codeHint?: string): HTMLElement {
  const { id, kind, store, bid, warnings } = request;
  const code = input("code", "", { spellcheck: "false", placeholder: "XXXX-XXXX" });
  const hint = `The code is ${codeHint}. It works once, for this request alone.`;
  return h(
    "section",
    { class: "panel decision pair", "aria-label": "Approval needed" },
    h(
      "div",
      { class: "stack" },
      h("h2", {}, QUESTIONS[kind]),
      bid && store?.offer && bidSummary(bid, store.offer.currency),
      warnings.map((warning) => h("p", { class: "warning" }, warning)),
      store ? deal(store) : changes(request),
    ),
    actions(
      codeHint
        ? field("Approval code", code, hint)
        : kind === "accept" && h("p", {}, "Nothing is paid here. You pay at the store's checkout."),
      [button("Approve", true), () => post("approve", { id, code: code.value })],
      [button("Refuse"), () => post("refuse", { id })],
    ),
  );
}

function bidSummary(bid: string, currency: string): HTMLElement {
  const amount = h("strong", {}, money(bid, currency));
  return h("p", {}, "The bid is ", amount, ". A bid buys nothing. The store now asks:");
}

function deal(view: StoreView): Child {
  const { offer, note } = view;
  return (
    offer && [
      price(offer),
      h("p", {}, "at ", h("strong", {}, storeName(view))),
      note && h("p", { class: "warning" }, note),
      terms(offer),
    ]
  );
}

function changes({ changes, reason }: ApprovalView): Child {
  const rows = changes.map(({ field, from, to }) => [
    field,
    [from && [h("del", {}, from), " → "], h("strong", {}, to)],
  ]);
  return [
    rows.length > 0 ? facts(Object.fromEntries(rows)) : h("p", {}, "Nothing would change."),
    reason && h("p", {}, "Your agent says: ", h("q", {}, reason)),
  ];
}

function approvedOffer(view: StoreView, kind: DeskKind): HTMLElement {
  const offer = { store: view.store, offer_id: view.offer?.untrusted.offer_id };
  const accept = (): ReturnType<typeof post> => post("accept", offer);
  if (view.status === "accepting") {
    const title = h("h2", {}, "The store has not confirmed the Accept yet.");
    const retry = actions([], [button("Accept again", true), accept]);
    return h("section", { class: "panel stack notice" }, title, deal(view), retry);
  }
  const who = kind === "link" ? "Your assistant" : "Your agent";
  return h(
    "section",
    { class: "panel stack good" },
    h("h2", {}, `Approved. ${who} can now accept this offer, once.`),
    deal(view),
    actions(
      [],
      [button("Accept now", true), accept],
      [button("Take the approval back"), () => post("revoke")],
    ),
  );
}
