import { readBid } from "./bid.js";
import { accepts, mayAccept, mayLeave, THE_PRICE, walksAway } from "./decision.js";
import { figureFinder } from "./figures.js";
import { type Intent, type Table, unclear } from "./intent.js";
import { misgivingAbout, namesOtherQuantity } from "./misgivings.js";
import { clausesOf, normalise } from "./normalise.js";

export const MAX_MESSAGE_LENGTH = 2000;

/** "Deal for two" is no Accept of a price of 2.00. */
const MAY_COUNT = /^ ?\d{1,2}$/;

/** Reads a shopper's English by rule. All that it can yield is what a JSON message could say. */
export function readMessage(message: string, table: Table): Intent {
  if (message.length > MAX_MESSAGE_LENGTH) return unclear("no_intent");
  const text = normalise(message);
  const clauses = clausesOf(text);
  const figures = clauses.map(figureFinder(table.currency));

  const withPriceNamed = clauses.map((clause, index) => {
    const [figure, another] = figures[index] ?? [];
    if (!figure || another || (figure.unit !== "money" && figure.unit !== "bare")) return clause;
    if (figure.unit === "bare" && MAY_COUNT.test(figure.text)) return clause;
    const units = /^each\b/.test(figure.after) ? table.quantity : 1;
    const isThePrice = figure.value !== undefined && figure.value * units === table.total;
    return isThePrice ? clause.replace(figure.text, ` ${THE_PRICE}`) : clause;
  });
  if (accepts(text, withPriceNamed)) return { kind: "accept" };

  if (namesOtherQuantity(text, table)) return unclear("other_quantity");
  const bid = readBid(figures, table);
  if (bid) {
    const doubt = bid.kind === "bid" ? misgivingAbout(bid.total, text, table) : undefined;
    return doubt ? unclear(doubt) : bid;
  }
  if (mayLeave(clauses))
    return walksAway(clauses) ? { kind: "walk_away" } : unclear("unsure_leave");
  if (!mayAccept(text)) return unclear("no_intent");
  // "I'll take it for 50" must not be answered with a prompt to accept.
  return unclear(figures.flat().length > 0 ? "unsure_bid" : "unsure_accept");
}
