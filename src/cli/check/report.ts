// What `check` prints, for a terminal or as JSON.

import type { Finding } from "../../adapters/platforms/common/platform.js";
import { type Allowance, BOUND_WORDS, type PolicyRow } from "../../core/pricing/policy-table.js";
import { plainJson } from "../../lib/json.js";
import { plainText } from "../../lib/plain-text.js";
import { formatMoney, type Minor } from "../../protocol/money.js";
import { type Column, findingLine, tabulate } from "../shared/terminal.js";

export interface CheckReport {
  readonly currency: string;
  /** Without the store's secret, each lowest offer is known only as a range. */
  readonly exact: boolean;
  readonly rows: readonly PolicyRow[];
  readonly findings: readonly Finding[];
}

export function* liveText({ findings }: CheckReport): Generator<string> {
  yield* findings.map(findingLine);
  yield `\n${tally(findings)}`;
}

function tally(findings: readonly Finding[]): string {
  const count = (level: Finding["level"]): number =>
    findings.filter((finding) => finding.level === level).length;
  return `Errors: ${count("error")}. Warnings: ${count("warning")}.`;
}

export function* asText({ currency, exact, rows, findings }: CheckReport): Generator<string> {
  const money = (amount: Minor): string => formatMoney(amount, currency);
  const lowest = ({ lowest: { min, max } }: Allowance): string =>
    min === max ? money(min) : `${money(min)} to ${money(max)}`;
  const columns: Column<PolicyRow>[] = [
    { heading: "SKU", cell: ({ product }) => product.sku },
    { heading: "Product", cell: ({ product }) => plainText(product.title, 30) },
    { heading: "List", cell: ({ listPrice }) => money(listPrice), alignRight: true },
    { heading: "Limit", cell: ({ deepest }) => money(deepest.limit), alignRight: true },
    { heading: "Lowest offer", cell: ({ deepest }) => lowest(deepest), alignRight: true },
    { heading: "Set by", cell: ({ deepest }) => BOUND_WORDS[deepest.bound] },
    { heading: "Rule", cell: ({ deepest }) => ruleOf(deepest) },
  ];
  if (rows.some(({ deepest, ordinary }) => deepest !== ordinary)) {
    const heading = "Lowest for 1 to a consumer";
    columns.push({ heading, cell: ({ ordinary }) => lowest(ordinary), alignRight: true });
  }
  if (rows.length > 0) {
    yield* tabulate(columns, rows);
    yield `\nAmounts are in ${currency}, for one unit. Keep them private.`;
  }
  if (rows.length > 0 && !exact) {
    yield "Lowest offers are ranges, because the store's secret is not here. Once the gateway runs, its console's Policy page has the exact ones, with any edits made there.";
  }
  if (findings.length > 0) yield "";
  yield* findings.map(findingLine);
  yield `\nProducts: ${rows.length}. ${tally(findings)}`;
}

function ruleOf({ rule = "(policy)", quantity }: Allowance): string {
  return quantity > 1 ? `${rule}, from ${quantity} units` : rule;
}

/** One document with a product on each line, so that a large catalog never needs one huge string. */
export function* asJson(
  { currency, exact, rows, findings }: CheckReport,
  ok: boolean,
): Generator<string> {
  const money = (amount: Minor): string => formatMoney(amount, currency);
  const fields = ({ limit, lowest, bound, rule, quantity }: Allowance): object => ({
    limit: money(limit),
    lowest_offer: money(lowest.min),
    ...(!exact && { lowest_offer_at_most: money(lowest.max) }),
    set_by: bound,
    rule: rule ?? null,
    min_quantity: quantity,
  });
  yield `${plainJson({ ok, currency, exact, findings }, 0).slice(0, -1)},"products":[`;
  for (const [index, { product, listPrice, deepest, ordinary }] of rows.entries()) {
    const { sku, title } = product;
    const row = {
      sku,
      title,
      list_price: money(listPrice),
      ...fields(deepest),
      ordinary: fields(ordinary),
    };
    yield plainJson(row, 0) + (index < rows.length - 1 ? "," : "");
  }
  yield "]}";
}
