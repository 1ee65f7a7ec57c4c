import { z } from "zod";
import { ORDER_LIMITS } from "../../core/orders/orders.js";
import type { OrderIntake } from "../../core/orders/wire.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result } from "../../protocol/problems.js";

const Batch = z.strictObject({ orders: z.array(z.unknown()).max(ORDER_LIMITS.batch) });

/** What became of one order of a batch. */
interface Outcome {
  readonly refused?: string;
  readonly unknown_skus?: readonly string[];
}

/**
 * A part of an exported file. An order that is refused does not keep the others out.
 *
 * @route POST /agent-offers/merchant/orders/imports
 * Takes a part of an exported file, in at most 8 MiB, as `agent-offers orders` sends it. Each order
 * is as for `POST /orders`, perhaps with `refunded: {amount, lines}`. It answers with `orders`,
 * each with its `unknown_skus`, or why it was `refused`.
 */
export async function importOrders(
  intake: OrderIntake,
  input: unknown,
): Promise<Result<{ orders: Outcome[] }>> {
  const batch = parseInput(Batch, input);
  if (!batch.ok) return batch;
  const results = await Promise.all(batch.value.orders.map(intake.import));
  return ok({
    orders: results.map((result) =>
      result.ok ? { unknown_skus: result.value.unknown_skus } : { refused: result.problem.detail },
    ),
  });
}
