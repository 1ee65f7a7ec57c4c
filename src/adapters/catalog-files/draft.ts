import type { ColumnOptions, Columns } from "./columns.js";
import type { Report } from "./report.js";
import type { Table } from "./table.js";

/** A product as its file words it. Amounts and dates wait until the whole file has been seen. */
export interface Draft {
  readonly place: number;
  sku: string;
  /** What the file calls the product of which this is a variant. */
  parent?: string;
  title: string;
  price: string;
  sale_price?: string;
  sale_from?: string;
  sale_until?: string;
  cost: string;
  floor: string;
  /** Empty where stock does not limit sales. */
  stock: string;
  /** Currency codes or signs from columns of their own. */
  currencies?: readonly string[];
  available?: boolean;
  tags: readonly string[];
  leadTime?: number;
  platformId?: string;
  url?: string;
  gtin: string;
  mpn?: string;
  brand: string;
  description: string;
}

export interface Drafts {
  readonly drafts: Draft[];
  readonly columns: Pick<Columns<string>, "signs" | "lastAmount">;
}

export type FormatReader = (
  table: Table,
  options: ColumnOptions,
  report: Report,
) => Promise<Drafts>;

/** A merchant may add these columns to any export. */
export const LIMIT_HEADINGS = {
  cost: `cost, costs, cost price, unit cost, item cost, product cost, cost per item, cost per unit,
    cost of goods, cost of goods sold, cogs, purchase price, einkaufspreis, ek, prix d'achat, coût,
    coste, costo; Meta: _wc_cog_cost, Meta: _alg_wc_cog_cost, Meta: _cogs_total_value`,
  floor: `floor, floor price, price floor, min price, minimum price, lowest price, mindestpreis,
    prix minimum, prix plancher, precio mínimo; auto_pricing_min_price`,
  cost_currency: "cost currency",
} as const;
