import { ok } from "../../protocol/problems.js";
import { Expire, Reject } from "../../protocol/requests.js";
import type { Closed } from "../../protocol/responses.js";
import type { Event } from "./events.js";
import { type DecideOn, type OnOffer, onOffer } from "./follow-up.js";
import { advance, requireState } from "./lifecycle.js";
import type { State } from "./negotiation.js";
import { renderClosed } from "./render.js";

export const reject: OnOffer<Closed> = onOffer("reject_offer", Reject, (_, { id, reason }) =>
  close(id, ["open"], { type: "rejected", detail: reason }),
);

export const expire: OnOffer<Closed> = onOffer("expire_offer", Expire, (_, { id }) =>
  close(id, ["open", "accepted"], { type: "expired", detail: "by the agent" }),
);

function close(
  messageId: string,
  from: readonly State[],
  event: Omit<Event, "at">,
): DecideOn<Closed> {
  return async ({ negotiation, round, now }) => {
    const refusal = requireState(negotiation, round, now, from);
    if (refusal) return refusal;
    const transition = advance(negotiation, { ...event, at: now });
    return ok({
      status: 200,
      message: renderClosed(transition.after, messageId),
      negotiation,
      transition,
    });
  };
}
