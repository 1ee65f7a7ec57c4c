import { z } from "zod";
import { sum } from "../../../protocol/money.js";
import type { Cart, Session } from "./session.js";

/** Anything outside the documents' required core may be missing, null or in a form of its own. */
function lenient<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.optional().catch(undefined);
}

export const Version = z.iso.date();
export const WebUrl = z.url({ protocol: /^https?$/ });

/** Dots alone would climb the path that the id is put in. */
export const SessionId = z
  .string()
  .max(1024)
  .regex(/[^.]/)
  .refine((id) => !/\p{Surrogate}/u.test(id));

/** Only a code is ever repeated in a log: a shop's free text could quote our key. */
export const Objection = z.string().regex(/^[a-z]+(_[a-z]+){0,7}$/);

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

/** ACP and UCP lay a session out alike. ACP's own examples fail its schema, so this reads less. */
export const SessionDocument: z.ZodType<Session> = z
  .looseObject({
    id: SessionId,
    status: z.string(),
    discounts: lenient(
      z.object({
        applied: lenient(z.array(z.looseObject({ code: lenient(z.string()) }))),
        rejected: lenient(z.array(z.object({ reason: lenient(Objection) }))),
      }),
    ),
    messages: lenient(z.array(z.object({ code: lenient(Objection) }))),
    continue_url: lenient(WebUrl),
    order: lenient(z.object({ id: z.string().min(1).max(255) })),
  })
  .transform((body) => ({
    id: body.id,
    status: body.status,
    cart: () => readDocument(CartDocument, body, "session"),
    appliedCodes: body.discounts?.applied?.flatMap(({ code }) => code ?? []) ?? [],
    objections: [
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
