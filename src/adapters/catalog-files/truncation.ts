// A CSV file that breaks off in its last cell is still valid, with 12 where 129.00 was meant. Only
// a comparison with the current catalog can show that.

import type { Catalog, Product } from "../../core/catalog/catalog.js";
import { quoted, SetupError } from "../../lib/errors.js";
import { formatMoney } from "../../protocol/money.js";
import { nameOf } from "./reader/amounts.js";
import type { FileReport } from "./reader/report.js";
import type { Drafts } from "./reader/rows.js";
import type { FileTable } from "./reader/table.js";

const FIELDS = ["price", "compare_at", "sale_price", "cost", "floor", "map"] as const;
type AmountField = (typeof FIELDS)[number];

/** An amount that ends its file, with no line break to show that all its digits are there. */
export interface UnterminatedAmount {
  readonly file: string;
  readonly sku: string;
  readonly field: AmountField;
  /** Set for a price in one of the store's other currencies. */
  readonly currency?: string;
}

/** The file's unterminated amount, if it has one. `sku` is that of its last row. */
export function unterminatedAmounts(
  { isUnterminated, header }: FileTable,
  { columns }: Drafts,
  sku: string | undefined,
  { file }: FileReport,
): UnterminatedAmount[] {
  const last = header.length - 1;
  const other = columns.others.find(({ index }) => index === last);
  const field = FIELDS.find(
    (name) => name === other?.field || columns.fields.get(name)?.index === last,
  );
  return isUnterminated && field && sku ? [{ file, sku, field, currency: other?.currency }] : [];
}

/** Throws a SetupError if such an amount is the beginning of the one in the current catalog. */
export async function refuseTruncation(
  unterminated: readonly UnterminatedAmount[],
  products: readonly Product[],
  current: Catalog,
  currency: string,
): Promise<void> {
  for (const { file, sku, field, currency: other } of unterminated) {
    const digitsOf = (product: Product): string => {
      const prices = other ? product.prices?.[other] : product;
      const amount = prices && amountOf(prices, field);
      return amount
        ? formatMoney(amount, other ?? currency).replace(/\.0+$|(?<=\.\d+)0+$/, "")
        : "";
    };
    const [before] = await current.get([sku]);
    const after = products.findLast((product) => product.sku === sku);
    if (!before || !after) continue;
    const [was, is] = [digitsOf(before), digitsOf(after)];
    if (was === is || !was.startsWith(is)) continue;
    throw new SetupError(
      `${file}: looks cut short in the ${nameOf(field)} of ${quoted(sku)}, its last ` +
        "row. If the file is complete, end it with a line break.",
    );
  }
}

function amountOf(
  product: Pick<Product, "price" | "sale" | "cost" | "floor" | "map">,
  field: AmountField,
): number | undefined {
  if (field === "compare_at") return product.sale && product.price;
  return field === "sale_price" ? product.sale?.price : product[field];
}
