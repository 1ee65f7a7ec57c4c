import type { z } from "zod";
import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { parseMessage } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import type { Caller, Strong } from "../agents/caller.js";
import {
  type Answer,
  type Decide,
  type Envelope,
  exchange,
  requireStrong,
  type Turn,
} from "./commit.js";
import { parseOfferId } from "./ids.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

/** The optional parts of the protocol that this store has. */
export function featuresOf({ policy }: Config): string[] {
  return ["delivery_window", ...(policy.review ? ["review"] : [])];
}

export function requireFeatures(
  config: Config,
  required: readonly string[] | undefined,
): Refusal | undefined {
  const missing = required?.filter((feature) => !featuresOf(config).includes(feature));
  if (!missing?.length) return undefined;
  return refuse(
    "unsupported_feature",
    `requires: this store lacks ${missing.map((name) => JSON.stringify(name)).join(", ")}. ` +
      `It has ${featuresOf(config).join(", ")}.`,
  );
}

/** The offer that a message is about, as it stands in this turn. */
export interface Target extends Turn {
  readonly caller: Strong;
  readonly negotiation: Negotiation;
  readonly round: number;
  readonly now: Instant;
}

export type DecideOn<T> = (target: Target) => ReturnType<Decide<T>>;

interface Message {
  readonly id: string;
  readonly type?: string;
  readonly version?: string;
  readonly requires?: readonly string[];
}

/** The part of a message that makes it the message it is. */
export function contentOf<M extends Message>({ id, type, version, ...content }: M): object {
  return content;
}

export type OnOffer<T> = (
  services: Services,
  sender: Caller,
  offerId: string,
  input: unknown,
) => Promise<Result<Answer<T>>>;

/** An operation that answers a message on an existing offer, after the checks that they all pass. */
export function onOffer<M extends Message, T>(
  operation: string,
  schema: z.ZodType<M>,
  decider: (services: Services, message: M) => DecideOn<T>,
  content: (message: M) => object = contentOf,
): OnOffer<T> {
  return async (services, sender, offerId, input) => {
    const caller = requireStrong(sender);
    if (!caller.ok) return caller;
    const parsed = parseMessage(schema, input);
    if (!parsed.ok) return parsed;
    const message = parsed.value;
    const envelope = { operation, offerId, id: message.id, content: content(message) };
    // After the look for a replay, since the store may have dropped a feature since it answered.
    const lacking = requireFeatures(services.config, message.requires);
    const decide = lacking ? async () => lacking : decider(services, message);
    return followUp(services, caller.value, envelope, decide);
  };
}

/** An exchange on an offer that this agent was made. */
export function followUp<T>(
  services: Services,
  caller: Strong,
  envelope: Envelope & { readonly offerId: string },
  decide: DecideOn<T>,
): Promise<Result<Answer<T>>> {
  return exchange(services, caller, envelope, async (turn) => {
    const found = await findOffer(services, caller, envelope.offerId, turn.isFirst);
    return found.ok ? decide({ ...turn, ...found.value, caller, now: services.now() }) : found;
  });
}

/** Another agent's offer is answered exactly like one that does not exist. */
export async function findOffer(
  { ledger, admission }: Services,
  { agent }: Strong,
  offerId: string,
  isCounted: boolean,
): Promise<Result<Pick<Target, "negotiation" | "round">>> {
  const part = parseOfferId(offerId);
  const negotiation = part && (await ledger.load(part.negotiationId));
  if (!part || negotiation?.agent !== agent || part.number >= negotiation.offers.length) {
    return (
      admission.limitFollowUp(`misses ${agent}`) ??
      refuse(
        "offer_not_found",
        "This agent has no offer with that id. Check the id, or request an offer.",
      )
    );
  }
  // The allowance is the negotiation's own, so no neighbour under the same identity can spend it.
  return (
    (isCounted && admission.limitFollowUp(negotiation.id)) ||
    ok({ negotiation, round: part.number })
  );
}
