import { type Minor, parseMoney, sum } from "../../../../protocol/money.js";

/** The offer on the table. The reader sees only what the shopper has seen, so it can leak nothing. */
export interface Table {
  readonly currency: string;
  readonly quantity: number;
  readonly listTotal: Minor;
  readonly total: Minor;
}

interface Priced {
  readonly currency: string;
  readonly list_total: string;
  readonly total: string;
  readonly lines: readonly { readonly quantity: number }[];
}

export function tableOf({ currency, list_total, total, lines }: Priced): Table {
  const minor = (amount: string): Minor => {
    const parsed = parseMoney(amount, currency);
    if ("fault" in parsed) throw new TypeError(`the store's own amount ${parsed.fault}`);
    return parsed.amount;
  };
  const quantity = sum(lines, (line) => line.quantity);
  return { currency, quantity, listTotal: minor(list_total), total: minor(total) };
}

/** Why a message has to be asked about. */
export type Doubt =
  | "no_intent"
  | "unsure_accept"
  | "unsure_leave"
  | "unsure_bid"
  | "several_prices"
  | "odd_amount"
  | "unit_or_total"
  | "other_terms"
  | "other_quantity"
  | "other_currency";

export type Intent =
  | { readonly kind: "bid"; readonly total: Minor }
  | { readonly kind: "accept" }
  | { readonly kind: "walk_away" }
  | { readonly kind: "unclear"; readonly doubt: Doubt };

export function unclear(doubt: Doubt): Intent {
  return { kind: "unclear", doubt };
}
