import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";

/** What anyone pays now: the sale price while a sale runs, and otherwise the regular price. */
export function listPrice({ price, sale }: Product, now: Instant): Minor {
  const running = sale && now >= (sale.from ?? -Infinity) && now < (sale.until ?? Infinity);
  return running ? Math.min(price, sale.price) : price;
}
