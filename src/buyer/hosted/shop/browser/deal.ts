import { post } from "../../../desk/browser/api.js";
import { type Child, h, money } from "../../../desk/browser/dom.js";
import {
  actions,
  amountField,
  button,
  field,
  input,
  valuesIn,
} from "../../../desk/browser/forms.js";
import { checkForAnswer, price, rounds, terms } from "../../../desk/browser/terms.js";
import type { OfferView, OrderView, StoreView } from "../../../purchase/view-models.js";
import type { ShopProduct } from "../products.js";
import type { PerkChoice, ShopperState } from "../shopper.js";

const ENDINGS: Partial<Record<StoreView["status"], string>> = {
  expired: "The offer has expired.",
  rejected: "You turned the offer down.",
};

const query = new URLSearchParams(location.search);
/** What was last sent, since a refusal draws the form anew. */
let typed: Record<string, string> = {
  quantity: /^[1-9]\d{0,5}$/.exec(query.get("quantity") ?? "")?.[0] ?? "1",
};

/** The store's offer while there is one, and otherwise the way to ask for one. */
export function deal(product: ShopProduct, state: ShopperState): Child {
  const { deal: view, orders } = state;
  if (view?.offer && view.status === "open") return openOffer(view, view.offer, state);
  if (view?.offer && view.status === "accepting") return unconfirmed(view, view.offer);
  if (view?.offer?.review_pending) {
    const title = h("h2", {}, "The store is looking at your request");
    return h(
      "section",
      { class: "panel stack notice" },
      title,
      h("p", {}, view.note),
      checkForAnswer(),
    );
  }
  const notice = state.isListOnly ? listPriceOnly(product) : ending(state);
  if (orders[0]?.status === "accepted") {
    return [notice, h("details", {}, h("summary", {}, "Make another offer"), askForm(product))];
  }
  if (!product.available) return h("p", { class: "panel notice" }, "This product is sold out.");
  return [notice, askForm(product)];
}

function listPriceOnly({ url }: ShopProduct): Child {
  return h(
    "section",
    { class: "panel stack notice" },
    h("h2", {}, "The store makes no offers on this just now."),
    h("p", {}, "You can buy it at the list price, or ask again later."),
    h("a", { href: url, class: "button" }, "Buy at the list price"),
  );
}

function ending({ deal: view, orders }: ShopperState): Child {
  if (!view) return undefined;
  // An order's own panel says how it ended.
  const [order] = orders;
  const isOrdered =
    view.status === "expired" && order?.status !== "accepted" && order?.total === view.offer?.total;
  const title =
    view.status === "dropped" ? view.lost_because[0] : !isOrdered && ENDINGS[view.status];
  const { detail } = view.untrusted;
  return (
    title &&
    h("section", { class: "panel stack notice" }, h("h2", {}, title), detail && h("p", {}, detail))
  );
}

function askForm({ sku, currency }: ShopProduct): HTMLElement {
  const fields = h(
    "div",
    { class: "fields wide" },
    amountField("Your price in total", input("total", typed.total), () => currency),
    field("Quantity", input("quantity", typed.quantity, { inputmode: "numeric" })),
  );
  const context = { sku, currency, market: query.get("market"), language: navigator.language };
  const ask = (more: object): ReturnType<typeof post> => {
    typed = valuesIn(fields);
    return post("ask", { ...context, ...typed, ...more });
  };
  return h(
    "section",
    { class: "panel stack" },
    h("h2", {}, "Name your price"),
    actions(
      [
        fields,
        h("p", { class: "soft" }, "The store answers at once. A bid commits you to nothing."),
      ],
      [button("Make this offer", true), () => ask({})],
      [button("See the store's offer"), () => ask({ total: undefined })],
    ),
  );
}

function openOffer(view: StoreView, offer: OfferView, { perks, remarks }: ShopperState): Child {
  const { offer_id } = offer.untrusted;
  const { bid } = view.rounds.at(-1) ?? {};
  const title = bid === offer.total ? "The store meets your price" : "The store's offer";
  return [
    h(
      "section",
      { class: "panel stack good" },
      h("h2", {}, title),
      bid && h("p", {}, `You bid ${money(bid, offer.currency)}.`),
      price(offer),
      remarks.map((remark) => h("p", {}, remark)),
      offer.counters_left === 0 &&
        !offer.review_pending &&
        h("p", {}, "This is the store's last offer."),
      view.note && h("p", { class: "warning" }, view.note),
      terms(offer),
      actions(
        h(
          "p",
          { class: "soft" },
          "Any shipping is worked out at the store's checkout, where you pay.",
        ),
        [button("Accept and check out", true), () => accept(offer)],
        [button("No, thanks"), () => post("reject", { offer_id })],
      ),
      offer.review_pending && checkForAnswer(),
    ),
    offer.counters_left > 0 && bidForm(offer, perks),
    view.rounds.length > 1 && h("section", { class: "panel" }, rounds(view, "Revised")),
  ];
}

function bidForm(offer: OfferView, perks: readonly PerkChoice[]): HTMLElement {
  const total = input("total");
  const boxes = perks.map(({ code, isIncluded }) =>
    h("input", { type: "checkbox", name: `perk ${code}`, ...(isIncluded && { checked: "" }) }),
  );
  const choices = perks.map(({ description }, index) =>
    h("label", { class: "choice" }, boxes[index], description),
  );
  const send = (): ReturnType<typeof post> => {
    const isChanged = boxes.some((box) => box.checked !== box.defaultChecked);
    const wanted = perks.filter((_, index) => boxes[index]?.checked).map(({ code }) => code);
    const { offer_id } = offer.untrusted;
    return post("bid", {
      offer_id,
      total: total.value.trim(),
      perks: isChanged ? wanted : undefined,
    });
  };
  const left = offer.counters_left === 1 ? "1 more try" : `${offer.counters_left} more tries`;
  return h(
    "section",
    { class: "panel stack" },
    h("h2", {}, "Ask for better"),
    actions(
      [
        amountField("Your price in total", total, () => offer.currency),
        choices.length > 0 && h("fieldset", {}, h("legend", {}, "Perks that you want"), choices),
        h(
          "p",
          { class: "soft" },
          `You have ${left}.`,
          choices.length > 0 && " A perk may change the price.",
        ),
      ],
      [button("Send"), send],
    ),
  );
}

function unconfirmed(view: StoreView, offer: OfferView): HTMLElement {
  return h(
    "section",
    { class: "panel stack notice" },
    h("h2", {}, "Waiting for the store's checkout"),
    price(offer),
    h("p", {}, view.note),
    actions([], [button("Accept again", true), () => accept(offer)]),
  );
}

async function accept({ untrusted: { offer_id } }: OfferView): ReturnType<typeof post> {
  const result = await post<{ order: OrderView }>("accept", { offer_id });
  const { url, code } = result.order?.untrusted ?? {};
  // A code that the link does not carry has to be read first.
  if (url && (!code || url.includes(code))) location.assign(url);
  return result;
}
