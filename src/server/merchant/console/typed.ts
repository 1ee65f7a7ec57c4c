import {
  CellFault,
  endsInK,
  readNumeral,
  standsFor,
} from "../../../core/catalog/written-amounts.js";
import { decimalsOf } from "../../../protocol/money.js";
import type { Fields } from "./ui/site.js";

// Turns what a person types into the API's messages. Nothing is checked here: text that is not
// understood goes on as it is, for the operation to refuse.

/** Pages show `$1,350.00`, and many phones' number pads have a comma and no point. */
export function typedAmount(text: string, currency: string): string {
  const numeral = readNumeral(text);
  if (numeral instanceof CellFault || numeral.rounded) return text;
  const { whole, fraction, mark, ambiguous, affixes } = numeral;
  if (endsInK(text) || !affixes.every((sign) => standsFor(sign, currency))) return text;
  if (ambiguous && decimalsOf(currency) < 3) return mark === "," ? whole + fraction : text;
  if (ambiguous && mark === ",") return text;
  return fraction ? `${whole}.${fraction}` : whole;
}

export function typedTrial(fields: Fields, currency: string): object {
  const { basket = "", bids, buyer_type, market, agent, reputation } = fields;
  const lines = basket.split("\n").map((line) => line.trim());
  const items = lines.filter(Boolean).map((line) => {
    const [, quantity = 1, sku = line] = /^(\d+)\s*[x×]\s+(.+)$/i.exec(line) ?? [];
    return { sku, quantity: Number(quantity) };
  });
  return {
    items,
    bids: bids?.split(/,?\s+/).map((bid) => typedAmount(bid, currency)),
    buyer_type,
    market,
    agent,
    reputation: reputation && Number(reputation.replace(",", ".")),
  };
}
