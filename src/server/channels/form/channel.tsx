import { type Context, Hono } from "hono";
import { type Caller, isStrong } from "../../../core/agents/caller.js";
import { PATHS } from "../../../protocol/constants.js";
import { Language, Sku } from "../../../protocol/fields.js";
import { DECIMAL_PATTERN, formatMoney } from "../../../protocol/money.js";
import { type Refusal, refuse } from "../../../protocol/problems.js";
import { readTypedAmount } from "../../../protocol/typed-amounts.js";
import type { ChannelContext } from "../channel.js";
import {
  offerActions,
  offerRequestFrom,
  randomId,
  readHistory,
  withContentId,
} from "../translate.js";
import { priceText } from "../wording.js";
import { linksFor, Page, pageResponse, seeOther } from "./layout.js";
import { OfferPage } from "./offer-page.js";
import { AskForm, ForPeople, NoOffer, ProductPage, SearchPage } from "./product-pages.js";
import { QuotePage } from "./quote-page.js";
import { changedTerms } from "./terms.js";

type FormHandler = (c: Context, caller: Caller, fields: URLSearchParams) => Promise<Response>;

const PRODUCTS_PER_PAGE = 25;
const UNCHANGED =
  "The store has not taken these terms or your bid, so the offer stands. No round was spent.";
const NO_PRODUCT = refuse("not_found", "The store has no product with this SKU.");

/** Pages for agents that drive a browser. A POST acts and then redirects, and a GET only reads. */
export function formChannel({ config, operations, identify, random }: ChannelContext): Hono {
  const { store } = config;
  const links = linksFor(store);

  function problemPage(refusal: Refusal, offerId?: string): Promise<Response> {
    const { title, detail } = refusal.problem;
    return pageResponse(
      <Page store={store} title={title} alert={detail}>
        {offerId ? (
          <a href={links.offer(offerId)}>Back to the offer</a>
        ) : (
          <a href={links.home}>See the products and their list prices</a>
        )}
      </Page>,
      refusal,
    );
  }

  function identified(handler: FormHandler): (c: Context) => Promise<Response> {
    return async (c) => {
      const sent = await identify(c);
      if (!sent.ok) return problemPage(sent);
      const { caller, body } = sent.value;
      const fields =
        c.req.method === "POST" ? new TextDecoder().decode(body) : new URL(c.req.url).search;
      return handler(c, caller, new URLSearchParams(fields));
    };
  }

  /** Lets `gtin` stand in for `sku`. */
  function withSku(handler: FormHandler): FormHandler {
    return async (c, caller, fields) => {
      const gtin = fields.get("gtin")?.trim();
      if (gtin && !fields.get("sku")) {
        const sku = await operations.findSku(gtin);
        if (!sku.ok) return problemPage(sku);
        fields.set("sku", sku.value);
      }
      return handler(c, caller, fields);
    };
  }

  async function search(fields: URLSearchParams): Promise<Response> {
    const query = fields.get("query")?.trim() || undefined;
    const cursor = fields.get("cursor") || undefined;
    const currency = currencyIn(fields);
    const limit = PRODUCTS_PER_PAGE;
    const found = await operations.listProducts({ query, cursor, currency, limit });
    if (!found.ok) return problemPage(found);
    return pageResponse(<SearchPage {...{ store, query, currency }} page={found.value} />);
  }

  /** The list price, and under it either the form or why there is no offer. */
  async function showProduct(
    fields: URLSearchParams,
    { whyNot, isPerson, refusal }: { whyNot?: string; isPerson?: boolean; refusal?: Refusal },
  ): Promise<Response> {
    const sku = Sku.safeParse(fields.get("sku"));
    const currency = currencyIn(fields);
    const found = sku.success ? await operations.getProduct(sku.data, currency) : NO_PRODUCT;
    if (!found.ok) return problemPage(found);
    const product = found.value;
    if (!product) return problemPage(currency ? notPricedIn(currency) : NO_PRODUCT);
    return pageResponse(
      <ProductPage store={store} product={product} alert={refusal?.problem.detail}>
        {isPerson ? (
          <ForPeople store={store} product={product} />
        ) : whyNot ? (
          <NoOffer store={store} why={whyNot} />
        ) : (
          <AskForm
            store={store}
            sku={product.sku}
            currency={product.currency}
            token={randomId(random)}
            sent={fields}
          />
        )}
      </ProductPage>,
      refusal,
    );
  }

  const browse: FormHandler = (_, caller, fields) => {
    if (!fields.get("sku")) return search(fields);
    if (isStrong(caller)) return showProduct(fields, {});
    return showProduct(fields, { whyNot: caller.shortfall, isPerson: !caller.shortfall });
  };

  const requestOffer: FormHandler = async (c, caller, fields) => {
    // Ignore a token that another site posted: that site could replay it and read the offer.
    const isSameOrigin = (c.req.header("sec-fetch-site") ?? "same-origin") === "same-origin";
    const token = (isSameOrigin && fields.get("token")) || randomId(random);
    const language = Language.safeParse(c.req.header("accept-language")?.split(/[,;]/, 1)[0]).data;
    const request = { ...offerRequestFrom(fields, fields.get("sku") ?? ""), language };
    const reply = await operations.requestOffer(caller, withContentId(token, "ask", request));
    if (!reply.ok) return showProduct(fields, { refusal: reply });
    const { message } = reply.value;
    if (message.type === "Offer") return seeOther(links.offer(message.offer_id));
    return showProduct(fields, { whyNot: message.reasons.map((why) => why.message).join(" ") });
  };

  async function showOffer(
    c: Context,
    caller: Caller,
    refusal?: Refusal,
    typed?: URLSearchParams,
  ): Promise<Response> {
    const id = offerIdOf(c);
    const read = await readHistory(operations, caller, id);
    if (!read.ok) return refusal ? problemPage(refusal, id) : problemPage(read);
    const { rounds, handoff } = read.value;
    const round = rounds.find(({ offer }) => offer.offer_id === id);
    if (!round) throw new Error("a negotiation's history lacks the offer that led to it");
    const { offer, bid } = round;
    const notice = c.req.query("unchanged")
      ? UNCHANGED
      : notLowerNotice(c.req.query("not-lower"), offer.currency);
    // A closed offer's page already says what became of it, so it needs no alert.
    const alert = offer.status === "open" ? (refusal?.problem.detail ?? notice) : undefined;
    const page = (
      <OfferPage {...{ store, offer, handoff, alert, typed }} bid={alert ? undefined : bid} />
    );
    return pageResponse(page, refusal);
  }

  const counter: FormHandler = async (c, caller, fields) => {
    const id = offerIdOf(c);
    // `history` gives the offer's currency without spending the signature, which the bid needs.
    const history = await operations.history(caller, id);
    if (!history.ok) return problemPage(history);
    const offer = history.value.rounds.find((round) => round.offer.offer_id === id)?.offer;
    if (!offer) throw new Error("a negotiation's history lacks the offer that led to it");
    const terms = changedTerms(fields, offer);
    const typed = fields.get("total")?.trim() ?? "";
    const read = terms && !typed ? undefined : readTypedAmount(typed, offer.currency);
    if (read && "fault" in read) {
      const refusal = refuse("invalid_message", `Your total ${read.fault}. Nothing was sent.`);
      return showOffer(c, caller, refusal, fields);
    }
    const total = read && formatMoney(read.amount, offer.currency);
    const reply = await offerActions(operations, caller, id).counter(total, terms);
    if (!reply.ok) return showOffer(c, caller, reply, fields);
    const { offer_id: next, reasons } = reply.value.message;
    if (next !== id) return seeOther(links.offer(next));
    const isDeclined = !total || reasons.some(({ code }) => code === "offer_unchanged");
    return seeOther(links.offer(id) + (isDeclined ? "?unchanged=yes" : `?not-lower=${total}`));
  };

  const accept: FormHandler = async (c, caller, fields) => {
    const id = offerIdOf(c);
    const handoffs = fields.has("handoffs") ? fields.getAll("handoffs") : undefined;
    const reply = await offerActions(operations, caller, id).accept(handoffs);
    return reply.ok ? seeOther(links.offer(id)) : showOffer(c, caller, reply);
  };

  const reject: FormHandler = async (c, caller) => {
    const id = offerIdOf(c);
    const reply = await offerActions(operations, caller, id).reject();
    return reply.ok ? seeOther(links.offer(id)) : showOffer(c, caller, reply);
  };

  async function showQuote(c: Context): Promise<Response> {
    const quote = await operations.readQuote(c.req.param("token") ?? "");
    return quote.ok
      ? pageResponse(<QuotePage store={store} quote={quote.value} />)
      : problemPage(quote);
  }

  /** A refused POST leaves its URL in the address bar, and an agent may then open it with a GET. */
  const backToOffer = (c: Context): Response => seeOther(links.offer(offerIdOf(c)));

  /**
   * @route GET /agent-offers/quotes/:token
   * A quote to print or forward, at an offer's `quote_url`. It cannot be used to accept.
   * @route GET /agent-offers/offer
   * With `query`, searches the catalog. With `sku` or `gtin`, shows the list price, and either the
   * form or how to get offers.
   * @route POST /agent-offers/offer
   * Asks for an offer, with the fields `sku`, `quantity`, `buyer_type`, `currency`, `market`,
   * `needed_by`, `reference`, `payment_terms`, and `perks`, which is codes with commas between, or
   * `none`. Like each POST below, it redirects to the offer's page, and the browser must sign that
   * request too. A refusal is a page with the status that the JSON route gives.
   * @route GET /agent-offers/offer/:id
   * Shows an offer with its labels, and its code or link once it is accepted.
   * @route GET /agent-offers/offer/:id/:move
   * For `counter`, `accept` and `reject`: changes nothing, and leads back to the offer.
   * @route POST /agent-offers/offer/:id/counter
   * Bids `total`, and asks for each term whose field differs from the offer.
   * @route POST /agent-offers/offer/:id/accept
   * Accepts, and takes a discount code or a checkout link if the offer has one.
   * @route POST /agent-offers/offer/:id/reject
   * Declines the offer.
   */
  return new Hono()
    .get(`${PATHS.quotes}/:token`, showQuote)
    .get(PATHS.form, identified(withSku(browse)))
    .post(PATHS.form, identified(withSku(requestOffer)))
    .get(
      `${PATHS.form}/:id`,
      identified((c, caller) => showOffer(c, caller)),
    )
    .get(`${PATHS.form}/:id/:move{(?:counter|accept|reject)}`, backToOffer)
    .post(`${PATHS.form}/:id/counter`, identified(counter))
    .post(`${PATHS.form}/:id/accept`, identified(accept))
    .post(`${PATHS.form}/:id/reject`, identified(reject));
}

function notLowerNotice(total: string | undefined, currency: string): string | undefined {
  if (!total || !DECIMAL_PATTERN.test(total)) return undefined;
  return `Your bid of ${priceText(total, currency)} was not below this offer, so the offer stands. No round was spent.`;
}

function currencyIn(fields: URLSearchParams): string | undefined {
  return fields.get("currency")?.trim().toUpperCase() || undefined;
}

function notPricedIn(currency: string): Refusal {
  return refuse("not_found", `The store has no product with this SKU and a price in ${currency}.`);
}

function offerIdOf(c: Context): string {
  return c.req.param("id") ?? "";
}
