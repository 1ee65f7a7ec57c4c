import { shortName } from "../../../lib/plain-text.js";
import type { OfferView, StoreView } from "../../purchase/view-models.js";
import type { DeskState } from "../routes.js";
import { post } from "./api.js";
import { actions, button, type Child, dateTime, facts, h, money } from "./dom.js";

export function offers(state: DeskState): Child {
  const { stores, caveats, no_deal } = state.comparison;
  const start = button(stores.length > 0 ? "Negotiate again" : "Negotiate", stores.length === 0);
  const canStart = state.mandate && state.listed > 0 && !state.request && !state.approved;
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Offers"),
      canStart && actions([], [start, () => post("/tools/negotiate")]),
    ),
    [no_deal, ...caveats].map((text) => text && h("p", { class: "warning" }, text)),
    stores.length === 0
      ? h("p", { class: "panel soft" }, `No offers yet. ${nextStep(state)}`)
      : h(
          "div",
          { class: "cards" },
          stores.map((view) => card(view, state)),
        ),
  ];
}

function nextStep({ mandate, listed }: DeskState): string {
  if (!mandate) return "Set a mandate below, or let your agent propose one.";
  if (listed > 0) return "They appear here as they come in.";
  return "Let your agent name the stores, or give their addresses when you start the desk.";
}

export function terms(offer: OfferView): HTMLElement {
  const { currency, estimate, untrusted } = offer;
  return facts({
    Goods: untrusted.lines.map(({ quantity, title, sku }) =>
      h("div", {}, `${quantity} × ${title} (${sku})`),
    ),
    Delivery: offer.delivery ? `by ${offer.delivery}` : "not stated",
    List: money(offer.list_total, currency),
    Tax: offer.tax,
    Estimate: estimate && `${money(estimate, currency)} with your allowance`,
    Perks: untrusted.perks.join("; "),
    Review: offer.review_pending && "the merchant is looking at the last bid",
    Expires: dateTime(offer.expires_at),
  });
}

export function labels(texts: readonly string[]): HTMLElement {
  const items = texts.map((text) => h("li", {}, text));
  return h("ul", { class: "labels", "aria-label": "The store's price labels" }, items);
}

function card(view: StoreView, state: DeskState): HTMLElement {
  const { store, status, offer, untrusted } = view;
  const best = state.comparison.recommended?.store === store;
  const ask = (): ReturnType<typeof post> => post("/tools/request_approval", { store });
  const canAsk = status === "open" && !state.request && !state.approved;
  // Always four parts, which line up across the cards.
  const parts: Child[] = [
    [
      h("span", { class: "badge" }, best ? "recommended" : status),
      h(
        "div",
        {},
        h("h3", {}, untrusted.name ?? shortName(store)),
        h("p", { class: "soft" }, `${store} · score ${view.score.toFixed(2)}`),
      ),
    ],
    offer && [
      h("p", { class: "total" }, money(offer.total, offer.currency)),
      labels(offer.untrusted.labels),
    ],
    [
      view.lost_because.map((reason) => h("p", { class: "warning" }, reason)),
      untrusted.detail && h("p", { class: "soft" }, untrusted.detail),
      canAsk && actions([], [button("Review this offer", best), ask]),
      canAsk && offer?.review_pending && checkForAnswer(),
    ],
    offer && [terms(offer), rounds(view, offer.currency)],
  ];
  return h(
    "article",
    { class: best || status === "accepted" ? "panel good" : "panel" },
    parts.map((part) => h("div", { class: "stack" }, part)),
  );
}

/** The merchant's answer redraws the card, so this form stays only if there is none yet. */
function checkForAnswer(): HTMLElement {
  const status = h("p", { class: "soft", role: "status" });
  const check = async (): ReturnType<typeof post> => {
    status.textContent = "";
    const result = await post("/tools/compare_offers");
    if (!result.error) status.textContent = "No answer yet.";
    return result;
  };
  const form = actions([], [button("Check for an answer"), check]);
  form.append(status);
  return form;
}

function rounds(view: StoreView, currency: string): HTMLElement {
  const head = ["Round", "Our bid", "Their ask"].map((name) => h("th", { scope: "col" }, name));
  const rows = view.rounds.map(({ bid, ask }, round) => {
    const name = round === 0 ? "Opening" : bid ? String(round) : "Review";
    const cells = [name, bid ? money(bid, currency) : "–", money(ask, currency)];
    return h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    );
  });
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows));
}
