import type { Json } from "./double-graphql.js";

export interface VariantInput {
  sku?: string | null;
  price: string;
  compareAt?: string;
  /** By country, where a market has its own: "90.00", or "140.00 CAD". */
  marketPrices?: Record<string, string>;
  /** The countries whose markets do not have it. */
  notSoldIn?: string[];
  handle?: string;
  title?: string;
  description?: string;
  options?: string[];
  cost?: string;
  costCurrency?: string;
  /** Without it, stock is not tracked. */
  stock?: number;
  /** At locations that fill no online orders. */
  stockElsewhere?: number;
  oversell?: boolean;
  barcode?: string;
  tags?: string[];
  status?: string;
  unpublished?: boolean;
  giftCard?: boolean;
  bundle?: boolean;
  subscription?: boolean;
}

export interface ShopOptions {
  now?: () => number;
  currency?: string;
  taxesIncluded?: boolean;
  variants?: VariantInput[];
  scopes?: string[];
  /** How long a new draft, order or use of a code stays out of searches and counts. */
  lag?: number;
}

export interface CartLine {
  id: string;
  quantity: number;
}

/** Amounts are minor units. `price` is for all the units, before `off`. */
export interface OrderLine {
  id: string;
  variantId: string;
  quantity: number;
  price: number;
  off: number;
  tax: number;
}

export interface Refund {
  id: string;
  /** What the buyer got back in all. */
  money: number;
  shipping: number;
  lines: { line: OrderLine; quantity: number; subtotal: number; tax: number }[];
}

export interface FreeShipping {
  title: string;
  minimum?: string;
  countries?: string[];
  maxRate?: string;
  forSegment?: boolean;
  scheduled?: boolean;
  /** Whether it combines with product discounts. */
  combines: boolean;
}

export interface Order {
  id: string;
  /** For the goods. */
  total: number;
  shipping: number;
  lines: OrderLine[];
  refunds: Refund[];
  status: string;
  /** The buyer's currency, if it is not the shop's. The amounts are then in that. */
  currency?: string;
  taxesIncluded: boolean;
  test?: boolean;
  updatedAt: number;
  codes: string[];
  tags: string[];
  at: number;
}

/** Drafts and discounts keep the input that made them. */
export interface Made {
  id: string;
  input: Json;
  at: number;
  order?: Order;
}

export function shopState(options: ShopOptions) {
  const { currency = "USD", now = Date.now } = options;
  const scale = currency === "JPY" ? 1 : 100;
  const productIds = new Map<string, string>();
  let serial = 1_000_000;
  const gid = (type: string) => `gid://shopify/${type}/${++serial}`;

  function makeVariant(input: VariantInput) {
    const handle = input.handle ?? `product-${serial}`;
    const productId = productIds.get(handle) ?? gid("Product");
    productIds.set(handle, productId);
    return { ...input, id: gid("ProductVariant"), itemId: gid("InventoryItem"), handle, productId };
  }

  const state = {
    now,
    gid,
    makeVariant,
    currency,
    taxesIncluded: options.taxesIncluded ?? false,
    lag: options.lag ?? 0,
    scopes: options.scopes ?? [
      "read_products",
      "write_draft_orders",
      "write_discounts",
      "read_orders",
      "read_inventory",
    ],
    /** Whether the app has turned on protected customer data. */
    protectedData: true,
    taxPercent: 0,
    /** The countries whose markets include tax in their prices. */
    grossMarkets: [] as string[],
    shipsTo: ["US", "CA"],
    /** Where the next buyer has the goods sent. */
    buyerCountry: "US",
    freeShipping: [] as FreeShipping[],
    subscriptions: [] as { topic: string; uri: string; includeFields?: string[] | null }[],
    /** A variant's price in a country, as Shopify writes it. */
    priceIn({ price, marketPrices }: VariantInput, country: string) {
      const [amount, currencyCode = state.currency] = (marketPrices?.[country] ?? price).split(" ");
      return { amount, currencyCode };
    },
    variants: (options.variants ?? []).map(makeVariant),
    drafts: [] as Made[],
    discounts: [] as Made[],
    orders: [] as Order[],
    automaticDiscounts: [] as { title: string; percent: number }[],
    /** How many times a new draft is read before it is ready. */
    slowReads: 0,
    /** Changes a mutation's input before it takes effect, as a platform that misreads it would. */
    tamper: (_input: Json): unknown => undefined,
    minor: (amount: string) => Math.round(Number(amount) * scale),
    /** As Shopify writes it: "1200.0", whatever the currency. */
    money: (minor: number) => ({
      amount: minor % scale === 0 ? `${minor / scale}.0` : String(minor / scale),
      currencyCode: state.currency,
    }),
    /** For a currency with the shop's decimals, of which one is worth two of the shop's. */
    bag: (minor: number, currency?: string) => ({
      shopMoney: state.money(currency && currency !== state.currency ? 2 * minor : minor),
      presentmentMoney: { ...state.money(minor), currencyCode: currency ?? state.currency },
    }),
    /** A currency that no market has is ignored. */
    currencyOf: ({ input: { presentmentCurrencyCode: asked } }: Made): string =>
      state.variants.some(({ marketPrices = {} }) =>
        Object.values(marketPrices).join().includes(asked),
      )
        ? asked
        : state.currency,
    includesTax: ({ input }: Made): boolean =>
      state.taxesIncluded || state.grossMarkets.includes(input.shippingAddress?.countryCode),
    indexed: ({ at }: { at: number }) => now() >= at + state.lag,
    variant(idOrSku: string) {
      const found = state.variants.find(({ id, sku }) => id === idOrSku || sku === idOrSku);
      if (!found) throw new Error(`The shop has no variant ${idOrSku}`);
      return found;
    },
    discount: (code: string): Made | undefined =>
      state.discounts.find(({ input }) => input.code.toUpperCase() === code.toUpperCase()),
    statusOf({ input }: Made) {
      if (input.endsAt && now() >= Date.parse(input.endsAt)) return "EXPIRED";
      return now() < Date.parse(input.startsAt) ? "SCHEDULED" : "ACTIVE";
    },
  };
  return state;
}

export type ShopState = ReturnType<typeof shopState>;
