import type { TableKit } from "./kit.js";

export function catalogTables({ table, text }: TableKit) {
  return { products: table("products", { sku: text().primaryKey() }) };
}
