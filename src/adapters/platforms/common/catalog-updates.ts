// Reads just the products that a platform's webhooks have named, and puts them in the catalog.

import type { Product } from "../../../core/catalog/catalog.js";
import {
  type CatalogStore,
  type ChangeNotice,
  MAX_UPDATE,
} from "../../../core/catalog/catalog-store.js";
import { type CatalogSource, type Families, named, namesOf } from "./catalog-source.js";
import type { PlatformServices } from "./platform.js";

const IDS_PER_RUN = 10;

/** Returns the notices that it has followed up, or nothing if only a full sync will do. */
export async function updateProducts(
  source: CatalogSource,
  waiting: readonly ChangeNotice[],
  { catalogStore, now, log }: PlatformServices,
  signal: AbortSignal,
): Promise<readonly ChangeNotice[] | undefined> {
  const notices = waiting.slice(0, IDS_PER_RUN);
  if (notices.length === 0) return notices;
  const readAt = now();
  const read = await source.readProducts(
    notices.map(({ id }) => id),
    signal,
  );
  if (!read || [...read.values()].flat().length > MAX_UPDATE.products) return undefined;
  const families = await withNames(read, catalogStore);
  const result = await catalogStore.update({ source: source.title, readAt, families });
  if (!result.ok) return undefined;
  const { added, changed, removed } = result.value;
  log("info", `${source.name}_products_updated`, { added, changed, removed });
  return notices;
}

/** Gives each variant its SKU. One that is in the catalog stays with its variant while it still fits. */
async function withNames(
  families: Families,
  catalog: CatalogStore,
): Promise<Map<string, Product[]>> {
  const variants = [...families.values()].flat();
  const wanted = new Map(variants.map((variant) => [variant.platformId, namesOf(variant)]));
  const owners = new Map<string, string | undefined>();
  for (const { sku, family = "", platformId } of await catalog.get([...wanted.values()].flat())) {
    const isKept = wanted.get(platformId ?? "")?.includes(sku) ?? !families.has(family);
    if (isKept) owners.set(sku, platformId);
  }

  return new Map(
    Array.from(families, ([family, own]) => [
      family,
      own.flatMap((variant) => {
        const claim = (name: string): boolean => {
          if (!owners.has(name)) owners.set(name, variant.platformId);
          return owners.get(name) === variant.platformId;
        };
        return named(variant, claim) ?? [];
      }),
    ]),
  );
}
