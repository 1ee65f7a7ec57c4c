import type { Minor } from "../../protocol/money.js";
import { ok, type Result } from "../../protocol/problems.js";
import type { Handoff, Offer } from "../../protocol/responses.js";
import type { Caller } from "../agents/caller.js";
import { type Answer, requireStrong } from "./exchange.js";
import { findOffer, followUp } from "./follow-up.js";
import { stateAt } from "./lifecycle.js";
import { renderHandoff, renderOffer } from "./render.js";
import type { Services } from "./services.js";

export async function getOffer(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<Answer<Offer>>> {
  const caller = requireStrong(sender);
  if (!caller.ok) return caller;
  return followUp(
    services,
    caller.value,
    { operation: "get_offer", offerId },
    async ({ negotiation, round, now }) =>
      ok({
        status: 200,
        message: await renderOffer(services, negotiation, round, now),
        negotiation,
      }),
  );
}

export interface History {
  /** Oldest first, each with the bid that it answered. */
  readonly rounds: readonly { readonly bid?: Minor; readonly offer: Offer }[];
  /** While the offer is accepted or redeemed. */
  readonly handoff?: Handoff;
}

export async function history(
  services: Services,
  sender: Caller,
  offerId: string,
): Promise<Result<History>> {
  const caller = requireStrong(sender);
  const found = caller.ok ? await findOffer(services, caller.value, offerId, true) : caller;
  if (!found.ok) return found;
  const { negotiation } = found.value;
  const now = services.now();
  const rounds = await Promise.all(
    negotiation.offers.map(async ({ bid }, round) => ({
      bid,
      offer: await renderOffer(services, negotiation, round, now),
    })),
  );
  const state = stateAt(negotiation, now);
  return ok({
    rounds,
    handoff: state === "accepted" || state === "redeemed" ? renderHandoff(negotiation) : undefined,
  });
}
