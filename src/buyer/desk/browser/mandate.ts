import type { Mandate, MandateItem } from "../../mandate/mandate.js";
import type { DeskState } from "../routes.js";
import { post } from "./api.js";
import { actions, button, type Child, facts, h } from "./dom.js";

export function mandate({ mandate, mandateInWords }: DeskState): Child {
  return [
    h(
      "div",
      { class: "bar" },
      h("h2", {}, "Mandate"),
      mandate && h("a", { href: "/mandate.json" }, "Save as a file"),
    ),
    mandateInWords
      ? [facts(mandateInWords), h("details", {}, h("summary", {}, "Change it"), editor(mandate))]
      : editor(),
  ];
}

function editor(current?: Mandate): HTMLElement {
  const items = h("div", { class: "stack" }, (current?.items ?? [undefined]).map(itemFields));
  const add = h("button", { type: "button" }, "Add an item");
  add.addEventListener("click", () => items.append(itemFields()));
  const buyerTypes = ["consumer", "business"].map((type) =>
    h("option", type === current?.buyer_type ? { selected: "" } : {}, type),
  );
  const limits = group(
    "Limits",
    field("Target", "target", current?.target, { required: "", inputmode: "decimal" }),
    field("Walk away", "walk_away", current?.walk_away, { required: "", inputmode: "decimal" }),
    field("Currency", "currency", current?.currency, { required: "", placeholder: "USD" }),
    field("Deliver by", "deliver_by", current?.deliver_by, { type: "date" }),
    field("Concession", "concession", current?.concession, { placeholder: "25%" }),
    h("label", {}, "Buying as", h("select", { name: "buyer_type" }, buyerTypes)),
    field("Market", "market", current?.market, { placeholder: "US-NY" }),
    field("Language", "language", current?.language, { placeholder: "en" }),
  );
  const allowance = group(
    "Allowance for checkout",
    field("Shipping", "shipping", current?.allowance.shipping, { inputmode: "decimal" }),
    field("Tax rate", "tax", current?.allowance.tax, { placeholder: "8%" }),
  );
  const weights = group(
    "Weights",
    field("Price", "price", current?.weights.price ?? 1),
    field("Delivery", "delivery", current?.weights.delivery ?? 0),
    field("Perks", "perks", current?.weights.perks ?? 0),
  );
  const read = (): object => ({
    items: [...items.children].map(valuesIn).filter((item) => Object.keys(item).length > 0),
    ...valuesIn(limits),
    allowance: valuesIn(allowance),
    weights: valuesIn(weights),
  });
  return actions(
    [items, h("div", {}, add), limits, allowance, weights],
    [button("Review the mandate", true), () => post("/mandate", read())],
  );
}

function itemFields(item?: MandateItem): HTMLElement {
  return group(
    "Item (empty it to remove it)",
    field("Quantity", "quantity", item?.quantity, { inputmode: "numeric" }),
    field("GTIN", "gtin", item?.gtin),
    field("MPN", "mpn", item?.mpn),
    field("Brand", "brand", item?.brand),
    field("SKU", "sku", item?.sku),
  );
}

function group(legend: string, ...fields: HTMLElement[]): HTMLElement {
  return h("fieldset", {}, h("legend", {}, legend), h("div", { class: "fields" }, fields));
}

function field(
  label: string,
  name: string,
  value: string | number = "",
  attributes: Record<string, string> = {},
): HTMLElement {
  return h("label", {}, label, h("input", { name, value: String(value), ...attributes }));
}

function valuesIn(parent: Element): Record<string, string> {
  const inputs = [...parent.querySelectorAll<HTMLInputElement>("[name]")];
  return Object.fromEntries(inputs.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
}
