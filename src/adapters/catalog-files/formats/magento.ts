import { yesOrNo } from "../reader/cells.js";
import type { Draft } from "../reader/draft.js";
import {
  type Format,
  GIFT_CARD,
  ifNo,
  LIMIT_HEADINGS,
  NOTHING,
  oneOf,
  SOLD_OUT,
  tags,
  UNLIMITED,
  VARIANT,
} from "../reader/format.js";

/**
 * Magento 2's product export. A product whose store views differ in price or status is left out.
 */
export const MAGENTO: Format = {
  id: "magento",
  name: "a Magento export",
  signatures: [
    ["sku", "attribute_set_code, store_view_code, product_online, configurable_variations"],
  ],
  variants: "by-parent",
  inherits: ["cost"],
  sellsAtZero: true,
  roundsPrices: true,
  fields: {
    sku: "sku",
    storefront: "store_view_code",
    title: "name",
    description: "description; short_description",
    price: "price",
    sale_price: "special_price",
    sale_from: "special_price_from_date, special_from_date",
    sale_until: "special_price_to_date, special_to_date",
    other_date: "created_at; updated_at",
    stock: "qty",
    ...LIMIT_HEADINGS,
    // Magento's own map_price holds the manufacturer's suggested price.
    map: "map, minimum advertised price",
  },
  columns: {
    "product_online, status": oneOf({
      "yes, enabled": NOTHING,
      "2, no, disabled": { leftOut: "disabled" },
    }),
    visibility: oneOf({
      "Not Visible Individually, 1": VARIANT,
      "Catalog Search, Catalog, Search, 2, 3, 4": NOTHING,
    }),
    /**
     * Simple, virtual and downloadable products are sold, and a configurable one as its variants.
     * Bundles, groups and gift cards are left out.
     */
    product_type: oneOf({
      "simple, virtual, downloadable": NOTHING,
      configurable: { role: "parent" },
      "gift card": GIFT_CARD,
      "*": { leftOut: "a bundle or a group of products" },
    }),
    /** A configurable product that is not visible is left out. */
    "product_type, visibility": ([type, visibility = ""], draft) => {
      if (type === "configurable" && /^(not visible|1$)/i.test(visibility))
        draft.leftOut ??= "hidden";
    },
    /** The SKUs of a configurable product's variants. */
    configurable_variations: ([list = ""], draft) => {
      draft.children = [...list.matchAll(/(?:^|[|,])sku=([^|,]+)/g)].map(([, sku = ""]) => sku);
    },
    /** A product that needs an option with a price is left out. */
    custom_options: ([list = ""], draft) => {
      const isCharged = (option: string): boolean =>
        /required=1/.test(option) && /(^|,)price=-?[0.]*[1-9]/.test(option);
      if (list.split("|").some(isCharged)) draft.leftOut ??= "needing an option that has a price";
    },
    /** May hold the cost, as in `color=Red,cost=12.00`. */
    additional_attributes: ([list = ""], draft) => {
      draft.cost ||= /(?:^|,)cost="?(.*?)"?(?:,(?=\w+=)|$)/.exec(list)?.[1] ?? "";
    },
    is_in_stock: ifNo(SOLD_OUT),
    /** Stock that is not managed does not limit sales. */
    "manage_stock, use_config_manage_stock": ([managed = "", isDefault = ""], draft) =>
      yesOrNo(managed) === false && !yesOrNo(isDefault) && Object.assign(draft, UNLIMITED),
    /** Nor does stock that allows backorders. */
    "allow_backorders, use_config_backorders": ([allowed = "", isDefault = ""], draft) =>
      /^[12]/.test(allowed) && yesOrNo(isDefault) === false && Object.assign(draft, UNLIMITED),
    categories: tags(/(?<!\\)[,/]/, (name) => name.replace(/\\(?=[,/])/g, "")),
  },
  // These only change what a product's page shows.
  harmless: /^(map|msrp)[ _]/i,
  adjust(draft) {
    // Magento writes years with two digits.
    for (const field of ["sale_from", "sale_until", "other_date"] as const) {
      draft[field] = draft[field].replace(/^(\d\d?[./]\d\d?[./])(\d\d)\b/, "$120$2");
    }
  },
  regroup(drafts) {
    const products = new Map<string, Draft>();
    for (const draft of drafts) {
      const earlier = products.get(draft.sku);
      if (!earlier || (earlier.storefront && !draft.storefront)) products.set(draft.sku, draft);
    }
    for (const draft of drafts) {
      const product = products.get(draft.sku) ?? draft;
      if (draft.storefront && product !== draft) override(product, draft);
      else for (const sku of draft.children) adopt(draft, products.get(sku));
    }
    return drafts;
  },
};

/** Which store view the gateway stands beside is unknown, so all must sell at one price. */
function override(product: Draft, view: Draft): void {
  const differs = (["price", "sale_price", "sale_from", "sale_until"] as const).some(
    (field) => view[field] !== "" && view[field] !== product[field],
  );
  if (differs || view.leftOut || view.fault) {
    product.fault ??= "has another price or status in one of its store views";
  }
  Object.assign(view, { role: "extra", leftOut: "a store view's row" });
}

function adopt(parent: Draft, child: Draft | undefined): void {
  if (!child || child.role === "parent" || child.role === "extra") return;
  // A variant with a page of its own is sold even if its parent is not.
  if (parent.leftOut && (child.role === "product" || child.parent !== "")) return;
  Object.assign(child, { role: "variant", parent: parent.sku });
  child.tags = [...parent.tags, ...child.tags];
}
