import { z } from "zod";
import type { Session } from "./session.js";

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

const Line = z
  .object({
    item: z.object({ id: z.string(), price: z.int().nullish() }),
    quantity: z.int(),
    unit_amount: z.int().nullish(),
    totals: Totals,
  })
  .transform(({ item, quantity, unit_amount, totals }, context) => {
    const stated = (type: string): number | undefined =>
      totals.find((total) => total.type === type)?.amount;
    const unit = item.price ?? unit_amount ?? undefined;
    const amount =
      stated("items_base_amount") ?? (unit === undefined ? stated("subtotal") : unit * quantity);
    if (amount !== undefined) return { id: item.id, quantity, amount };
    context.addIssue("has no price");
    return z.NEVER;
  });

/** ACP and UCP lay a session out alike. ACP's own examples fail its schema, so this reads less. */
export const SessionDocument: z.ZodType<Session> = z
  .object({
    id: SessionId,
    status: z.string(),
    currency: z.string(),
    line_items: z.array(Line),
    totals: Totals,
    discounts: lenient(
      z.object({
        applied: lenient(z.array(z.object({ code: lenient(z.string()) }))),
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
    currency: body.currency.toUpperCase(),
    lines: body.line_items,
    totals: body.totals,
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

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
