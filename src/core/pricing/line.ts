import type { Instant } from "../../lib/time.js";
import type { Minor } from "../../protocol/money.js";
import { listPrice, type Product } from "../catalog/catalog.js";
import { discounted } from "./arithmetic.js";
import type { HaggleLine } from "./haggle.js";
import { type Limits, limitsOf } from "./limits.js";
import type { Basket, PriceNote } from "./pricing.js";
import { type Gaps, reserveOf } from "./reserve.js";
import type { LineSettings } from "./rules.js";
import { STANCES } from "./stances.js";

/** A line with everything private that lies behind its price. Only `terms` goes on to haggling. */
export interface AssessedLine {
  readonly product: Product;
  readonly settings: LineSettings;
  readonly limits: Limits;
  readonly terms: HaggleLine;
}

export function assessLine(
  { product, quantity }: Basket["lines"][number],
  settings: LineSettings,
  { gaps, tax, now }: { readonly gaps: Gaps; readonly tax: number; readonly now: Instant },
): AssessedLine {
  const list = listPrice(product, now);
  const limits = settings.excluded ? {} : limitsOf(product, settings, tax);
  const reserve = reserveOf({ regular: product.price, list }, limits, settings.maxDiscount, gaps);
  const opening =
    settings.openingDiscount === undefined
      ? undefined
      : Math.max(reserve, Math.min(list, discounted(product.price, settings.openingDiscount)));
  const terms = { quantity, list, reserve, opening, stance: STANCES[settings.stance] };
  return { product, settings, limits, terms };
}

/** The limit as it bears on today's price: never above list. */
export function limitToday({ limits, terms }: AssessedLine): Minor {
  return Math.min(terms.list, limits.limit ?? terms.list);
}

export function noteOf(line: AssessedLine): PriceNote {
  return {
    sku: line.product.sku,
    rule: line.settings.rule,
    limit: limitToday(line),
    reserve: line.terms.reserve,
    hardFloor: line.limits.hardFloor,
    cost: line.product.cost || undefined,
  };
}
