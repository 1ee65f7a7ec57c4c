import { readFileSync } from "node:fs";
import { readCatalog } from "../../src/adapters/catalog-files/read.js";
import type { ReadOptions } from "../../src/adapters/catalog-files/reader/products.js";

export function fixture(name: string) {
  return readFileSync(
    new URL(`../adapters/catalog-files/fixtures/${name}`, import.meta.url),
    "utf8",
  );
}

type Content = string | Buffer;

/** Reads a catalog, and perhaps a file of costs, from memory. */
export function reading(content: Content, options?: Partial<ReadOptions>, costs?: Content) {
  return readCatalog(
    { name: "products", bytes: Buffer.from(content) },
    { currency: "USD", pricesIncludeTax: false, ...options },
    costs === undefined ? undefined : { name: "costs", bytes: Buffer.from(costs) },
  );
}

export async function productsIn(...args: Parameters<typeof reading>) {
  return (await reading(...args)).products;
}
