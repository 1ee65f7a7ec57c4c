import type { Product } from "./catalog.js";

export const LIMIT_FIELDS = ["cost", "floor"] as const;
export type LimitField = (typeof LIMIT_FIELDS)[number];

/** The kinds of limit that at least one of the products has. */
export function limitsIn(products: readonly Product[]): LimitField[] {
  return LIMIT_FIELDS.filter((field) => products.some((product) => product[field]));
}

/** A fresh export lacks the column that was added to the last, and a file of costs is soon forgotten. */
export function limitsLost(
  serving: readonly LimitField[] | undefined,
  products: readonly Product[],
  columns: Readonly<Partial<Record<LimitField, string>>> | undefined,
): LimitField | undefined {
  const kept = limitsIn(products);
  return serving?.find(
    (field) => !kept.includes(field) && columns?.[field]?.toLowerCase() !== "none",
  );
}
