// The gateway's side of `agent-offers check --live`.

import { z } from "zod";
import { publicUrl } from "../../config/store.js";
import { enrol, isLiveCheck } from "../../core/agents/live-check.js";
import { revokeJobId } from "../../core/negotiation/bookkeeping.js";
import { withdraw } from "../../core/negotiation/withdrawals.js";
import { parseInput } from "../../protocol/parse.js";
import { ok, type Result, refuse } from "../../protocol/problems.js";
import { keyFault } from "../../protocol/signatures/keys.js";
import { findHistory } from "./negotiations.js";
import type { MerchantServices } from "./state.js";

const Enrolment = z.strictObject({
  key: z
    .object({ kty: z.literal("OKP"), crv: z.literal("Ed25519"), x: z.string().length(43) })
    .refine((key) => keyFault(key) === undefined, "must be an Ed25519 public key"),
});

export const Withdrawal = z.object({
  /** Whether the platform has cancelled the handoff. */
  revocation: z.enum(["done", "pending", "failed"]),
  error: z.string().optional(),
  /** The handoff is the gateway's own code, which the shop's checkout must redeem. */
  own_code: z.boolean(),
  /** Why Accepts failed, which the agent is never told. */
  checkout_errors: z.array(z.string()),
});
export type Withdrawal = z.infer<typeof Withdrawal>;

/**
 * @route POST /agent-offers/merchant/live-checks
 * Takes the public key of `check --live`, and answers `{agent}`, as which it may sign for ten
 * minutes.
 */
export async function enrolLiveCheck(
  { storeSecret, now }: MerchantServices,
  input: unknown,
): Promise<Result<{ agent: string }>> {
  const parsed = parseInput(Enrolment, input);
  return parsed.ok ? ok({ agent: enrol(storeSecret, parsed.value.key.x, now()) }) : parsed;
}

/**
 * Call it again until the revocation is no longer pending.
 *
 * @route POST /agent-offers/merchant/live-checks/:id/withdraw
 * Takes back a live check's offer. It answers with the `revocation`, which is `done`, `pending` or
 * `failed`, and the causes of any failure.
 */
export async function withdrawLiveCheck(
  services: MerchantServices,
  offerId: string,
): Promise<Result<Withdrawal>> {
  const history = await findHistory(services, offerId);
  if (!history.ok) return history;
  const { negotiation, events } = history.value;
  if (!isLiveCheck(negotiation)) return refuse("offer_not_found", "That is not a live check.");
  const withdrawn = await withdraw(services, { negotiation });
  if (!withdrawn.ok) return withdrawn;

  const { attempt } = negotiation;
  const outcome = {
    address: publicUrl(services.config.store),
    hasCheckout: Boolean(attempt?.handoff),
  };
  await services.liveCheck.update(outcome, () => outcome);
  const job = attempt && (await services.jobs.find(revokeJobId(attempt.reference)));
  const causes = events.flatMap((event) => (event.type === "accept_failed" && event.detail) || []);
  return ok({
    revocation: job?.lastError ? "failed" : job ? "pending" : "done",
    error: job?.lastError ?? undefined,
    own_code: attempt?.redeemsCode ?? false,
    checkout_errors: [...new Set(causes)],
  });
}
