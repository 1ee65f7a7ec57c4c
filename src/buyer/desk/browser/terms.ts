// How an offer and an order are shown, on every page.
import { shortName } from "../../../lib/plain-text.js";
import type { OfferView, OrderView, StoreView } from "../../purchase/view-models.js";
import { post } from "./api.js";
import { type Child, dateTime, facts, h, money } from "./dom.js";
import { actions, button } from "./forms.js";

/** The only place that shows an offered price, so that none can appear without its labels. */
export function price({ total, currency, untrusted }: OfferView | OrderView): Child {
  const labels = untrusted.labels.map((text) => h("li", {}, text));
  return [
    h("p", { class: "total" }, money(total, currency)),
    h("ul", { class: "labels", "aria-label": "The store's price labels" }, labels),
  ];
}

export function terms(offer: OfferView): HTMLElement {
  const { currency, estimate, untrusted } = offer;
  const quote = untrusted.quote_url;
  return facts({
    Goods: goods(untrusted.lines),
    List: money(offer.list_total, currency),
    Perks: untrusted.perks.join("; "),
    Delivery: offer.delivery ? `by ${offer.delivery}` : "not stated",
    Payment: untrusted.payment_terms?.replace(/^net_(\d+)$/, "within $1 days"),
    Reference: untrusted.reference,
    Tax: offer.tax === "included" ? "included" : "added at checkout",
    Estimate: estimate && `${money(estimate, currency)} with your allowance`,
    Review: offer.review_pending && "the merchant is looking at the request",
    Expires: dateTime(offer.expires_at),
    Quote:
      quote && h("a", { href: quote, target: "_blank", rel: "noreferrer" }, "Print or forward"),
  });
}

/** `unbidRound` names a later round that no bid led to. */
export function rounds({ rounds, offer }: StoreView, unbidRound = "Review"): Child {
  if (!offer) return undefined;
  const head = ["Round", "Your bid", "Their price"].map((name) => h("th", { scope: "col" }, name));
  const rows = rounds.map(({ bid, ask }, round) => {
    const name = round === 0 ? "Opening" : bid ? String(round) : unbidRound;
    const cells = [name, bid ? money(bid, offer.currency) : "–", money(ask, offer.currency)];
    return h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    );
  });
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows));
}

/** The address is always given, because a store can call itself anything. */
export function storeName({ store, untrusted }: StoreView | OrderView): string {
  return untrusted.name ? `${untrusted.name} (${shortName(store)})` : shortName(store);
}

export function order(view: OrderView): HTMLElement {
  const { status, summary, note, pay_by, untrusted } = view;
  const { kind, code, url } = untrusted;
  const isPayable = status === "accepted";
  return h(
    "section",
    { class: isPayable || status === "redeemed" ? "panel stack good" : "panel stack" },
    h("h2", {}, summary),
    note && h("p", { class: "warning" }, note),
    price(view),
    url && kind !== "x402" && h("a", { href: url, class: "button" }, "Go to checkout"),
    facts({
      Code: code && h("code", {}, code),
      Goods: goods(untrusted.lines),
      Perks: untrusted.perks.join("; "),
      Store: storeName(view),
      "x402 address": kind === "x402" && url,
      Session: untrusted.session_id,
      "Pay by": isPayable && dateTime(pay_by),
    }),
  );
}

/** News redraws the region, so this form stays only if there is none yet. */
export function checkForAnswer(): HTMLElement {
  const status = h("p", { class: "soft said", role: "status" });
  const check = async (): ReturnType<typeof post> => {
    status.textContent = "";
    const result = await post("refresh");
    if (!result.error) status.textContent = "No answer yet.";
    return result;
  };
  const form = actions([], [button("Check for an answer"), check]);
  form.append(status);
  return form;
}

function goods(lines: OfferView["untrusted"]["lines"]): Child {
  return lines.map(({ quantity, title, sku }) => h("div", {}, `${quantity} × ${title} (${sku})`));
}
