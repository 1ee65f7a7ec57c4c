import type { Catalog, Product } from "../../core/catalog/catalog.js";
import { quoted, SetupError } from "../../lib/errors.js";
import { formatMoney } from "../../protocol/money.js";
import type { AmountField } from "./amounts.js";
import type { Drafts } from "./draft.js";
import type { Report } from "./report.js";
import type { Table } from "./table.js";

/** An amount that ends its file, with no line break after it to show that all its digits are there. */
export interface OpenEnd {
  readonly file: string;
  readonly sku: string;
  readonly field: AmountField;
}

export function openEndsOf(
  { openEnded }: Table,
  { lastAmount: field }: Drafts["columns"],
  sku: string | undefined,
  { file }: Report,
): OpenEnd[] {
  return openEnded && field && sku ? [{ file, sku, field }] : [];
}

/** A file that breaks off in its last cell is still valid CSV, with 12 where 129.00 is being served. */
export async function refuseCutAmounts(
  openEnds: readonly OpenEnd[],
  products: readonly Product[],
  serving: Catalog,
  currency: string,
): Promise<void> {
  for (const { file, sku, field } of openEnds) {
    const digitsOf = (product: Product): string => {
      const amount = field === "sale_price" ? product.sale?.price : product[field];
      return amount ? formatMoney(amount, currency).replace(/\.0+$|(?<=\.\d+)0+$/, "") : "";
    };
    const [before] = await serving.get([sku]);
    const after = products.findLast((product) => product.sku === sku);
    if (!before || !after) continue;
    const [was, is] = [digitsOf(before), digitsOf(after)];
    if (was === is || !was.startsWith(is)) continue;
    throw new SetupError(
      `${file}: looks cut short in the ${field.replace("_", " ")} of ${quoted(sku)}, its last ` +
        "row. If the file is complete, end it with a line break.",
    );
  }
}
