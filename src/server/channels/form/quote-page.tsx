import type { JSX } from "hono/jsx/jsx-runtime";
import { publicUrl, type StoreConfig } from "../../../config/store.js";
import type { QuoteView } from "../../../core/negotiation/operations.js";
import { PATHS } from "../../../protocol/constants.js";
import { priceText, termNotes, timeText, withdrawalOf } from "../wording.js";
import { Labels, Page } from "./layout.js";

/** One offer for people to read, print and forward. It has no form, and no link to a later round. */
export function QuotePage({ store, quote }: { store: StoreConfig; quote: QuoteView }): JSX.Element {
  const stands = quote.status === "open" || quote.status === "accepted";
  const [headline, advice] = statusOf(quote);
  return (
    <Page store={store} title={`Quote ${quote.number}`}>
      <section class={stands ? undefined : "void"}>
        <h2>{headline}</h2>
        <p>{advice}</p>
        <p class="quiet">
          Issued {timeText(quote.issued_at)}. This was its status at {timeText(quote.read_at)}.
        </p>
      </section>
      <section class="goods">
        <Goods quote={quote} />
        <Labels disclosure={quote.disclosure} />
      </section>
      <section>
        <h2>Terms</h2>
        <ul>
          {termNotes(quote.terms, quote.currency).map((note) => (
            <li>{note}</li>
          ))}
          <li>
            No stock is reserved. The store may withdraw this quote until an order is completed.
          </li>
        </ul>
      </section>
      <section class="quiet">
        <h2>Proof</h2>
        <p>
          The store has signed these goods, prices and terms as a JSON Web Token, with a key at{" "}
          {publicUrl(store) + PATHS.jwks}. It shows what was offered, not that the offer still
          stands.
        </p>
        <code class="proof">{quote.proof}</code>
        <p>
          The present status is at <a href={quote.quote_url}>{quote.quote_url}</a>. Anyone with that
          link can read this quote.
        </p>
      </section>
    </Page>
  );
}

function statusOf(quote: QuoteView): [headline: string, advice: string] {
  const until = timeText(quote.ends_at);
  const gone = "The prices below no longer stand.";
  const askAgain = `${gone} Ask the store for a new quote.`;
  if (withdrawalOf(quote)) return ["The store has withdrawn this quote", askAgain];
  switch (quote.status) {
    case "open":
      return [
        `Valid until ${until}`,
        "Nothing has been ordered. Only the agent that asked for this quote can accept it.",
      ];
    case "accepted":
      return [
        `Accepted: check out by ${until}`,
        "The agent that accepted it has the way to the checkout. The store has recorded no order yet.",
      ];
    case "redeemed":
      return ["This quote has been used for an order", "It cannot be used again."];
    case "superseded":
      return [
        "A newer quote has replaced this one",
        `${gone} Ask whoever sent it for the newer one.`,
      ];
    case "rejected":
      return ["The buyer has declined this quote", askAgain];
    default:
      return ["This quote has expired", askAgain];
  }
}

function Goods({ quote }: { quote: QuoteView }): JSX.Element {
  const { currency } = quote;
  return (
    <table>
      <thead>
        <tr>
          <th scope="col">Goods</th>
          <th scope="col">Units</th>
          <th scope="col">Each</th>
          <th scope="col">{currency}</th>
        </tr>
      </thead>
      <tbody>
        {quote.lines.map((line) => (
          <tr>
            <td>
              {line.title}
              <div class="quiet">
                SKU {line.sku} · list price {line.list_unit_price}
              </div>
            </td>
            <td>{line.quantity}</td>
            <td>{line.unit_price}</td>
            <td>{line.total}</td>
          </tr>
        ))}
        <tr class="total">
          <th scope="row">
            Total
            <div class="quiet">At list prices: {priceText(quote.list_total, currency)}</div>
          </th>
          <td colspan={3}>{priceText(quote.total, currency)}</td>
        </tr>
      </tbody>
    </table>
  );
}
