import { type StoreConfig, taxBasis } from "../../config/store.js";
import type { Instant } from "../../lib/time.js";
import { VERSION } from "../../protocol/constants.js";
import type { CatalogPage, ListedProduct } from "../../protocol/discovery.js";
import { formatMoney, sum } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { CatalogQuery } from "../../protocol/requests.js";
import type { ListPrices, Reason } from "../../protocol/responses.js";
import { canSupply, listPrice, type Product } from "../catalog/catalog.js";
import { type Lines, requireSupply } from "./basket.js";
import { requireCurrency } from "./currencies.js";
import { renderLine } from "./render.js";
import type { Services } from "./services.js";

// What anyone may see, signed or not.

export function listPrices(
  store: StoreConfig,
  lines: Lines,
  answer: { readonly inReplyTo: string; readonly reason: Reason; readonly now: Instant },
): Result<ListPrices> {
  // One unit only: this answer has no rate limit, and would otherwise count the stock for anyone.
  const unavailable = requireSupply(lines.map(({ product }) => ({ product, quantity: 1 })));
  if (unavailable) return unavailable;
  const priced = lines.map(({ product, quantity }) => {
    const unitPrice = listPrice(product, answer.now);
    return {
      sku: product.sku,
      title: product.title,
      quantity,
      listUnitPrice: unitPrice,
      unitPrice,
    };
  });
  return ok({
    type: "ListPrices",
    version: VERSION,
    in_reply_to: answer.inReplyTo,
    pricing: "list",
    currency: store.currency,
    tax: taxBasis(store),
    lines: priced.map((line) => renderLine(line, store.currency)),
    total: formatMoney(
      sum(priced, (line) => line.unitPrice * line.quantity),
      store.currency,
    ),
    reasons: [answer.reason],
  });
}

export function listedProduct(store: StoreConfig, product: Product, now: Instant): ListedProduct {
  const { sku, title, url, gtin, mpn, brand, description } = product;
  return {
    sku,
    title,
    list_price: formatMoney(listPrice(product, now), store.currency),
    currency: store.currency,
    tax: taxBasis(store),
    available: canSupply(product, 1),
    url,
    gtin,
    mpn,
    brand,
    description,
  };
}

export async function listProducts(
  services: Services,
  input: unknown,
): Promise<Result<CatalogPage>> {
  const search = parseInput(CatalogQuery, input);
  if (!search.ok) return search;
  const { currency, ...wanted } = search.value;
  const view = requireCurrency(services, currency);
  if (!view.ok) return view;
  const { config, catalog, now } = view.value;
  const { products, nextCursor } = await catalog.search(wanted);
  const at = now();
  return ok({
    products: products.map((product) => listedProduct(config.store, product, at)),
    next_cursor: nextCursor,
  });
}
