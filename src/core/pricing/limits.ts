import { type StoreConfig, TAX_RATE_SCALE } from "../../config/store.js";
import { type BasisPoints, type Minor, WHOLE } from "../../protocol/money.js";
import type { Product } from "../catalog/catalog.js";
import { discounted, scaleUp } from "./arithmetic.js";

export interface LimitSettings {
  readonly maxDiscount?: BasisPoints;
  readonly minMargin?: BasisPoints;
}

export interface Limits {
  readonly hardFloor?: Minor;
  /** Absent if nothing allows a discount. It may be above the list price. */
  readonly limit?: Minor;
  /** The bound that sets the limit. */
  readonly setBy?: "floor" | "min_margin" | "cost" | "max_discount";
}

/** The tax inside a price, in the unit of `store.tax_rate`. */
export function includedTax(store: StoreConfig): number {
  return store.prices_include_tax ? (store.tax_rate ?? 0) : 0;
}

/** The least price that leaves `margin` of its net amount after `cost`. */
export function priceToCover(cost: Minor, tax: number, margin: BasisPoints = 0): Minor {
  return scaleUp(cost, (TAX_RATE_SCALE + tax) * WHOLE, TAX_RATE_SCALE * (WHOLE - margin));
}

export function limitsOf(product: Product, settings: LimitSettings, tax: number): Limits {
  const { maxDiscount, minMargin } = settings;
  // Exports write zero for a cost or floor that nobody has filled in.
  const floor = product.floor ?? 0;
  const covered = product.cost ? priceToCover(product.cost, tax, minMargin) : 0;
  const hasMargin = covered > 0 && minMargin !== undefined;
  // A bare cost stops a discount that something else allows, but allows none itself.
  if (floor === 0 && !hasMargin && maxDiscount === undefined) return {};

  const hardFloor = Math.max(floor, covered);
  const deepest = maxDiscount === undefined ? 0 : discounted(product.price, maxDiscount);
  const fromCost = hasMargin ? "min_margin" : "cost";
  return {
    hardFloor: hardFloor || undefined,
    limit: Math.max(hardFloor, deepest),
    setBy: deepest > hardFloor ? "max_discount" : floor >= covered ? "floor" : fromCost,
  };
}
