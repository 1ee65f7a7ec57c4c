import { z } from "zod";
import { Currency, identifier, Money, MoneyInput, Quantity, Sku } from "./fields.js";
import { Perk } from "./responses.js";

const MAX_CART_LINES = 1000;

export const RedemptionRequest = z
  .object({
    code: z
      .string()
      .max(200)
      .describe("As the buyer typed it. Case, spaces and dashes are ignored."),
    order_id: identifier(255).optional().describe("Required unless `dry_run` is set."),
    currency: Currency,
    lines: z
      .array(
        z.object({
          sku: Sku,
          quantity: Quantity,
          unit_price: MoneyInput.describe("After every other discount, on the offer's tax basis."),
        }),
      )
      .max(MAX_CART_LINES),
    dry_run: z.boolean().optional().describe("Work the discount out, and hold nothing."),
  })
  .refine((request) => request.dry_run || request.order_id !== undefined, {
    message: "is required",
    path: ["order_id"],
  });
export type RedemptionRequest = z.infer<typeof RedemptionRequest>;

export const Redemption = z.object({
  redemption_id: z.string().optional().describe("Absent on a dry run."),
  offer_id: z.string(),
  discount: Money,
  lines: z.array(z.object({ sku: z.string(), quantity: z.int(), discount: Money })),
  perks: z.array(Perk),
});
export type Redemption = z.infer<typeof Redemption>;

export const RedemptionStatus = z.object({
  redemption_id: z.string(),
  offer_id: z.string(),
  status: z.enum(["confirmed", "released"]),
});
export type RedemptionStatus = z.infer<typeof RedemptionStatus>;
