import { namesOtherQuantity, readBid } from "./bid.js";
import { accepts, mayAccept, THE_PRICE, walksAway } from "./decision.js";
import { figureFinder } from "./figures.js";
import { type Intent, type Table, unclear } from "./intent.js";
import { clausesOf, normalise } from "./normalise.js";

export const MAX_MESSAGE_LENGTH = 2000;

/** Reads a shopper's English by rule. All that it can yield is what a JSON message could say. */
export function readMessage(message: string, table: Table): Intent {
  if (message.length > MAX_MESSAGE_LENGTH) return unclear("no_intent");
  const text = normalise(message);
  const clauses = clausesOf(text);
  const figures = clauses.map(figureFinder(table.currency));

  const withPriceNamed = clauses.map((clause, index) => {
    const [figure, another] = figures[index] ?? [];
    if (!figure || another || (figure.unit !== "money" && figure.unit !== "bare")) return clause;
    const units = /^each\b/.test(figure.after) ? table.quantity : 1;
    const isThePrice = figure.value !== undefined && figure.value * units === table.total;
    return isThePrice ? clause.replace(figure.text, ` ${THE_PRICE}`) : clause;
  });
  if (accepts(withPriceNamed.join(" ").replace(/ +/g, " "))) return { kind: "accept" };

  const bid = readBid(figures, table);
  if (bid && namesOtherQuantity(text, table)) return unclear("other_quantity");
  if (bid) return bid;
  if (figures.flat().length === 0 && walksAway(clauses)) return { kind: "walk_away" };
  if (namesOtherQuantity(text, table)) return unclear("other_quantity");
  return unclear(mayAccept(text) ? "unsure_accept" : "no_intent");
}
