// What a person can do at the desk. Each page's server lets some of it through.
import { z } from "zod";
import { plainText } from "../../lib/plain-text.js";
import { LIMITS } from "../../protocol/constants.js";
import type { ListedProduct } from "../../protocol/discovery.js";
import { identifier } from "../../protocol/fields.js";
import { isCurrency } from "../../protocol/money.js";
import type { Offer } from "../../protocol/responses.js";
import { storeAddress } from "../client/discover.js";
import { Mandate } from "../mandate/mandate.js";
import { mayChange } from "../purchase/orders.js";
import type { Purchase } from "../purchase/purchase.js";
import { searchProducts } from "../purchase/search.js";
import { FieldError, readFields } from "./http.js";

const MAX_FOUND = 12;

const Store = z.string().max(2048);
const Request = z.object({ id: z.string().max(100), code: z.string().max(100).default("") });
const Search = z.object({
  query: identifier(LIMITS.queryLength),
  store: Store.refine(storeAddress, "must be a web address, such as shop.example").optional(),
});

export type Action = (purchase: Purchase, body: unknown) => unknown;

/** A store wrote all of it. */
export type ProductView = Pick<
  ListedProduct,
  "sku" | "title" | "list_price" | "currency" | "available" | "gtin" | "mpn" | "brand"
>;

export interface SearchView {
  readonly found: (ProductView & { readonly store: string })[];
  readonly failed: { readonly store: string; readonly message: string }[];
}

export const ACTIONS = {
  async search(purchase, body): Promise<SearchView> {
    const { query, store } = readFields(Search, body);
    if (!store && purchase.listings.length === 0) {
      throw new FieldError([{ field: "store", message: "is required" }]);
    }
    const { found, failed } = await searchProducts(purchase, query, store ? [store] : undefined);
    return {
      found: found
        .filter(({ product }) => isCurrency(product.currency))
        .slice(0, MAX_FOUND)
        .map(({ store, product }) => ({ ...productView(product), store })),
      failed: failed.map(({ store, failure }) => ({ store, message: failure.message })),
    };
  },
  mandate(purchase, body): void {
    purchase.requestApproval({ kind: "mandate", mandate: readFields(Mandate, body) }, "person");
  },
  negotiate: (purchase): Promise<void> => purchase.negotiate(),
  review(purchase, body): void {
    const { store } = readFields(z.object({ store: Store }), body);
    const quote = purchase.negotiationWith(store).quote();
    purchase.requestApproval({ kind: "accept", quote }, "person");
  },
  approve(purchase, body): Promise<void> {
    const { id, code } = readFields(Request, body);
    return purchase.approve(id, code);
  },
  refuse: (purchase, body): void => purchase.refuse(readFields(Request, body).id),
  revoke: (purchase): void => purchase.revoke(),
  async accept(purchase, body): Promise<void> {
    const named = z.object({ store: Store, offer_id: z.string().max(500) });
    const { store, offer_id } = readFields(named, body);
    // An assistant, or a second tab, may have been quicker.
    const isOrdered = purchase.orders.some(
      ({ quote }) => quote.store === store && quote.offer.offer_id === offer_id,
    );
    const offer = purchase.approved?.offer;
    if (!isOrdered) await purchase.accept(store, offer_id, offer && browserHandoffs(offer));
  },
  async refresh(purchase, body): Promise<void> {
    const { all } = readFields(z.object({ all: z.boolean().default(false) }), body);
    const now = purchase.context.now();
    await Promise.all([
      purchase.refreshOffers(0, ({ isUnsettled }) => all || isUnsettled),
      purchase.refreshOrders((order) => mayChange(order, now)),
    ]);
  },
} satisfies Record<string, Action>;

/** The checkouts that a person can open, if the offer has any. A link brings the goods with it. */
export function browserHandoffs({ handoffs }: Offer): string[] | undefined {
  const usable = ["checkout_link", "discount_code"].filter((kind) => handoffs.includes(kind));
  return usable.length > 0 ? usable : undefined;
}

export function productView(product: ListedProduct): ProductView {
  const { list_price, currency, available } = product;
  const text = (written?: string): string | undefined => written && plainText(written, 200);
  return {
    ...{ list_price, currency, available },
    sku: plainText(product.sku),
    title: plainText(product.title, 200),
    gtin: text(product.gtin),
    mpn: text(product.mpn),
    brand: text(product.brand),
  };
}
