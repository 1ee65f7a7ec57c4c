import { shortName } from "../../../lib/plain-text.js";
import type { StoreView } from "../../purchase/view-models.js";
import type { DeskState } from "../state.js";
import { post } from "./api.js";
import { type Child, h } from "./dom.js";
import { actions, button } from "./forms.js";
import { checkForAnswer, price, rounds, terms } from "./terms.js";

const STATUS_WORDS: Partial<Record<StoreView["status"], string>> = {
  accepting: "not confirmed",
  dropped: "no offer",
  redeemed: "paid",
  superseded: "replaced",
};

/** Without `canAct`, the offers are only shown. */
export function offers(state: DeskState, canAct: boolean): Child {
  const { stores, caveats, no_deal, waiting_for } = state.comparison;
  if (stores.length === 0 && !(canAct && state.mandate)) return undefined;
  const isFree = canAct && !state.request && !state.approved && !waiting_for;
  const start = button(stores.length > 0 ? "Negotiate again" : "Negotiate", stores.length === 0);
  const waiting = waiting_for?.map(shortName).join(", ");
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Offers"),
      isFree && state.mandate && state.listed > 0 && actions([], [start, () => post("negotiate")]),
    ),
    isFree &&
      stores.some(({ offer }) => offer?.review_pending) &&
      h(
        "p",
        { class: "soft" },
        "Negotiating again gives up the bid that a merchant is looking at.",
      ),
    waiting && h("p", { class: "panel notice" }, `Waiting for ${waiting} before comparing.`),
    [no_deal, ...caveats].map((text) => text && h("p", { class: "panel notice" }, text)),
    stores.length === 0
      ? h("p", { class: "panel soft" }, `No offers yet. ${nextStep(state)}`)
      : h(
          "div",
          { class: "cards" },
          stores.map((view) => card(view, state, isFree)),
        ),
  ];
}

function nextStep({ listed }: DeskState): string {
  return listed > 0
    ? "Negotiate asks each store, and haggles within your mandate. It buys nothing."
    : "No store is known yet. Change the mandate, and search a store by its address.";
}

function card(view: StoreView, state: DeskState, isFree: boolean): HTMLElement {
  const { store, status, waiting, note, offer, untrusted } = view;
  const isBest = state.comparison.recommended?.store === store;
  const isLive = status === "open" || status === "accepting";
  const badge = isBest && status === "open" ? "recommended" : (STATUS_WORDS[status] ?? status);
  const review = button("Review this offer", isBest);
  review.setAttribute("aria-label", `Review this offer from ${shortName(store)}`);
  // Always four parts, which line up across the cards.
  const parts: Child[] = [
    [
      h("span", { class: "badge" }, waiting ? "waiting for the store" : badge),
      h(
        "div",
        {},
        h("h3", {}, untrusted.name ?? shortName(store)),
        h(
          "p",
          { class: "soft" },
          `${shortName(store)} · reliability ${Math.round(view.score * 100)}%`,
        ),
      ),
    ],
    offer && price(offer),
    [
      [note, ...view.lost_because].map((text) => text && h("p", { class: "warning" }, text)),
      untrusted.detail && h("p", { class: "soft" }, untrusted.detail),
      isFree && isLive && actions([], [review, () => post("review", { store })]),
      isFree && offer?.review_pending && checkForAnswer(),
    ],
    offer && [terms(offer), rounds(view)],
  ];
  return h(
    "article",
    { class: isBest || status === "accepted" || status === "redeemed" ? "panel good" : "panel" },
    parts.map((part) => h("div", { class: "stack" }, part)),
  );
}
