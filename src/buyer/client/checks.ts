import { canonicalJson } from "../../lib/json.js";
import { isCurrency, type Minor, parseMoney, sum } from "../../protocol/money.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { StoreError } from "./errors.js";

type Items = readonly { readonly sku: string; readonly quantity: number }[];

/** An amount that a store stated. */
export function amountOf(money: string, currency: string): Minor {
  if (!isCurrency(currency)) {
    throw new StoreError("bad_response", "The store's currency is not an ISO 4217 code.");
  }
  const parsed = parseMoney(money, currency);
  if ("amount" in parsed) return parsed.amount;
  throw new StoreError("bad_response", `The store's amount ${money} ${parsed.fault}.`);
}

export function checkArithmetic({ lines, total, currency }: Offer | ListPrices): void {
  const amount = (money: string): Minor => amountOf(money, currency);
  const addsUp =
    lines.every((line) => amount(line.unit_price) * line.quantity === amount(line.total)) &&
    sum(lines, (line) => amount(line.total)) === amount(total);
  if (!addsUp) throw new StoreError("offer_mismatch", "The lines do not add up to the total.");
}

/** A valid proof says that the store made the offer, not that it is what was asked for. */
export function checkAnswers(
  answer: Offer | ListPrices,
  asked: { readonly items: Items; readonly currency?: string },
): void {
  if (!isBasket(answer.lines, asked.items)) {
    throw new StoreError("offer_mismatch", "The store answered with other goods or quantities.");
  }
  if (asked.currency && asked.currency.toUpperCase() !== answer.currency) {
    throw new StoreError("offer_mismatch", "The store answered in another currency.");
  }
}

export function checkSuccessor(next: Offer, previous: Offer): void {
  checkAnswers(next, { items: previous.lines, currency: previous.currency });
  if (amountOf(next.total, next.currency) > amountOf(previous.total, previous.currency)) {
    throw new StoreError("offer_mismatch", "The store raised its price during the negotiation.");
  }
}

export function checkHandoff(handoff: Handoff, offer: Offer): void {
  const fields = ["offer_id", "currency", "total", "lines", "terms"] as const;
  const differing = fields.find(
    (field) => canonicalJson(handoff[field]) !== canonicalJson(offer[field]),
  );
  if (differing) {
    throw new StoreError("handoff_mismatch", `The handoff's "${differing}" is not the offer's.`);
  }
  const { url } = handoff.handoff;
  if (url !== undefined && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    throw new StoreError("handoff_mismatch", "The handoff's URL is not a web address.");
  }
}

export function isBasket(items: Items, wanted: Items): boolean {
  return basketKey(items) === basketKey(wanted);
}

function basketKey(items: Items): string {
  const quantities = new Map<string, number>();
  for (const { sku, quantity } of items) quantities.set(sku, (quantities.get(sku) ?? 0) + quantity);
  return canonicalJson(Object.fromEntries(quantities));
}
