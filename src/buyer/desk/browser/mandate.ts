import type { Mandate } from "../../mandate/mandate.js";
import type { DeskKind } from "../page.js";
import type { DeskState } from "../state.js";
import { post } from "./api.js";
import { type Child, facts, h } from "./dom.js";
import { actions, amountField, button, field, input, pageButton, valuesIn } from "./forms.js";
import { type ItemNames, itemTitle, picker } from "./picker.js";

const CODES = { gtin: "Barcode (GTIN)", mpn: "Part number (MPN)", brand: "Brand", sku: "SKU" };
const NO_GOODS = { code: "invalid_input", message: "Search for a product, and add it first." };

export function mandate(state: DeskState, kind: DeskKind): Child {
  const { mandate, mandateInWords } = state;
  const goods = mandate?.items.map((item) => h("div", {}, `${item.quantity} × ${itemTitle(item)}`));
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Mandate"),
      mandate && kind === "local" && h("a", { href: "/mandate.json" }, "Save as a file"),
    ),
    mandate
      ? [
          facts({ ...mandateInWords, Goods: goods }),
          h("details", {}, h("summary", {}, "Change it"), editor(state, kind)),
        ]
      : [
          h("p", { class: "soft" }, "Say what you want, and the most that may be bid for it."),
          editor(state, kind),
        ],
  ];
}

function editor(state: DeskState, kind: DeskKind): HTMLElement {
  const current = state.mandate;
  const currency = input("currency", current?.currency, { placeholder: "USD" });
  const amount = (label: string, name: string, value?: string): HTMLElement =>
    amountField(label, input(name, value), () => currency.value);
  const goods = h("ul", { class: "rows", "aria-label": "Goods" });
  const limits = h(
    "div",
    { class: "fields wide" },
    amount("Target: the total to aim for", "target", current?.target),
    amount("Walk away: the most you would pay", "walk_away", current?.walk_away),
  );
  const options = optionFields(currency, current);
  const perks = perkFields(current?.perks);
  const allowance = group(
    "What checkout will add",
    amount("Shipping", "allowance.shipping", current?.allowance.shipping),
    field("Tax rate", input("allowance.tax", current?.allowance.tax, { placeholder: "8%" })),
  );
  const weights = group(
    "How much each counts in comparing offers",
    field("Price", input("weights.price", current?.weights.price ?? 1)),
    field("Delivery", input("weights.delivery", current?.weights.delivery ?? 0)),
    field("Perks", input("weights.perks", current?.weights.perks ?? 0)),
  );

  const addItem = (names?: ItemNames, code = ""): void => {
    if (code && goods.children.length === 0) currency.value = code;
    currency.dispatchEvent(new Event("input", { bubbles: true }));
    goods
      .appendChild(itemRow(names))
      .querySelector<HTMLElement>("input:not([type=hidden])")
      ?.focus();
  };
  const submit = async (): ReturnType<typeof post> => {
    const rows = [...goods.children];
    if (rows.length === 0) return { error: NO_GOODS };
    rows.forEach(numberFields);
    return post("mandate", {
      items: rows.map(valuesIn),
      ...valuesIn(limits),
      ...valuesIn(options),
      perks: perks.read(),
      allowance: valuesIn(allowance),
      weights: valuesIn(weights),
    });
  };
  const byCode = h(
    "div",
    {},
    pageButton("Add a product by its code", () => addItem()),
  );
  const more = h("div", { class: "stack" }, byCode, options, perks.fields, allowance, weights);
  const form = actions(
    [goods, limits, h("details", {}, h("summary", {}, "More options"), more)],
    [button(kind === "local" ? "Review the mandate" : "Set the mandate", true), submit],
  );
  currency.addEventListener("input", () => {
    for (const each of form.elements) each.dispatchEvent(new Event("currencychange"));
  });
  goods.append(...(current?.items ?? []).map(({ quantity, ...names }) => itemRow(names, quantity)));
  return h("div", { class: "stack" }, picker(state, addItem), form);
}

function optionFields(currency: HTMLInputElement, current?: Mandate): HTMLElement {
  const buyerTypes = ["consumer", "business"].map((type) =>
    h("option", type === current?.buyer_type ? { selected: "" } : {}, type),
  );
  return group(
    "Terms",
    field("Currency", currency),
    field("Deliver by", input("deliver_by", current?.deliver_by, { type: "date" })),
    field("Buying as", h("select", { name: "buyer_type" }, buyerTypes)),
    field(
      "Time to pay",
      h("select", { name: "payment_terms" }, paymentTerms(current?.payment_terms)),
    ),
    field(
      "Your reference",
      input("reference", current?.reference),
      "Every store that is asked sees it.",
    ),
    field("Country or state", input("market", current?.market, { placeholder: "US-NY" })),
    field("Language of labels", input("language", current?.language, { placeholder: "en" })),
    field(
      "Concession",
      input("concession", current?.concession, { placeholder: "25%" }),
      "The share of the gap that each bid gives up.",
    ),
  );
}

function paymentTerms(current = ""): HTMLElement[] {
  const codes = new Set(["", "net_15", "net_30", "net_45", "net_60", "net_90", current]);
  return [...codes].map((value) =>
    h(
      "option",
      value === current ? { value, selected: "" } : { value },
      value.replace(/^net_(\d+)$/, "$1 days") || "not needed",
    ),
  );
}

/** Each store names its own perks, but for free shipping. So other codes come only from a file or an agent. */
function perkFields(current?: string[]): { fields: HTMLElement; read(): string[] | undefined } {
  const lists = new Map<string, string[] | undefined>([
    ["as the store proposes", undefined],
    ["none, only a lower price", []],
    ["only free shipping", ["free_shipping"]],
  ]);
  const [known] = [...lists].find(([, list]) => list?.join() === current?.join()) ?? [];
  const chosen = known ?? `only ${current?.join(", ")}`;
  lists.set(chosen, current);
  const options = [...lists.keys()].map((words) =>
    h("option", words === chosen ? { selected: "" } : {}, words),
  );
  const select = h("select", { name: "perks" }, options);
  return { fields: field("Perks wanted", select), read: () => lists.get(select.value) };
}

/** Without names, the row has fields for them. */
function itemRow(names?: ItemNames, quantity = 1): HTMLElement {
  const title = names ? itemTitle(names) : "Product by its code";
  const codes = Object.entries(CODES).map(([key, label]) =>
    names
      ? input(key, names[key as keyof ItemNames], { type: "hidden" })
      : field(label, input(key)),
  );
  const count = field("Quantity", input("quantity", quantity, { inputmode: "numeric" }));
  count.classList.add("quantity");
  const remove = (): void => {
    row.closest("form")?.querySelector<HTMLElement>("[name=target]")?.focus();
    row.remove();
  };
  const row = h(
    "li",
    {},
    h("strong", {}, title),
    names ? codes : h("div", { class: "fields" }, codes),
    count,
    pageButton("Remove", remove, `Remove ${title}`),
  );
  return row;
}

/** Names a row's fields as the server's faults will, such as `items[1].quantity`. */
function numberFields(row: Element, index: number): void {
  for (const control of row.querySelectorAll("input")) {
    control.name = `items[${index}].${control.name.replace(/.*\./, "")}`;
  }
}

function group(legend: string, ...fields: HTMLElement[]): HTMLElement {
  return h("fieldset", {}, h("legend", {}, legend), h("div", { class: "fields" }, fields));
}
