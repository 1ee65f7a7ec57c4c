import { read, type StoreOptions, testStore } from "../../../support/gateway.js";
import { shopifyDouble } from "./double.js";
import type { ShopOptions } from "./double-state.js";
import { VARIANTS } from "./setup.js";

/** A real gateway in front of a double, on a clock that moves only when told. No job has run yet. */
export async function shopifyStore(
  shopOptions: ShopOptions = {},
  { settings, ...options }: StoreOptions = {},
) {
  const shop = shopifyDouble({ variants: VARIANTS, now: () => store.now(), ...shopOptions });
  const checkout = [{ platform: "shopify", url: shop.url }];
  const store = await testStore({
    settings: { checkout, ...settings },
    products: [],
    secrets: shop.clientSecrets,
    fetch: shop.fetch,
    now: () => Date.parse("2027-01-04T12:00:00Z"),
    ...options,
  });
  return {
    shop,
    store,
    checkout,
    catalog: () => store.gateway.current().catalogStore,
    deliver: async (request: Request) => read(await store.fetch(request)),
    status: async (offer) => (await store.get(offer)).body.status,
    /** Moves the clock, and runs what falls due. */
    async elapse(milliseconds: number) {
      store.advance(milliseconds);
      await store.runJobs();
    },
  };
}

export const KINDS = ["checkout_link", "discount_code"];

/** The same, with its catalog synced and an open offer for two kettles. */
export async function offered(...options: Parameters<typeof shopifyStore>) {
  const made = await shopifyStore(...options);
  const { shop, store } = made;
  await store.runJobs();
  const items = [{ sku: "KETTLE", quantity: 2 }];
  const offer = await store.offer({ items });
  return {
    ...made,
    offer,
    accept: (kind: string) => store.accept(offer, { handoffs: [kind] }),
    /** The order, if the handoff still gives its price. */
    pay({ kind, url, code, items: cart }) {
      if (kind === "checkout_link") return shop.payLink(url);
      return shop.quote(cart, [code]).applied.length > 0 ? shop.checkOut(cart, [code]) : undefined;
    },
    onShopify: () => [...shop.drafts, ...shop.discounts],
  };
}
