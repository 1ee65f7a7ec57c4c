import type { ApprovalView, StoreView } from "../../purchase/view-models.js";
import type { DeskState } from "../routes.js";
import { post } from "./api.js";
import { actions, button, type Child, dateTime, facts, h, money } from "./dom.js";
import { labels, terms } from "./offers.js";

const QUESTIONS = {
  accept: "Approve this purchase?",
  bid: "Approve a bid beyond your mandate?",
  mandate: "Approve this mandate?",
};

/** What waits for the person, or else what they have allowed. */
export function decision({ request, approved, codeHint }: DeskState): Child {
  if (!request) return approved && approvedOffer(approved);
  return h(
    "section",
    { class: "panel decision pair", "aria-label": "Approval needed" },
    h(
      "div",
      { class: "stack" },
      h("h2", {}, QUESTIONS[request.kind]),
      request.store ? deal(request.store, request.bid, request.warnings) : changes(request),
    ),
    approvalForm(request.id, codeHint),
  );
}

export function orders(state: DeskState): Child {
  return state.orders.map(({ store, total, currency, pay_by, untrusted }) =>
    h(
      "section",
      { class: "panel stack good" },
      h("h2", {}, "Accepted. Finish at the store's checkout."),
      h("p", { class: "total" }, money(total, currency)),
      labels(untrusted.labels),
      facts({
        Store: store,
        Code: untrusted.code && h("code", {}, untrusted.code),
        [untrusted.kind === "x402" ? "x402 address" : "Checkout"]:
          untrusted.url &&
          h("a", { href: untrusted.url, target: "_blank", rel: "noreferrer" }, untrusted.url),
        Session: untrusted.session_id,
        "Pay by": dateTime(pay_by),
      }),
    ),
  );
}

function deal(
  { store, offer, untrusted }: StoreView,
  bid?: string,
  warnings: string[] = [],
): Child {
  return (
    offer && [
      h("p", { class: "total" }, money(bid ?? offer.total, offer.currency)),
      h("p", {}, "at ", h("strong", {}, store), untrusted.name && ` (${untrusted.name})`),
      bid &&
        h("p", {}, `The store asks ${money(offer.total, offer.currency)}. A bid buys nothing.`),
      warnings.map((warning) => h("p", { class: "warning" }, warning)),
      labels(offer.untrusted.labels),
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

function approvalForm(id: string, codeHint: string): HTMLElement {
  const code = h("input", { autocomplete: "off", spellcheck: "false", placeholder: "XXXX-XXXX" });
  return actions(
    [
      h("label", {}, "Approval code", code),
      h("p", { class: "soft" }, `The code is ${codeHint}. It works once, for this request alone.`),
    ],
    [button("Approve", true), () => post("/approve", { id, code: code.value })],
    [button("Refuse"), () => post("/refuse", { id })],
  );
}

function approvedOffer(view: StoreView): HTMLElement {
  const offer = { store: view.store, offer_id: view.offer?.untrusted.offer_id };
  return h(
    "section",
    { class: "panel stack good" },
    h("h2", {}, "Approved. Your agent can now accept this offer, once."),
    deal(view),
    actions(
      [],
      [button("Accept now", true), () => post("/tools/accept_offer", offer)],
      [button("Take the approval back"), () => post("/revoke")],
    ),
  );
}
