// Looks a product up for the button and its page, which every view of a product page asks for.
import QuickLRU from "quick-lru";
import { z } from "zod";
import { plainText } from "../../../lib/plain-text.js";
import { MINUTE } from "../../../lib/time.js";
import { LIMITS } from "../../../protocol/constants.js";
import { Currency, Sku } from "../../../protocol/fields.js";
import { isCurrency } from "../../../protocol/money.js";
import type { StoreClient } from "../../client/connect.js";
import { type ProductView, productView } from "../../desk/actions.js";
import type { StepFailure } from "../../purchase/errors.js";
import {
  askStore,
  type Negotiation,
  type PurchaseContext,
  SHORT_TIME_LIMIT_MS,
} from "../../purchase/negotiation.js";

const MAX_REMEMBERED = 5000;
const NOT_SOLD = { code: "not_sold", message: "The store takes no offers on this product." };

const Wanted = z.object({ sku: Sku, currency: Currency.optional() });

export interface ShopProduct extends ProductView {
  readonly description?: string;
  readonly storeName?: string;
  /** Where it is sold at its list price. */
  readonly url: string;
}

export type Lookup = { readonly product: ShopProduct } | { readonly error: StepFailure };

/** `context` is asked for only if the store has to be. */
export function productCache(
  store: string,
): (query: unknown, context: () => PurchaseContext) => Promise<Lookup> {
  const known = new QuickLRU<string, Lookup>({ maxSize: MAX_REMEMBERED, maxAge: MINUTE });
  return async (query, context) => {
    const { data: wanted } = Wanted.safeParse(query);
    if (!wanted) return { error: NOT_SOLD };
    const key = JSON.stringify(wanted);
    const remembered = known.get(key);
    if (remembered) return remembered;
    const asked = await askStore(store, context(), SHORT_TIME_LIMIT_MS, (client, negotiation) =>
      lookUp(client, negotiation, wanted),
    );
    if ("failure" in asked) return { error: asked.failure };
    known.set(key, asked.answer);
    return asked.answer;
  };
}

async function lookUp(
  client: StoreClient,
  { name, store }: Negotiation,
  { sku, currency }: z.infer<typeof Wanted>,
): Promise<Lookup> {
  if (currency && !client.discovery.currencies.includes(currency)) return { error: NOT_SOLD };
  const query = sku.slice(0, LIMITS.queryLength);
  const { products } = await client.listProducts({ query, currency, limit: 20 });
  const found = products.find((product) => product.sku === sku && isCurrency(product.currency));
  if (!found) return { error: NOT_SOLD };
  const { description, url } = found;
  return {
    product: {
      ...productView(found),
      description: description && plainText(description),
      storeName: name,
      url: url && /^https?:\/\//i.test(url) ? url : store,
    },
  };
}
