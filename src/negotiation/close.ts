import type { Caller } from "../identity/caller.js";
import { ok, type Result } from "../protocol/problems.js";
import { Expire, Reject } from "../protocol/requests.js";
import type { Closed } from "../protocol/responses.js";
import type { Event } from "./events.js";
import type { Answer } from "./exchange.js";
import { contentOf, type DecideOn, followUp, receive } from "./follow-up.js";
import { advance, requireState } from "./lifecycle.js";
import type { State } from "./negotiation.js";
import { renderClosed } from "./render.js";
import type { Services } from "./services.js";

export async function reject(
  services: Services,
  sender: Caller,
  offerId: string,
  input: unknown,
): Promise<Result<Answer<Closed>>> {
  const received = receive(services, sender, Reject, input);
  if (!received.ok) return received;
  const { caller, message } = received.value;
  const envelope = {
    operation: "reject_offer",
    offerId,
    id: message.id,
    content: contentOf(message),
  };
  return followUp(
    services,
    caller,
    envelope,
    close(message.id, ["open"], { type: "rejected", detail: message.reason }),
  );
}

export async function expire(
  services: Services,
  sender: Caller,
  offerId: string,
  input: unknown,
): Promise<Result<Answer<Closed>>> {
  const received = receive(services, sender, Expire, input);
  if (!received.ok) return received;
  const { caller, message } = received.value;
  const envelope = {
    operation: "expire_offer",
    offerId,
    id: message.id,
    content: contentOf(message),
  };
  const event = { type: "expired", detail: "by the agent" } as const;
  return followUp(services, caller, envelope, close(message.id, ["open", "accepted"], event));
}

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
