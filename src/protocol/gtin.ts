// A GTIN is one number, padded with zeros to 8, 12 (a UPC), 13 (an EAN) or 14 digits.

const LENGTHS = [8, 12, 13, 14];

/** The same for every way of writing one GTIN. */
export function bareGtin(gtin: string): string {
  return gtin.replace(/[\s-]/g, "").replace(/^0+/, "");
}

/** As it was given, and then in each length, because a store's search may match only one. */
export function gtinForms(gtin: string): Set<string> {
  return new Set([gtin, ...LENGTHS.map((length) => bareGtin(gtin).padStart(length, "0"))]);
}

/** The SKUs that have this GTIN, from the first of its forms that `search` finds. */
export async function skusWithGtin(
  gtin: string,
  search: (query: string) => Promise<{ products: readonly { sku: string; gtin?: string }[] }>,
): Promise<string[]> {
  for (const form of gtinForms(gtin)) {
    const skus = (await search(form)).products
      .filter((product) => product.gtin && bareGtin(product.gtin) === bareGtin(gtin))
      .map(({ sku }) => sku);
    if (skus.length > 0) return skus;
  }
  return [];
}
