// Chooses a mandate's goods by searching the stores, so that nobody needs to know a SKU.
import { shortName } from "../../../lib/plain-text.js";
import type { MandateItem } from "../../mandate/mandate.js";
import type { ProductView, SearchView } from "../actions.js";
import type { DeskState } from "../state.js";
import { post } from "./api.js";
import { type Child, children, h, money } from "./dom.js";
import { actions, button, field, input, pageButton, valuesIn } from "./forms.js";

export type ItemNames = Omit<MandateItem, "quantity">;

/** A mandate holds only codes, so the titles that searches have shown are kept here. */
const titles = new Map<string, string>();

export function itemTitle({ gtin, mpn, brand, sku }: ItemNames): string {
  const code = gtin ? `GTIN ${gtin}` : sku ? `SKU ${sku}` : `${brand ?? ""} MPN ${mpn}`.trim();
  const title = titles.get(gtin ?? sku ?? "");
  return title ? `${title} (${code})` : code;
}

export function picker(
  { listed, onlyListed }: DeskState,
  add: (item: ItemNames, currency: string) => void,
): Child {
  const results = h("div", { id: "found", class: "stack" });
  const store = field("Store's address", input("store", "", { inputmode: "url" }));
  const fields = h(
    "div",
    { class: "stack" },
    field("What do you want to buy?", input("query", "", { type: "search" })),
    !onlyListed &&
      (listed > 0 ? h("details", {}, h("summary", {}, "Search another store"), store) : store),
  );
  const choose = (product: ProductView): void => {
    const { gtin, mpn, brand, sku } = product;
    // A barcode means the same product in every store, and a SKU only in one.
    const item = gtin && /^\d{8,14}$/.test(gtin) ? { gtin } : { sku, mpn, brand };
    titles.set(item.gtin ?? sku, product.title);
    results.replaceChildren();
    add(item, product.currency);
  };
  const search = async (): ReturnType<typeof post> => {
    const result = await post<SearchView>("search", valuesIn(fields));
    const { found, failed } = result;
    results.replaceChildren(...children(found && failed && list({ found, failed }, choose)));
    return result;
  };
  return [actions(fields, [button("Search"), search]), results];
}

function list({ found, failed }: SearchView, choose: (product: ProductView) => void): Child {
  const rows = found.map((product) => {
    const { title, list_price, currency, available, store } = product;
    const where = `${money(list_price, currency)} at ${shortName(store)}`;
    return h(
      "li",
      {},
      h("div", {}, title, h("p", { class: "soft" }, where)),
      available ? pageButton("Add", () => choose(product), `Add ${title}, ${where}`) : "Sold out",
    );
  });
  return [
    h("p", { role: "status" }, found.length > 0 ? `${found.length} found.` : "Nothing was found."),
    failed.map(({ store, message }) =>
      h("p", { class: "warning" }, `${shortName(store)}: ${message}`),
    ),
    rows.length > 0 && h("ul", { class: "rows" }, rows),
  ];
}
