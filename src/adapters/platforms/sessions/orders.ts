import type { Payments } from "../../../core/negotiation/checkout.js";
import { SECOND } from "../../../lib/time.js";
import { unlessGone } from "./http.js";
import { isBeingPaid } from "./session.js";
import type { Shop } from "./shop.js";

const READ_TIMEOUT_MS = 10 * SECOND;

/**
 * Redeems the offer whose code paid for this session. An order event names no code, so the session
 * is read back, and the shop's own answer is all that counts. Repeating it changes nothing.
 */
export async function confirmSession(shop: Shop, id: string, payments: Payments): Promise<void> {
  const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
  const session = await shop(signal, (api) => unlessGone(api.read(id, signal)));
  if (session && isBeingPaid(session)) throw new Error("The session is being paid.");
  if (session?.status !== "completed") return;
  for (const code of session.appliedCodes) {
    const reference = await payments.referenceOf(code);
    if (reference === undefined) continue;
    const held = (await payments.find(reference))?.payment?.orderId;
    const confirmed = await payments.confirm(reference, { orderId: held ?? session.orderId ?? id });
    if (!confirmed.ok && confirmed.problem.retry_after) throw new Error(confirmed.problem.detail);
  }
}
