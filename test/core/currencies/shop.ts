import type { Product } from "../../../src/core/catalog/catalog.js";
import type { Settings } from "../../support/gateway.js";

export const EUR = { rate: 0.92, prices_include_tax: true, tax_rate: "19%" };
export const JPY = { rate: 151.37, prices_include_tax: true, tax_rate: "10%" };
export const KWD = { rate: "0.3071" };

export const VACUUM: Product = {
  sku: "V15",
  title: "Cordless vacuum",
  price: 64_900,
  cost: 40_000,
  floor: 56_137,
  stock: 25,
  prices: { EUR: { price: 69_900 }, JPY: { price: 108_000 }, KWD: { price: 199_500 } },
};
export const FILTER: Product = { sku: "FILTER", title: "Spare filter", price: 1999, cost: 700 };
export const GOODS = [VACUUM, FILTER];

/** A store in dollars that also sells in euros, yen and dinars. */
export function abroad({ store, ...rest }: Settings = {}): Settings {
  return { store: { currencies: { EUR, JPY, KWD }, ...store }, ...rest };
}

export function withEuros(price: number, sale?: Product["sale"]): Product[] {
  return [{ ...VACUUM, prices: { ...VACUUM.prices, EUR: { price, sale } } }, FILTER];
}
