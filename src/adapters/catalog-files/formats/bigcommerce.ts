import { isUnset } from "../reader/cells.js";
import type { Draft } from "../reader/draft.js";
import {
  type Format,
  HIDDEN,
  IMAGE,
  ifNo,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  tags,
  UNLIMITED,
  VARIANT,
} from "../reader/format.js";

const RULE = "a rule";

/**
 * BigCommerce's product exports: the current one, and the older Bulk Edit and Default templates.
 * Variants are the rows below a product, so do not sort the file. The retail price is not read. The
 * current export has categories as ids, so its tags are ids.
 */
export const BIGCOMMERCE: Format = {
  id: "bigcommerce",
  name: "a BigCommerce export",
  signatures: [
    ["Item", "Name", "Options, Inventory Tracking, Is Visible"],
    ["Item Type", "Product Code/SKU, Product Visible?, Allow Purchases?, Track Inventory"],
    ["Calculated Price", "Product Visible, Allow Purchases"],
  ],
  variants: "by-position",
  inherits: ["price", "cost"],
  keyedBy: "handle",
  roundsPrices: true,
  fields: {
    sku: "SKU, Product Code/SKU, Code",
    title: "Name, Product Name",
    description: "Description, Product Description",
    price: "Price; Calculated Price",
    sale_price: "Sale Price",
    stock: "Current Stock, Current Stock Level, Stock Level",
    gtin: "UPC/EAN, Product UPC/EAN; Global Trade Number",
    mpn: "Manufacturer Part Number, GPS Manufacturer Part Number",
    brand: "Brand Name, Brand",
    ...LIMIT_HEADINGS,
  },
  columns: {
    "Is Visible, Product Visible?": ifNo(HIDDEN),
    "Allow Purchases?": ifNo({ leftOut: "not for sale" }),
    /**
     * Whether the row is a product, a variant, an image or a rule. A rule for one SKU is applied.
     * Any other rule on price or sale leaves its product out.
     */
    "Item, Item Type": oneOf({
      product: NOTHING,
      "variant, sku": VARIANT,
      "image, video": IMAGE,
      rule: { role: "extra", handle: RULE },
    }),
    /** Whether stock is counted for the product, for each variant, or not at all. */
    "Inventory Tracking, Track Inventory, Product Inventoried": oneOf({
      "none, no": { ...UNLIMITED, sharesStock: true },
      "product, by product, yes": { sharesStock: true },
      "variant, by option": NOTHING,
    }),
    // Such as `Type=Radio|Name=Size|Value=XSType=Swatch|Name=Color|Value=Silver[#cccccc]`.
    /** A variant's option values, such as its size. */
    Options: ([text = ""], draft) => {
      const values = text.split("Type=").flatMap((option) => option.split("|Value=")[1] ?? []);
      draft.options = values.map((value) => value.replace(/\[(#|http).*/s, "").trim());
    },
    "Categories, Category": tags(/;|(?<!\\)\//, (name) => name.replaceAll("\\/", "/")),
  },
  harmless: /^product availability$/i,
  adjust(draft) {
    if (isUnset(draft.sale_price)) draft.sale_price = "";
    if (draft.role === "product" || draft.options.length > 0) return;
    // Bulk Edit has a variant's options in place of its name: `[RB]Size=XS,[CS]Color=Silver:#ccc`.
    const values = draft.title.split(/,(?=\[)/).flatMap((option) => option.split("=")[1] ?? []);
    draft.options = values.map((value) => value.replace(/:(#|http).*/, ""));
    if (draft.role === "variant") applyPrice(draft.price, draft);
  },
  regroup: applyRules,
  caveat: (drafts) =>
    drafts.some((draft) => draft.tags.some((tag) => /^\d+$/.test(tag))) &&
    "gives categories by their ids, so a rule must name a category's id as its tag",
};

/** A rule for one SKU is applied. One for a choice of options holds its whole product back. */
function* applyRules(drafts: readonly Draft[]): Iterable<Draft> {
  let product: Draft | undefined;
  let variants = new Map<string, Draft>();
  for (const draft of drafts) {
    if (draft.role === "variant") variants.set(draft.sku, draft);
    else if (draft.role !== "extra") [product, variants] = [draft, new Map()];
    else if (draft.handle === RULE) {
      const variant = draft.sku === "" ? undefined : variants.get(draft.sku);
      const isPriced = draft.price !== "";
      const isSimple = !isPriced || (variant?.price === "" && variant.surcharge === "");
      if (variant && isSimple && !draft.fault) {
        if (isPriced) applyPrice(draft.price, variant);
        variant.leftOut ??= draft.leftOut;
      } else if (product && (isPriced || draft.leftOut || draft.fault)) {
        product.fault ??= "has a rule that changes the price or the sale of some of its options";
      }
      draft.leftOut = RULE;
    }
    yield draft;
  }
}

/** Reads `[FIXED]20`, `[ADD]5` and `[REMOVE]5`. */
function applyPrice(text: string, variant: Draft): void {
  const [, kind = "FIXED", amount = text] = /^\[(FIXED|ADD|REMOVE)\](.*)/.exec(text) ?? [];
  variant.price = kind === "FIXED" ? amount : "";
  variant.surcharge = kind === "FIXED" ? "" : `${kind === "ADD" ? "" : "-"}${amount}`;
}
