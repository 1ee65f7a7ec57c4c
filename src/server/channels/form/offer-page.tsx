import type { JSX } from "hono/jsx/jsx-runtime";
import type { StoreConfig } from "../../../config/store.js";
import { formatMoney, type Minor } from "../../../protocol/money.js";
import type { Handoff, Offer } from "../../../protocol/responses.js";
import { browserHandoffs, isBrowserHandoff } from "../translate.js";
import {
  BUYER_CONFIRMS,
  countersNote,
  priceText,
  SHOW_LABELS,
  termNotes,
  timeText,
  webUrl,
  withdrawalOf,
} from "../wording.js";
import { Field, Labels, type Links, linksFor, Page } from "./layout.js";
import { TermFields } from "./terms.js";

const TITLES: Record<string, string> = {
  open: "Your offer",
  accepted: "Offer accepted",
  superseded: "A newer offer has replaced this one",
  rejected: "Offer declined",
  expired: "This offer has expired",
  redeemed: "This offer has been used",
};

interface OfferProps {
  readonly store: StoreConfig;
  readonly offer: Offer;
  readonly handoff?: Handoff;
  readonly alert?: string;
  /** The bid that this offer answers. */
  readonly bid?: Minor;
  /** A counter-offer that was refused, as it was typed. */
  readonly typed?: URLSearchParams;
}

/** One offer as it stands now. Only an open one has forms, so an old page cannot spend a round. */
export function OfferPage({ store, offer, handoff, alert, bid, typed }: OfferProps): JSX.Element {
  const links = linksFor(store);
  const checkout = offer.status === "accepted" ? handoff : undefined;
  const isOpen = offer.status === "open";
  return (
    <Page store={store} title={titleOf(offer)} alert={alert}>
      {checkout && <Checkout handoff={checkout} />}
      {isOpen && bid !== undefined && (
        <p class="card">You bid {priceText(formatMoney(bid, offer.currency), offer.currency)}.</p>
      )}
      {(isOpen || checkout) && <Price offer={offer} />}
      {offer.review?.status === "pending" && (
        <section>
          <p>The store will look at your request by {timeText(offer.review.until)}.</p>
          <a href={links.offer(offer.offer_id)}>Check for its answer</a>
        </section>
      )}
      {isOpen && <OfferForms store={store} offer={offer} typed={typed} />}
      {!isOpen && !checkout && <NextStep offer={offer} links={links} />}
    </Page>
  );
}

function titleOf(offer: Offer): string {
  if (withdrawalOf(offer)) return "The store has withdrawn this offer";
  return TITLES[offer.status] ?? "This offer is closed";
}

/** The price and its labels are one part, so that neither can appear without the other. */
function Price({ offer }: { offer: Offer }): JSX.Element {
  const { currency, disclosure } = offer;
  return (
    <section>
      <h2>{offer.lines.map(({ quantity, title }) => `${quantity} × ${title}`).join(", ")}</h2>
      <div>
        <p class="price">{priceText(offer.total, currency)}</p>
        <p class="quiet">
          {offer.lines
            .filter(({ quantity }) => quantity > 1)
            .map(({ unit_price }) => `${priceText(unit_price, currency)} each. `)}
          List price: {priceText(offer.list_total, currency)}.
        </p>
      </div>
      <Labels disclosure={disclosure}>
        {disclosure.must_show && <p class="quiet">{SHOW_LABELS}</p>}
      </Labels>
      {offer.status === "open" && <p>{offer.reasons.map(({ message }) => message).join(" ")}</p>}
      <ul class="quiet">
        {termNotes(offer.terms, currency).map((note) => (
          <li>{note}</li>
        ))}
        {offer.status === "open" && <li>Valid until {timeText(offer.expires_at)}.</li>}
      </ul>
      {offer.quote_url && <a href={offer.quote_url}>A quote to print or forward</a>}
    </section>
  );
}

function OfferForms({ store, offer, typed }: OfferProps): JSX.Element {
  const path = linksFor(store).offer(offer.offer_id);
  return (
    <>
      <form class="card" method="post" action={`${path}/accept`}>
        <h2>Accept</h2>
        <p>You get a code or a checkout link. The buyer must confirm the order at checkout.</p>
        {browserHandoffs(offer)?.map((kind) => (
          <input type="hidden" name="handoffs" value={kind} />
        ))}
        <button type="submit">Accept this offer</button>
      </form>
      {offer.counters_left > 0 && (
        <form class="card" method="post" action={`${path}/counter`}>
          <h2>Counter</h2>
          <Field
            name="total"
            label={`Your total in ${offer.currency}`}
            hint="for all units; optional if you change a term"
            // A number field drops the comma of 1100,50 without a word.
            inputmode="decimal"
            autocomplete="off"
            value={typed?.get("total")}
          />
          <TermFields offer={offer} sent={typed} />
          <button type="submit" class="second">
            Send counter-offer
          </button>
          <p class="quiet">{countersNote(offer.counters_left)}</p>
        </form>
      )}
      <form method="post" action={`${path}/reject`}>
        <button type="submit" class="second">
          Decline this offer
        </button>
      </form>
    </>
  );
}

function Checkout({ handoff: { handoff, expires_at } }: { handoff: Handoff }): JSX.Element {
  const url = webUrl(handoff.url);
  return (
    <section>
      <h2>Check out by {timeText(expires_at)}</h2>
      {handoff.code && (
        <p>
          Single-use discount code: <code class="code">{handoff.code}</code>
        </p>
      )}
      {!isBrowserHandoff(handoff.kind) && (
        <p>This checkout ({handoff.kind}) is for an agent to complete.</p>
      )}
      {handoff.session_id && (
        <p>
          Checkout session: <code class="code">{handoff.session_id}</code>
        </p>
      )}
      {url && (
        <a class="button" href={url}>
          Continue to checkout
        </a>
      )}
      <p>{BUYER_CONFIRMS}</p>
    </section>
  );
}

function NextStep({ offer, links }: { offer: Offer; links: Links }): JSX.Element {
  const sku = offer.lines[0]?.sku ?? "";
  return offer.current_offer_id ? (
    <a class="button" href={links.offer(offer.current_offer_id)}>
      See the newest offer
    </a>
  ) : (
    <a class="button" href={links.product(sku, offer.currency)}>
      Ask for a new offer
    </a>
  );
}
