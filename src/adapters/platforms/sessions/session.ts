// A checkout session as ACP and UCP share it: its types, how a shop's document is read into them,
// and what the session charges for the goods.

import { z } from "zod";
import type { HandoffKind, TaxBasis } from "../../../protocol/fields.js";
import { type Minor, sum } from "../../../protocol/money.js";

/** The types in a session's totals that are not extra charges. Any other is one, such as shipping. */
const NO_CHARGE = new Set([
  "items_base_amount",
  "items_discount",
  "subtotal",
  "discount",
  "tax",
  "store_credit",
  "total",
]);

export const Version = z.iso.date();
export const WebUrl = z.url({ protocol: /^https?$/ });

/** The id becomes a segment of a URL's path, where `..` would lead somewhere else. */
export const SessionId = z
  .string()
  .max(1024)
  .regex(/[^.]/)
  .refine((id) => !/\p{Surrogate}/u.test(id));

/** A shop's error or warning code. Its free text is never logged, as it could quote our key. */
export const ShopCode = z.string().regex(/^[a-z]+(_[a-z]+){0,7}$/);

export interface Item {
  readonly id: string;
  readonly quantity: number;
}

export interface SessionRequest {
  /** The same key and request always give the same session. */
  readonly idempotencyKey: string;
  readonly offerId: string;
  readonly buyerReference?: string;
  readonly currency: string;
  readonly items: readonly Item[];
  readonly code: string;
}

interface Total {
  readonly type: string;
  readonly amount: Minor;
}

export interface Cart {
  readonly currency: string;
  /** `amount` is the line before any discount, if the shop says. */
  readonly lines: readonly (Item & { readonly amount?: Minor })[];
  readonly totals: readonly Total[];
  /** The sum of the discounts that the shop lists as applied. */
  readonly applied: Minor;
}

/** A checkout session, in the terms that ACP and UCP share. */
export interface Session {
  readonly id: string;
  readonly status: string;
  /** Throws if it cannot be read. Such a session can still be cancelled. */
  cart(): Cart;
  readonly appliedCodes: readonly string[];
  /** The codes of the shop's messages, such as `discount_code_invalid`. */
  readonly warnings: readonly string[];
  readonly url?: string;
  readonly orderId?: string;
}

/** A shop's session API, at the endpoint and version that its discovery document names. */
export interface SessionApi {
  readonly version: string;
  readonly endpoint: string;
  readonly transport: string;
  create(request: SessionRequest, signal: AbortSignal): Promise<Session>;
  read(id: string, signal: AbortSignal): Promise<Session>;
  cancel(id: string, signal: AbortSignal): Promise<Session>;
}

export interface SessionProtocol {
  readonly name: string;
  readonly kind: HandoffKind;
  /** Oldest first. Earlier versions cannot carry the offer. Later ones are tried. */
  readonly versions: readonly [string, ...string[]];
  discover(signal: AbortSignal): Promise<SessionApi>;
}

const Totals = z.array(z.object({ type: z.string(), amount: z.int() }));

const Price = lenient(z.int());

const Line = z
  .object({
    item: z.object({ id: z.string(), price: Price, unit_amount: Price }),
    quantity: z.int(),
    unit_amount: Price,
    totals: lenient(Totals),
  })
  .transform(({ item, quantity, unit_amount, totals }) => {
    const stated = (type: string): number | undefined =>
      totals?.find((total) => total.type === type)?.amount;
    const unit = item.price ?? unit_amount ?? item.unit_amount;
    const amount =
      stated("items_base_amount") ?? (unit === undefined ? stated("subtotal") : unit * quantity);
    return { id: item.id, quantity, amount };
  });

const CartDocument: z.ZodType<Cart> = z
  .object({
    currency: z.string(),
    line_items: z.array(Line),
    totals: Totals,
    discounts: lenient(z.object({ applied: z.array(z.object({ amount: z.int() })) })),
  })
  .transform(({ currency, line_items, totals, discounts }) => ({
    currency: currency.toUpperCase(),
    lines: line_items,
    totals,
    applied: sum(discounts?.applied ?? [], ({ amount }) => Math.abs(amount)),
  }));

/**
 * ACP and UCP lay a session out alike. This is looser than either schema, which ACP's own examples
 * fail.
 */
export const SessionDocument: z.ZodType<Session> = z
  .looseObject({
    id: SessionId,
    status: z.string(),
    discounts: lenient(
      z.object({
        applied: lenient(z.array(z.looseObject({ code: lenient(z.string()) }))),
        rejected: lenient(z.array(z.object({ reason: lenient(ShopCode) }))),
      }),
    ),
    messages: lenient(z.array(z.object({ code: lenient(ShopCode) }))),
    continue_url: lenient(WebUrl),
    order: lenient(z.object({ id: z.string().min(1).max(255) })),
  })
  .transform((body) => ({
    id: body.id,
    status: body.status,
    cart: () => readDocument(CartDocument, body, "session"),
    appliedCodes: body.discounts?.applied?.flatMap(({ code }) => code ?? []) ?? [],
    warnings: [
      ...(body.discounts?.rejected?.flatMap(({ reason }) => reason ?? []) ?? []),
      ...(body.messages?.flatMap(({ code }) => code ?? []) ?? []),
    ],
    url: body.continue_url,
    orderId: body.order?.id,
  }));

/** Reads a shop's document, or throws an error that names the field and quotes no value. */
export function readDocument<T>(schema: z.ZodType<T>, body: unknown, what: string): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const field = z.core.toDotPath(parsed.error.issues[0]?.path ?? []) || "the body";
  throw new Error(`The shop's ${what} cannot be read: ${field} is missing or malformed.`);
}

/** Anything outside the documents' required core may be missing, null or in a form of its own. */
function lenient<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.optional().catch(undefined);
}

/** The newest known version among those offered, or failing that the first that is not too old. */
export function chooseVersion(known: SessionProtocol["versions"], offered: string[]): string {
  const chosen =
    known.findLast((version) => offered.includes(version)) ??
    offered.toSorted().find((version) => version > known[0]);
  if (chosen) return chosen;
  throw new Error(`The shop speaks ${offered.join(", ")}, and offers need ${known[0]} or later.`);
}

/** `in_progress` comes between `ready_for_payment` and `completed` in ACP. */
export function isBeingPaid({ status }: Session): boolean {
  return status === "complete_in_progress" || status === "in_progress";
}

export function carriesCode(session: Session, code: string): boolean {
  return session.appliedCodes.some((applied) => applied.toUpperCase() === code.toUpperCase());
}

/**
 * What a session charges for its goods, checked against the total that the buyer would pay.
 * The tax basis shows only once there is tax, which for most shops needs an address.
 */
export function goodsOf({ lines, totals, applied }: Cart): { total: Minor; tax?: TaxBasis } {
  // ACP writes discounts as positive amounts and UCP as negative ones.
  const size = (type: string): Minor =>
    sum(totals, (entry) => (entry.type === type ? Math.abs(entry.amount) : 0));
  // `subtotal` is the last resort, because shops differ on whether item discounts are already off it.
  const base = lines.every(({ amount }) => amount !== undefined)
    ? sum(lines, ({ amount }) => amount ?? 0)
    : size("items_base_amount") || size("subtotal");
  const others = totals.filter(({ type }) => !NO_CHARGE.has(type));
  const charges = sum(others, ({ amount }) => Math.max(0, amount));
  // A shop may name entries of its own. A negative one is a discount, whatever it is called.
  const ownDiscounts = sum(others, ({ amount }) => Math.max(0, -amount));
  const total = base - (size("items_discount") + size("discount") + ownDiscounts || applied);
  const added = size("total") + size("store_credit") - total - charges;
  if (added === 0) return size("tax") === 0 ? { total } : { total, tax: "included" };
  if (added === size("tax")) return { total, tax: "excluded" };
  throw new Error("The session's total does not follow from its lines, discounts and charges.");
}
