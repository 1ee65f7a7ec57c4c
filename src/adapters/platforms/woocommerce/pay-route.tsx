// Where a handoff's link leads. WooCommerce's payment page checks no expiry or stock, and asks for no
// address or shipping, so this does all four before it gives that page's address away.

import type { JSX } from "hono/jsx/jsx-runtime";
import type { Payments } from "../../../core/negotiation/checkout.js";
import { discrepancy } from "../../../core/negotiation/deal.js";
import { KeyedMutex } from "../../../lib/concurrency.js";
import { errorText } from "../../../lib/errors.js";
import { limiterInMemory } from "../../../lib/rate-limiter.js";
import { readBoundedText } from "../../../lib/read-body.js";
import { MINUTE, SECOND } from "../../../lib/time.js";
import { withTimeout } from "../../../lib/timeout.js";
import { countryOf } from "../../../protocol/labels.js";
import { buyerPage, type Notice, noticePage, redirectBuyer } from "../common/notice-page.js";
import type { PlatformServices } from "../common/platform.js";
import {
  type Address,
  addressFaults,
  addressIn,
  type Refusal,
  readPlaces,
  refusalIn,
} from "./address.js";
import type { Api } from "./api.js";
import { type Chosen, fillCart, type Quote, readChoices, type ShippingRate } from "./cart.js";
import { isPayable, isTaken, type Order, orderCall, readOrder, referenceIn } from "./order.js";
import {
  AddressForm,
  CONTROLS,
  ConfirmForm,
  type Offered,
  RetryForm,
  rateField,
  rateValue,
  ShippingForm,
} from "./pages.js";
import { readBack, withOfferedTotal } from "./pending-order.js";
import { readGeneralSettings } from "./shop.js";
import { onAccount, withFreeShipping } from "./terms.js";
import { formatMicros, toMinor, totalOf } from "./values.js";

const MAX_FORM_BYTES = 32 * 1024;
const TIMEOUT_MS = 45 * SECOND;
/** Each view of a link costs the shop about six requests. */
const VIEWS = { count: 20, per: MINUTE };
const MAX_LINKS_COUNTED = 1000;

const ASK_AGAIN = "Ask your assistant for a new offer, or buy from the shop.";

const SEE_MARKS = "Some details are missing or wrong. They are marked below.";

const NOTICES = {
  unknown: { status: 404, title: "This link is not known", text: "Check that it is complete." },
  taken: {
    status: 200,
    title: "This order has been placed",
    text: "An offer can be used once. The shop has your order, and will tell you of anything still to pay.",
  },
  expired: { status: 410, title: "This offer has expired", text: ASK_AGAIN },
  ended: {
    status: 410,
    title: "This offer has ended",
    text: `The shop has withdrawn it, or its goods have sold out or changed in price. ${ASK_AGAIN}`,
  },
  changed: {
    status: 409,
    title: "This order no longer matches the offer",
    text: `So it cannot be paid here. ${ASK_AGAIN}`,
  },
  tooLarge: { status: 413, title: "That form is too long", text: "Go back and shorten it." },
} satisfies Record<string, Notice>;

/** One request for the page of an order that can be paid. */
interface Visit extends Offered {
  readonly order: Order;
  /** Absent until the buyer has sent the form. */
  readonly form?: URLSearchParams;
  readonly signal: AbortSignal;
}

/**
 * @route GET /agent-offers/checkout/woocommerce/pay/:code
 * The buyer's checkout link: a page that asks for an address and a way of shipping.
 * @route POST /agent-offers/checkout/woocommerce/pay/:code
 * Takes that page's form, and sends the buyer on to pay at the shop. The order has the offer's
 * reference in its custom field `agent_offers_reference`, and any due date in
 * `agent_offers_due_on`. A link takes 20 requests a minute.
 */
export function payRoute(
  api: Api,
  isSynced: boolean,
  { config: { store }, createLimiter = limiterInMemory, now, log }: PlatformServices,
  expectPayment: (orderId: string) => Promise<void>,
): (request: Request, code: string, payments: Payments) => Promise<Response> {
  const limiter = createLimiter("woocommerce-pages", MAX_LINKS_COUNTED);
  // Two requests at once, as from a double click, would each add a shipping line.
  const mutex = new KeyedMutex();
  const notice = (which: Notice): Promise<Response> => noticePage(store, which);
  const page = (status: number, title: string, content: JSX.Element): Promise<Response> =>
    buyerPage(store, { status, title }, content);
  const unavailable = (text: string): Promise<Response> =>
    notice({ status: 409, title: "The shop cannot sell these goods now", text });

  async function answer(
    reference: string,
    form: URLSearchParams | undefined,
    payments: Payments,
    signal: AbortSignal,
  ): Promise<Response> {
    const found = await payments.find(reference);
    if (!found?.memo) return notice(NOTICES.unknown);
    if (found.payment?.confirmed) return notice(NOTICES.taken);
    const ended = (): Promise<Response> =>
      notice(now() >= found.intent.expiresAt ? NOTICES.expired : NOTICES.ended);
    if (!found.payable) return ended();

    const order = await readOrder(api, found.memo, signal);
    if (!order || referenceIn(order) !== reference) return ended();
    if (isTaken(order)) {
      await payments.confirm(reference, { orderId: found.memo });
      return notice(NOTICES.taken);
    }
    if (!isPayable(order)) return ended();
    const next = await nextStep({ ...found, order, form, signal });
    if (next instanceof Response) return next;
    // The shop may have taken long enough for the offer to end.
    if (!(await payments.find(reference))?.payable) return ended();
    await expectPayment(found.memo);
    const { paymentTerms } = found.intent;
    if (paymentTerms) {
      const placed = await api(orderCall(order.id, onAccount(paymentTerms.days, now())), signal);
      if (!isTaken(placed.data)) throw new Error("the shop did not place the order");
      await payments.confirm(reference, { orderId: found.memo });
      return notice(NOTICES.taken);
    }
    return redirectBuyer(next.href);
  }

  /** A page or, once the order is finished and agreed to, the address at which it can be paid. */
  async function nextStep(visit: Visit): Promise<Response | URL> {
    const { intent, order, form = new URLSearchParams(), signal } = visit;
    const address = addressIn(form);
    const countries = [address.country, countryOf(intent.market ?? "")];
    const [choices, places] = await Promise.all([
      readChoices(api, order.line_items, signal),
      readGeneralSettings(api, signal).then((shop) => readPlaces(api, shop, countries, signal)),
    ]);
    const faults = visit.form ? addressFaults(address, places) : new Map<string, string>();
    const chosen = choices.map((choice) => {
      const option = choice.options.find(({ value }) => value === form.get(choice.field));
      if (!option && visit.form) faults.set(choice.field, "Choose one.");
      // Any option serves to see whether the goods are in stock.
      return { ...choice, value: (option ?? choice.options[0])?.value ?? "" };
    });
    const askAddress = (alert?: string, marked: Refusal["faults"] = faults): Promise<Response> =>
      page(
        alert ? 422 : 200,
        `Your order at ${store.name}`,
        <AddressForm {...visit} {...{ address, places, choices, form, alert }} faults={marked} />,
      );
    const askAgain = ({ faults: marked, others }: Refusal): Promise<Response> =>
      askAddress(
        [marked.size > 0 ? SEE_MARKS : "The shop did not take this address.", ...others].join(" "),
        marked,
      );
    if (faults.size > 0) return askAddress(SEE_MARKS);

    const cart = await fillCart(api, order.line_items, chosen, signal);
    if ("fault" in cart) return unavailable(cart.fault);
    if (!visit.form || form.has(CONTROLS.back)) return askAddress();
    const quote = await cart.quote(address);
    if ("faults" in quote) return askAgain(quote);
    if (quote.packages.some(({ rates }) => rates.length === 0)) {
      return askAddress("The shop does not ship these goods to this address.");
    }
    const next = await withShipping({ ...visit, form }, address, chosen, quote);
    return "faults" in next ? askAgain(next) : next;
  }

  /** The rates come from the shop on every request. The form only says which was chosen. */
  async function withShipping(
    visit: Required<Visit>,
    address: Address,
    chosen: readonly Chosen[],
    quote: Quote,
  ): Promise<Response | URL | Refusal> {
    const { intent, order, form, signal } = visit;
    const { packages, goods, step } = quote;
    const rates = packages.flatMap(
      (each, index) =>
        each.rates.find((rate) => rateValue(rate) === form.get(rateField(index))) ?? [],
    );
    const inCart = toMinor(
      goods.net + (intent.tax === "included" ? goods.tax : 0n),
      intent.currency,
    );
    // Each line's rounding may differ by a unit between a cart and an offer.
    const lowerPrice = inCart + intent.lines.length < intent.total ? inCart : undefined;
    const isReviewed = form.has(CONTROLS.reviewed);
    if (rates.length < packages.length || (lowerPrice !== undefined && !isReviewed)) {
      const props = {
        ...{ address, quote, lowerPrice },
        chosen: chosen.map(({ field, value }): [string, string] => [field, value]),
        alert: isReviewed ? "The shop's shipping has changed. Please choose again." : undefined,
      };
      return page(200, "Check your order", <ShippingForm {...visit} {...props} />);
    }

    const charged = withFreeShipping(rates, intent, step);
    const change = orderCall(order.id, orderChange(order, address, chosen, charged));
    // An order is stricter than a cart, which drops an email that it cannot use.
    const changed = await api(change, signal).catch(refusalIn);
    if ("faults" in changed) return changed;
    const saved = await withOfferedTotal(api, changed.data, intent, step, signal);
    if (!isPayable(saved)) return notice(isTaken(saved) ? NOTICES.taken : NOTICES.ended);
    if (saved.shipping_lines.length !== rates.length)
      throw new Error("the order's shipping was changed twice");
    const shipping = totalOf(saved.shipping_lines.map(({ total }) => total));
    const cause =
      shipping === totalOf(charged.map(({ price }) => price))
        ? discrepancy(intent, readBack(saved, intent, isSynced, step))
        : "its shipping differs";
    if (cause) {
      log("warn", "woocommerce_order_differs", { orderId: order.id, cause });
      return notice(NOTICES.changed);
    }
    if (intent.paymentTerms && form.get(CONTROLS.agreed) !== String(saved.total))
      return page(200, "Place your order", <ConfirmForm {...visit} order={saved} />);
    return new URL(saved.payment_url);
  }

  return async (request, code, payments) => {
    if (!["GET", "HEAD", "POST"].includes(request.method)) {
      return new Response(null, { status: 405, headers: { allow: "GET, POST" } });
    }
    const body = await readBoundedText(request.body, MAX_FORM_BYTES);
    if (body === undefined) return notice(NOTICES.tooLarge);
    const form = request.method === "POST" ? new URLSearchParams(body) : undefined;
    const reference = await payments.referenceOf(code);
    if (!reference) return notice(NOTICES.unknown);
    if (limiter.take(now(), [reference, VIEWS]) > 0) {
      const text = "This link has been opened many times. Wait a few seconds.";
      return page(429, "One moment", <RetryForm text={text} form={form} />);
    }
    try {
      return await withTimeout(TIMEOUT_MS, (signal) =>
        mutex.runExclusive(reference, () => answer(reference, form, payments, signal)),
      );
    } catch (error) {
      log("warn", "woocommerce_page_failed", { reference, cause: errorText(error) });
      const text = `This page has charged you nothing.${form?.has(CONTROLS.agreed) ? " Try again to see whether the order was placed: it cannot be placed twice." : ""}${form ? " What you entered is still here." : ""}`;
      return page(503, "The shop did not answer", <RetryForm text={text} form={form} />);
    }
  };
}

function orderChange(
  order: Order,
  { email, ...address }: Address,
  chosen: readonly Chosen[],
  rates: readonly ShippingRate[],
): object {
  return {
    billing: { ...address, email },
    shipping: address,
    line_items: order.line_items.map(({ id }, index) => ({
      id,
      meta_data: chosen
        .filter(({ line }) => line === index)
        .map(({ attribute, value }) => ({ key: attribute, value })),
    })),
    shipping_lines: [
      // A null removes the line of an earlier visit.
      ...order.shipping_lines.map(({ id }) => ({ id, method_id: null })),
      ...rates.map(({ method_id, instance_id, name, price, meta_data }) => ({
        method_id,
        instance_id: String(instance_id),
        method_title: name,
        total: formatMicros(price),
        meta_data,
      })),
    ],
  };
}
