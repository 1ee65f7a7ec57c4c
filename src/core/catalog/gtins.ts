// Finds the products that an agent names by GTIN. It needs only a catalog's search, so a shop's own
// catalog serves too.

import { LIMITS } from "../../protocol/constants.js";
import { skusWithGtin } from "../../protocol/gtin.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import type { Item } from "../../protocol/requests.js";
import type { Catalog } from "./catalog.js";

const SKUS_NAMED = 5;

/** A GTIN that several products share is refused, since they may differ in price or condition. */
export async function skuOfGtin(catalog: Catalog, gtin: string): Promise<Result<string>> {
  const skus = await skusWithGtin(gtin, (query) =>
    catalog.search({ query, everyWord: true, limit: LIMITS.pageSize }),
  );
  const [sku, other] = skus;
  if (sku === undefined)
    return refuse("unknown_item", `No product has the GTIN ${gtin}. Search the catalog.`);
  if (other === undefined) return ok(sku);
  const named = skus.slice(0, SKUS_NAMED).map((each) => JSON.stringify(each));
  if (skus.length > SKUS_NAMED) named.push("others");
  return refuse(
    "ambiguous_item",
    `Several products have the GTIN ${gtin}: ${named.join(", ")}. Search the catalog for it, and ask by SKU.`,
  );
}

/** The same items, each with its SKU. */
export async function withSkus(
  catalog: Catalog,
  items: readonly Item[],
): Promise<Result<{ sku: string; quantity: number }[]>> {
  const known = new Map<string, Result<string>>();
  const resolved: { sku: string; quantity: number }[] = [];
  for (const { sku, gtin = "", quantity } of items) {
    const found = sku ? ok(sku) : (known.get(gtin) ?? (await skuOfGtin(catalog, gtin)));
    if (!found.ok) return found;
    known.set(gtin, found);
    resolved.push({ sku: found.value, quantity });
  }
  return ok(resolved);
}
