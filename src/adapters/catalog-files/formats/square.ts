import { CellFault } from "../../../protocol/written-amounts.js";
import { yesOrNo } from "../reader/cells.js";
import {
  type Format,
  GIFT_CARD,
  HIDDEN,
  ifNo,
  ifYes,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  tags,
} from "../reader/format.js";

const NOT_FOR_SALE = { leftOut: "not for sale" };

/**
 * Square's export of its item library: one row to a variation, with columns for each location. An
 * item with a variable price is left out.
 */
export const SQUARE: Format = {
  id: "square",
  name: "a Square export",
  signatures: [
    ["Item Name", "Variation Name", "Token, Reference Handle, Square Online Item Visibility"],
  ],
  keyedBy: "id",
  fields: {
    id: "Token",
    sku: "SKU",
    title: "Item Name",
    description: "Description",
    price: "Price",
    sale_price: "Online Sale Price",
    gtin: "GTIN",
    ...LIMIT_HEADINGS,
    cost: `Default Unit Cost, ${LIMIT_HEADINGS.cost}`,
  },
  columns: {
    Archived: ifYes({ leftOut: "archived" }),
    "Square Online Item Visibility, Visibility": oneOf({
      "visible, public": NOTHING,
      "hidden, unavailable, private": HIDDEN,
    }),
    Sellable: ifNo(NOT_FOR_SALE),
    "Item Type": oneOf({
      "gift card": GIFT_CARD,
      donation: { leftOut: "a donation" },
      "*": NOTHING,
    }),
    "Unit and Precision": oneOf({ "*": { leftOut: "sold by measure" } }),
    /** The variant's name. */
    "Variation Name": ([name = ""], draft) => {
      draft.options = /^(regular)?$/i.test(name) ? [] : [name];
    },
    /** An item that is enabled at no location is left out. */
    "Enabled *": (locations, draft) => {
      if (locations.every((cell) => yesOrNo(cell) === false))
        draft.leftOut ??= NOT_FOR_SALE.leftOut;
    },
    /** An item with another price at one location is left out. */
    "Price *": (locations, { price }) =>
      locations.some((cell) => cell !== "" && cell !== price && Number(cell) !== Number(price)) &&
      new CellFault("has another price for one location"),
    /** The stock is the sum over all locations. */
    "Current Quantity, Current Quantity *": (locations, draft) => {
      const counts = locations.filter((cell) => cell !== "");
      const total = counts.reduce((sum, cell) => sum + Math.max(0, Number(cell)), 0);
      if (counts.length < 2) draft.stock ||= counts[0] ?? "";
      else draft.stock ||= Number.isNaN(total) ? counts.join(" + ") : String(Math.floor(total));
    },
    // Square tells categories of one name apart by an id in brackets.
    "Categories, Category, Reporting Category, Additional Categories": tags(/(?<!\\)[,>]/, (name) =>
      name.replace(/ \([A-Z\d]{24}\)$|\\(?=[,>])/g, ""),
    ),
  },
  harmless: /^(modifier.set|tax)[ _]/i,
  adjust(draft) {
    draft.handle = draft.title;
    if (/^(variable)?$/i.test(draft.price)) draft.leftOut ??= "having no price";
  },
};
