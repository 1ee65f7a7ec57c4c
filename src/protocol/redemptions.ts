import { z } from "zod";
import { Currency, identifier, Money, MoneyInput, Quantity, Sku } from "./fields.js";
import { Perk } from "./responses.js";

const MAX_CART_LINES = 1000;

/** A cart's line for one of the offer's SKUs. */
export const OfferedLine = z.object({
  sku: Sku,
  quantity: z.union([Quantity, z.string().regex(/^[1-9]\d{0,8}(\.0{1,20})?$/)], {
    error: "must be a whole number of units, from 1",
  }),
  unit_price: MoneyInput.describe("After every other discount, on the offer's tax basis."),
});

const OtherLine = z
  .object({ sku: z.unknown(), quantity: z.unknown(), unit_price: z.unknown() })
  .partial()
  .describe("A line outside the offer, such as a fee or a voucher. It is not read.");

export const RedemptionRequest = z
  .object({
    code: z
      .string()
      .max(200)
      .describe("As the buyer typed it. Case, spaces and dashes are ignored."),
    order_id: identifier(255).optional().describe("Required unless `dry_run` is set."),
    currency: Currency,
    lines: z.array(z.union([OfferedLine, OtherLine])).max(MAX_CART_LINES),
    dry_run: z.boolean().optional().describe("Work the discount out, and hold nothing."),
  })
  .refine((request) => request.dry_run || request.order_id !== undefined, {
    message: "is required",
    path: ["order_id"],
  });
/**
 * A code and the cart that a buyer wants to use it on.
 *
 * @example
 * ```ts
 * import type { RedemptionRequest } from "agent-offers";
 *
 * const request: RedemptionRequest = {
 *   code: "34679-ACDEF-GHJKM-NPQRT",
 *   order_id: "order-1042",
 *   currency: "USD",
 *   lines: [{ sku: "VAC-100", quantity: 1, unit_price: "649.00" }],
 * };
 * ```
 */
export type RedemptionRequest = z.infer<typeof RedemptionRequest>;

export const Redemption = z.object({
  redemption_id: z.string().optional().describe("Absent on a dry run."),
  offer_id: z.string(),
  discount: Money,
  lines: z.array(z.object({ sku: z.string(), quantity: z.int(), discount: Money })),
  perks: z.array(Perk),
  payment_terms: z.string().optional().describe("Such as net_30. The checkout must grant it."),
  reference: z.string().optional().describe("The buyer's own, to put on the order."),
});
/**
 * What a code takes off a cart, in all and for each line, and the perks that come with it.
 *
 * @example
 * ```ts
 * import type { Redemption } from "agent-offers";
 *
 * function discountOn(sku: string, { lines }: Redemption): string {
 *   return lines.find((line) => line.sku === sku)?.discount ?? "0";
 * }
 * ```
 */
export type Redemption = z.infer<typeof Redemption>;

export const RedemptionStatus = z.object({
  redemption_id: z.string(),
  offer_id: z.string(),
  status: z.enum(["confirmed", "released"]),
});
/**
 * The answer to confirming or releasing a held code.
 *
 * @example
 * ```ts
 * import type { RedemptionStatus } from "agent-offers";
 *
 * function describe({ offer_id, status }: RedemptionStatus): string {
 *   return `The code for ${offer_id} is ${status}.`;
 * }
 * ```
 */
export type RedemptionStatus = z.infer<typeof RedemptionStatus>;
