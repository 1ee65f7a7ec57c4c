import { connect, isActing } from "../../../desk/browser/api.js";
import { h, money } from "../../../desk/browser/dom.js";
import { draw } from "../../../desk/browser/regions.js";
import { order } from "../../../desk/browser/terms.js";
import type { ShopProduct } from "../products.js";
import type { ShopperState } from "../shopper.js";
import { deal } from "./deal.js";

const region = document.getElementById("product");
const product: ShopProduct = JSON.parse(region?.dataset.product ?? "");

region?.append(
  h("h2", {}, product.title),
  product.description ? h("p", { class: "soft" }, product.description) : "",
  h("p", {}, "List price: ", h("strong", {}, money(product.list_price, product.currency))),
);

let hasActed = false;

function show(read: ShopperState): void {
  hasActed ||= isActing();
  // Since an earlier visit, the store may have begun to make offers again.
  const state =
    read.isListOnly && !hasActed ? { ...read, isListOnly: false, deal: undefined } : read;
  const orders = state.orders.slice(0, 1);
  const [latest] = orders;
  const view = state.deal;
  // While the store is being asked, the form that asked stays, with what was typed into it.
  const haggling = view?.waiting
    ? []
    : [
        {
          id: "deal",
          data: [view, state.perks, latest?.status],
          news: view && `${view.status} ${view.offer?.untrusted.offer_id}`,
          content: () => deal(product, state),
        },
      ];
  // An order that has ended gives way to the next negotiation.
  const isPast = latest?.status !== "accepted" && view?.status === "open";
  draw([
    {
      id: "orders",
      data: [orders, isPast],
      news: latest && !isPast ? `${state.orders.length} ${latest.status}` : undefined,
      content: () => !isPast && orders.map(order),
    },
    ...haggling,
  ]);
}

// A visitor for each product, so that haggling over one does not end the offer on another.
void connect({ base: "/offer", idleMs: 10_000, visitorKey: `offer ${product.sku}`, show });
