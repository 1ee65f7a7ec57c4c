import { formatMoney } from "../../../../src/protocol/money.js";
import { testStore } from "../../../support/gateway.js";
import { shopifyDouble } from "../shopify/double.js";
import { SECRETS, shopFor, WEBHOOK_SECRET } from "./platforms.js";
import { SHOP_URL } from "./shop.js";

export const minor = (amount: string) => Number(amount.replace(".", ""));

const PRICES = { A: 10_000, B: 1999 };

/** A real gateway in front of a session shop, whose codes come from the gateway or from Shopify. */
export async function sessionStore(
  variant: string,
  { from = "code", currency = "USD", holds = false, fallback = [], policy = {} } = {},
) {
  const platform = variant.slice(0, 3);
  const money = (amount: number) => formatMoney(amount, currency);

  async function redeem(code: string, { id, lines }, dry_run = !holds) {
    const cart = lines.map((line) => ({ ...line, sku: line.id, unit_price: money(line.price) }));
    return (
      await store.merchant("/redemptions", { code, order_id: id, currency, lines: cart, dry_run })
    ).body;
  }
  const variants = Object.entries(PRICES).map(([sku, price]) => ({ sku, price: money(price) }));
  const shopify = shopifyDouble({ now: () => store.now(), variants });
  const shop =
    from === "code"
      ? shopFor(variant, { ...PRICES }, async (code, session) => {
          const { discount } = await redeem(code, session);
          return discount && minor(discount);
        })
      : shopFor(
          variant,
          Object.fromEntries(shopify.variants.map(({ id, sku }) => [id, PRICES[sku]])),
          async (code, { lines }) => shopify.quote(lines, [code]).applied[0]?.amount,
        );
  shop.currency = currency;
  shop.fetchProfile = (url) => store.fetch(url);

  /** Stands between the gateway and the outside. `proceed` lets a call take effect. */
  const wire = { intercept: (proceed, _url) => proceed() };
  const store = await testStore({
    products: Object.entries(PRICES).map(([sku, price]) => ({ sku, title: sku, price, cost: 500 })),
    settings: {
      store: { currency },
      policy: {
        min_margin: undefined,
        rules: [{ name: "all", opening_discount: "7%" }],
        ...policy,
      },
      checkout: [
        { platform, url: SHOP_URL, codes_from: from },
        ...(from === "shopify" ? [{ platform: "shopify", url: shopify.url }] : fallback),
      ],
    },
    secrets: { ...SECRETS, ...shopify.secrets },
    fetch: async (url, init) =>
      wire.intercept(() => (url.startsWith(SHOP_URL) ? shop : shopify).fetch(url, init), url),
  });
  const items = [
    { sku: "A", quantity: 2 },
    ...(from === "code" ? [{ sku: "B", quantity: 3 }] : []),
  ];
  const offer = await store.offer({ items });
  return {
    store,
    shop,
    shopify,
    wire,
    offer,
    redeem,
    accept: () => store.accept(offer, { handoffs: [`${platform}_session`] }),
    status: async () => (await store.get(offer)).body.status,
    sendOrderEvent: (id: string) =>
      store.fetch(
        `${store.url}/agent-offers/checkout/${platform}/webhooks`,
        shop.orderEvent(id, { secret: WEBHOOK_SECRET, now: store.now() }),
      ),
    /** Lets time pass, and then gives failed jobs some more tries. */
    async wait(milliseconds: number) {
      for (const step of [milliseconds, 5000, 10_000]) {
        store.advance(step);
        await store.runJobs();
      }
    },
  };
}
