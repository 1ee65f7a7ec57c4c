import { SetupError } from "../../lib/errors.js";
import type { Instant } from "../../lib/time.js";
import {
  type BuyerType,
  HANDOFF_KINDS,
  type HandoffKind,
  type TaxBasis,
} from "../../protocol/fields.js";
import type { Minor } from "../../protocol/money.js";
import type { Result } from "../../protocol/problems.js";
import type { Disclosure, HandoffDetail } from "../../protocol/responses.js";

export interface DealLine {
  readonly sku: string;
  readonly title: string;
  readonly quantity: number;
  readonly listUnitPrice: Minor;
  readonly unitPrice: Minor;
  readonly platformId?: string;
  /** Given to `create`. A code must not apply where the cart charges more than this for these units. */
  readonly maxCartTotal?: Minor;
}

/**
 * What a checkout must enforce. Amounts are minor units, such as cents.
 *
 * @example
 * ```ts
 * import type { Deal } from "agent-offers";
 *
 * function discountOf({ listTotal, total }: Deal): number {
 *   return listTotal - total;
 * }
 * ```
 */
export interface Deal {
  readonly currency: string;
  readonly tax: TaxBasis;
  readonly buyerType: BuyerType;
  readonly market?: string;
  readonly lines: readonly DealLine[];
  readonly listTotal: Minor;
  readonly total: Minor;
  readonly perks: readonly {
    readonly code: string;
    readonly description: string;
    readonly maxValue?: Minor;
    /** A product to put on the order at no charge. It is never one of `lines`, nor in a total. */
    readonly gift?: DealLine;
  }[];
  /** The buyer pays this many days after the order. The code is such as `net_30`. */
  readonly paymentTerms?: { readonly code: string; readonly days: number };
  /** The buyer's own, such as a purchase order's number. It is text that a stranger wrote. */
  readonly buyerReference?: string;
}

/**
 * One attempt to hand an accepted deal to a checkout. It is stored before the checkout sees it.
 *
 * @example
 * ```ts
 * import type { Intent } from "agent-offers";
 *
 * function draftOrderFor({ reference, lines, expiresAt }: Intent): object {
 *   const items = lines.map(({ sku, quantity, unitPrice }) => ({ sku, quantity, cents: unitPrice }));
 *   return { external_id: reference, items, valid_until: new Date(expiresAt) };
 * }
 * ```
 */
export interface Intent extends Deal {
  /** At most 40 letters, digits and dashes. Mark what you make with it, so that `revoke` can find it. */
  readonly reference: string;
  readonly offerId: string;
  readonly kind: HandoffKind;
  /** A fresh, unguessable code, for a checkout that needs one. */
  readonly code: string;
  /** No checkout may begin after this time. */
  readonly expiresAt: Instant;
}

/**
 * What `create` made: the handoff for the agent, and the platform's own account of it.
 *
 * @example
 * ```ts
 * import type { Created } from "agent-offers";
 *
 * const created: Created = {
 *   handoff: { url: "https://shop.example/pay/1042" },
 *   readBack: {
 *     currency: "USD",
 *     tax: "excluded",
 *     total: 59_000,
 *     lines: [{ sku: "VAC-100", quantity: 1 }],
 *   },
 *   memo: "1042",
 * };
 * ```
 */
export interface Created {
  readonly handoff: Omit<HandoffDetail, "kind">;
  /** As the platform reports it. If this differs from the deal, the handoff is revoked and never shown. */
  readonly readBack: {
    readonly currency: string;
    readonly tax: TaxBasis;
    /** The goods after discounts, without shipping. */
    readonly total: Minor;
    /** With any gifts. */
    readonly lines: readonly { readonly sku: string; readonly quantity: number }[];
    /** Leave these two out if the order has none. */
    readonly paymentTerms?: { readonly days: number };
    readonly buyerReference?: string;
  };
  /** Kept privately and given to `revoke`: the platform's id for what it made, for instance. */
  readonly memo?: string;
}

/**
 * A payment that has begun or, if `confirmed`, finished.
 *
 * @example
 * ```ts
 * import type { Payment } from "agent-offers";
 *
 * function paidOrder(payment: Payment | undefined): string | undefined {
 *   return payment?.confirmed ? payment.orderId : undefined;
 * }
 * ```
 */
export interface Payment {
  readonly orderId: string;
  readonly confirmed: boolean;
  /** Whatever the checkout stored with it, such as a receipt. */
  readonly memo?: string;
}

/**
 * The intent whose handoff `revoke` must make unusable.
 *
 * @example
 * ```ts
 * import type { Revocation } from "agent-offers";
 *
 * async function revoke({ reference }: Revocation, signal: AbortSignal): Promise<undefined> {
 *   const url = `https://shop.example/api/draft-orders/${reference}`;
 *   const response = await fetch(url, { method: "DELETE", signal });
 *   if (!response.ok && response.status !== 404) throw new Error(`status ${response.status}`);
 * }
 * ```
 */
export interface Revocation extends Intent {
  /** Absent if `create` failed or never finished. */
  readonly memo?: string;
  /** A checkout that began in time, and holds the offer. */
  readonly payment?: Payment;
}

/**
 * How a checkout's own routes, such as its webhook, report payments.
 *
 * @example
 * ```ts
 * import type { Payments } from "agent-offers";
 *
 * async function onPaid(payments: Payments, reference: string, orderId: string): Promise<Response> {
 *   const confirmed = await payments.confirm(reference, { orderId });
 *   return new Response(null, { status: confirmed.ok ? 204 : confirmed.problem.status });
 * }
 * ```
 */
export interface Payments {
  /**
   * The disclosed handoff that has this reference. `payable` is false once it is expired, paid, sold
   * out or mispriced. `memo` is the one that `create` gave. A page that shows the price shows the
   * `disclosure` beside it.
   */
  find(
    reference: string,
  ): Promise<
    | { intent: Intent; payable: boolean; disclosure: Disclosure; payment?: Payment; memo?: string }
    | undefined
  >;
  /** The reference of the handoff that carries this code. */
  referenceOf(code: string): Promise<string | undefined>;
  /** Reserves the offer for one order before money moves. Of racing orders, one wins. */
  hold(reference: string, payment: Omit<Payment, "confirmed">): Promise<Result<void>>;
  release(reference: string, orderId: string): Promise<Result<void>>;
  /** Marks the offer redeemed, with or without a hold, and after expiry too. Safe to repeat. */
  confirm(reference: string, payment: Omit<Payment, "confirmed">): Promise<Result<void>>;
}

interface CheckoutBase {
  /** Lower-case letters, digits and dashes. It is stored with each handoff, so keep it stable. */
  readonly name: string;
  /** The handoffs that it can make, best first. */
  readonly kinds: readonly HandoffKind[];
  /** Whether this kind of handoff can enforce this deal. Without it, every kind can. */
  enforces?(deal: Deal, kind: HandoffKind): boolean;
  /** The perks that it can deliver, by code, other than gifts. None by default. */
  readonly perks?: readonly string[] | "all";
  /** True if it puts each perk's `gift` on the order at no charge. */
  readonly gifts?: boolean;
  /** The days to pay that it can grant. None by default. */
  readonly paymentDays?: readonly number[] | "all";
  /** True if it puts `Deal.buyerReference` on the order. */
  readonly buyerReference?: boolean;
  /** The currencies that it can charge in besides `store.currency`. None by default. */
  readonly currencies?: readonly string[] | "all";
  /** True if the shop brings `Intent.code` to the gateway's redemption API. */
  readonly redeemsCode?: boolean;
  /** Answers requests under `/agent-offers/checkout/{name}`, such as webhooks. `path` is the rest. */
  fetch?(request: Request, context: { path: string; payments: Payments }): Promise<Response>;
  /** Asked about a hold made through `Payments` that has stood for a minute. Throw if it is too early to say. */
  reconcile?(intent: Intent, payment: Payment): Promise<{ paid: boolean; memo?: string }>;
}

/**
 * A checkout that makes something on another system. Throw for any failure: a `PermanentError` if
 * trying again cannot help.
 *
 * @example
 * ```ts
 * import type { Created, Intent, PlatformCheckout } from "agent-offers";
 *
 * declare function createDraftOrder(intent: Intent, signal: AbortSignal): Promise<Created>;
 * declare function cancelDraftOrder(reference: string): Promise<{ paidOrderId: string } | undefined>;
 *
 * const checkout: PlatformCheckout = {
 *   name: "my-shop",
 *   kinds: ["checkout_link"],
 *   create: createDraftOrder,
 *   revoke: ({ reference }) => cancelDraftOrder(reference),
 * };
 * ```
 */
export interface PlatformCheckout extends CheckoutBase {
  create(intent: Intent, signal: AbortSignal): Promise<Created>;
  /**
   * Makes whatever exists under the reference unusable, unless it was paid: then it names the order.
   * It is retried until it returns or throws a PermanentError, and may find nothing.
   */
  revoke(revocation: Revocation, signal: AbortSignal): Promise<{ paidOrderId: string } | undefined>;
}

/**
 * A checkout that the gateway itself enforces, so that there is nothing to call or revoke.
 *
 * @example
 * ```ts
 * import type { LocalCheckout } from "agent-offers";
 *
 * const checkout: LocalCheckout = {
 *   name: "cart-code",
 *   kinds: ["discount_code"],
 *   redeemsCode: true,
 *   issue: ({ code }) => ({ code, url: `https://shop.example/cart?code=${code}` }),
 * };
 * ```
 */
export interface LocalCheckout extends CheckoutBase {
  issue(intent: Intent): Omit<HandoffDetail, "kind">;
}

/**
 * Turns an accepted offer into something that a buyer can pay.
 *
 * @example
 * ```ts
 * import type { Checkout } from "agent-offers";
 * import { agentOffers } from "agent-offers/node";
 *
 * declare const myCheckout: Checkout;
 *
 * await agentOffers({ config: "agent-offers.yaml", data: "data", checkouts: [myCheckout] });
 * ```
 */
export type Checkout = PlatformCheckout | LocalCheckout;

/** A shop's own checkout may be untyped JavaScript. A mistake in it should fail at start-up, not at an Accept. */
export function checkCheckouts(checkouts: readonly Checkout[]): readonly Checkout[] {
  const names = new Set<string>();
  for (const checkout of checkouts) {
    const missing = whatIsMissing(checkout, names);
    if (missing) throw new SetupError(`The checkout "${checkout?.name}" needs ${missing}.`);
    names.add(checkout.name);
  }
  return checkouts;
}

function whatIsMissing(
  checkout: Partial<PlatformCheckout & LocalCheckout> | undefined,
  taken: ReadonlySet<string>,
): string | undefined {
  const { name, kinds, create, revoke, issue } = checkout ?? {};
  if (!name || !/^[a-z0-9-]{1,40}$/.test(name) || taken.has(name)) {
    return "a name of its own, of up to 40 lower-case letters, digits and dashes";
  }
  if (!Array.isArray(kinds) || !kinds.every((kind) => HANDOFF_KINDS.includes(kind))) {
    return `\`kinds\`, as a list of any of ${HANDOFF_KINDS.join(", ")}`;
  }
  return issue || (create && revoke) ? undefined : "the functions `create` and `revoke`";
}
