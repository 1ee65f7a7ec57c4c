import type { z } from "zod";
import type { Config } from "../../config/schema.js";
import type { Instant } from "../../lib/time.js";
import { parseMessage } from "../../protocol/parse.js";
import { ok, type Refusal, type Result, refuse } from "../../protocol/problems.js";
import { type Caller, isStrong, type StrongCaller } from "../agents/caller.js";
import {
  type Answer,
  type Commit,
  type Decision,
  type InterimStep,
  type MessageIdentity,
  type RetryState,
  runIdempotent,
} from "./commit.js";
import { parseOfferId } from "./ids.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

// What every message about an existing offer goes through before its own operation decides.

/** The offer that a message is about, as just read from the ledger. */
export interface CurrentOffer extends RetryState {
  readonly caller: StrongCaller;
  readonly negotiation: Negotiation;
  readonly round: number;
  readonly now: Instant;
}

export type OfferOperation<T> = (
  services: Services,
  caller: Caller,
  offerId: string,
  input: unknown,
) => Promise<Result<Answer<T>>>;

interface Envelope {
  readonly id: string;
  readonly type?: string;
  readonly version?: string;
  readonly requires?: readonly string[];
}

/** The fields that a retry must repeat. It may add or drop `type` and `version`. */
export function contentOf<M extends Envelope>({ id, type, version, ...content }: M): object {
  return content;
}

/** Checks the signature's strength and the message, and then has `handle` answer it exactly once. */
export function offerOperation<M extends Envelope, T>(
  operation: string,
  schema: z.ZodType<M>,
  handle: (
    services: Services,
    message: M,
    commit: Commit<T, CurrentOffer>,
  ) => Promise<Result<Answer<T>>>,
  content: (message: M) => object = contentOf,
): OfferOperation<T> {
  return async (services, sender, offerId, input) => {
    const caller = requireStrong(sender);
    if (!caller.ok) return caller;
    const parsed = parseMessage(schema, input);
    if (!parsed.ok) return parsed;
    const message = parsed.value;
    const identity = { operation, offerId, id: message.id, content: content(message) };
    // A replay is answered first, since the store may have dropped a feature since it answered.
    const lacking = requireFeatures(services.config, message.requires);
    return runOnOffer<T>(services, caller.value, identity, (commit) =>
      lacking ? commit(async () => lacking) : handle(services, message, commit),
    );
  };
}

/** As `runIdempotent`, with the offer read afresh for each decision. */
export function runOnOffer<T>(
  services: Services,
  caller: StrongCaller,
  identity: MessageIdentity & { readonly offerId: string },
  handle: (commit: Commit<T, CurrentOffer>) => Promise<Result<Answer<T>>>,
): Promise<Result<Answer<T>>> {
  return runIdempotent(services, caller, identity, (commit) =>
    handle(
      <Step extends InterimStep>(
        decide: (offer: CurrentOffer) => Promise<Result<Decision<T> | Step>>,
      ) =>
        commit<Step>(async (retry) => {
          const found = await findOffer(services, caller, identity.offerId, retry.isFirstTry);
          return found.ok
            ? decide({ ...retry, ...found.value, caller, now: services.now() })
            : found;
        }),
    ),
  );
}

export function requireStrong(caller: Caller): Result<StrongCaller> {
  if (isStrong(caller)) return ok(caller);
  const cause = caller.shortfall ?? "The request is not signed.";
  return refuse("signature_required", `${cause} Sign it as the Accept-Signature header asks.`);
}

/** Another agent's offer is answered exactly like one that does not exist. */
export async function findOffer(
  { ledger, admission }: Services,
  { agent }: StrongCaller,
  offerId: string,
  isCounted: boolean,
): Promise<Result<Pick<CurrentOffer, "negotiation" | "round">>> {
  const part = parseOfferId(offerId);
  const negotiation = part && (await ledger.load(part.negotiationId));
  if (!part || negotiation?.agent !== agent || part.number >= negotiation.offers.length) {
    return (
      (await admission.limitFollowUp(`misses ${agent}`)) ??
      refuse(
        "offer_not_found",
        "This agent has no offer with that id. Check the id, or request an offer.",
      )
    );
  }
  // The limit is per negotiation, so other buyers who share this agent cannot use it up.
  return (
    (isCounted && (await admission.limitFollowUp(negotiation.id))) ||
    ok({ negotiation, round: part.number })
  );
}

/** The optional parts of the protocol that this store has. */
export function featuresOf({ store, policy }: Config): string[] {
  return [
    "delivery_window",
    "gtin",
    "terms",
    ...(policy.review ? ["review"] : []),
    ...(store.currencies ? ["currencies"] : []),
  ];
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
