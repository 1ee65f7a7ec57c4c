import { splitList } from "../reader/cells.js";
import {
  type Format,
  GIFT_CARD,
  HIDDEN,
  ifNo,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  optionValues,
  SALE_OFF,
  tags,
} from "../reader/format.js";

/**
 * Squarespace's product export. A product's further variants follow it in rows with no title, so do
 * not sort the file.
 */
export const SQUARESPACE: Format = {
  id: "squarespace",
  name: "a Squarespace export",
  signatures: [
    ["Product ID [Non Editable], Variant ID [Non Editable], Product Type [Non Editable]"],
    ["Product Page", "On Sale", "Hosted Image URLs"],
  ],
  variants: "by-position",
  keyedBy: "handle",
  sellsAtZero: true,
  fields: {
    sku: "SKU",
    handle: "Product URL",
    title: "Title",
    description: "Description",
    price: "Price",
    sale_price: "Sale Price",
    stock: "Stock",
    gtin: "GTIN",
    mpn: "MPN",
    ...LIMIT_HEADINGS,
  },
  columns: {
    Visible: ifNo(HIDDEN),
    "On Sale": oneOf({ yes: NOTHING, "no, empty": SALE_OFF }),
    "Product Type [Non Editable], Product Type": oneOf({ "gift card": GIFT_CARD, "*": NOTHING }),
    "Option Value #": optionValues,
    Tags: tags(/,/),
    Categories: tags(/,/, (path) => (path[0] === "/" ? splitList(path, /\//) : path)),
  },
  adjust(draft) {
    draft.role = draft.title === "" ? "variant" : "first";
  },
};
