import { CellFault } from "../../../protocol/written-amounts.js";
import { isUnset } from "../reader/cells.js";
import {
  type Format,
  HIDDEN,
  IMAGE,
  ifNo,
  ifYes,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  tags,
  UNLIMITED,
  VARIANT,
} from "../reader/format.js";

/**
 * Wix's two product exports. In the older, a variant costs its product's price and a surcharge,
 * less the product's discount. In the newer, it has a price of its own.
 */
export const WIX: Format = {
  id: "wix",
  name: "a Wix export",
  signatures: [["handleId, handle", "fieldType"]],
  variants: "by-handle",
  inherits: ["price", "discount_amount", "discount_percent", "cost", "stock"],
  keyedBy: "handle",
  fields: {
    handle: "handleId, handle",
    sku: "sku",
    title: "name",
    description: "description, plainDescription",
    price: "price",
    surcharge: "surcharge",
    compare_at: "strikethroughPrice",
    discount_amount: "discountValue",
    stock: "inventory",
    gtin: "barcode",
    brand: "brand",
    ...LIMIT_HEADINGS,
  },
  columns: {
    fieldType: oneOf({ product: NOTHING, variant: VARIANT, media: IMAGE }),
    visible: ifNo(HIDDEN),
    preOrderEnabled: ifYes(UNLIMITED),
    /** Whether the discount is a `PERCENT` or an `AMOUNT`. */
    "discountMode, discountValue": ([mode = ""], draft) => {
      if (isUnset(draft.discount_amount) || /^amount$/i.test(mode)) return undefined;
      if (!/^percent$/i.test(mode))
        return new CellFault("gives a discount, but not PERCENT or AMOUNT");
      [draft.discount_percent, draft.discount_amount] = [draft.discount_amount, ""];
      return undefined;
    },
    // A product's own row lists all the choices. A colour is written `#ffffff:White`.
    /** A variant's option values, such as its size. */
    "productOptionDescription#, productOptionChoices#": (cells, draft) => {
      if (draft.role !== "variant") return;
      draft.options = cells.filter(Boolean).map((value) => value.replace(/^(#|rgb)[^:]*:/i, ""));
    },
    "collection, categorySlugs": tags(/;/),
  },
};
