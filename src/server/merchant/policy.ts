import { z } from "zod";
import { type Allowance, type Bound, policyTable } from "../../core/pricing/policy-table.js";
import { policyWarnings } from "../../core/pricing/warnings.js";
import { formatMoney } from "../../protocol/money.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";
import { CatalogQuery } from "../../protocol/requests.js";
import { pageSize } from "./inputs.js";
import type { MerchantContext } from "./state.js";
import { optionalMoney } from "./views.js";

const PolicyQuery = z.strictObject({ ...CatalogQuery.shape, limit: pageSize(50) });

/** Amounts are for one unit. */
export interface AllowanceView {
  readonly limit: string;
  readonly lowest_offer: string;
  readonly set_by: Bound;
  readonly rule?: string;
  readonly min_quantity: number;
}

export interface PolicyPage {
  readonly currency: string;
  readonly products: readonly {
    readonly sku: string;
    readonly title: string;
    readonly list_price: string;
    readonly cost?: string;
    readonly ordinary: AllowanceView;
    readonly deepest: AllowanceView;
  }[];
  readonly warnings: readonly string[];
  readonly next_cursor?: string;
}

export async function showPolicy(
  { services: { config, catalog, now }, secret }: MerchantContext,
  input: unknown,
): Promise<Result<PolicyPage>> {
  const search = parseInput(PolicyQuery, input);
  if (!search.ok) return search;
  const { currency } = config.store;
  const { products, nextCursor } = await catalog.search(search.value);
  const rows = products.map(policyTable(config, secret, now()));
  const isWholeCatalog = !(search.value.query ?? search.value.cursor ?? nextCursor);
  const view = ({ limit, lowest, bound, rule, quantity }: Allowance): AllowanceView => ({
    limit: formatMoney(limit, currency),
    lowest_offer: formatMoney(lowest.min, currency),
    set_by: bound,
    rule,
    min_quantity: quantity,
  });
  return ok({
    currency,
    products: rows.map(({ product, listPrice, ordinary, deepest }) => ({
      sku: product.sku,
      title: product.title,
      list_price: formatMoney(listPrice, currency),
      cost: optionalMoney(product.cost || undefined, currency),
      ordinary: view(ordinary),
      deepest: view(deepest),
    })),
    warnings: policyWarnings(config, isWholeCatalog ? rows : [], now()),
    next_cursor: nextCursor,
  });
}
