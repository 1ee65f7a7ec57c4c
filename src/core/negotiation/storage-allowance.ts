// Charges what an agent's message stores to that agent's allowance of bytes.

import { ok, type Result } from "../../protocol/problems.js";
import { lapsesAt } from "./bookkeeping.js";
import type { Change, CommitOutcome } from "./ledger.js";
import type { EventType, Transition } from "./lifecycle.js";
import { type Negotiation, standingOffer } from "./negotiation.js";
import type { Services } from "./services.js";

/** Beyond their text, with their indexes. A test holds these to what SQLite takes on disk. */
const BYTES = { row: 300, transition: 2000, line: 350 };
const ENDINGS: readonly EventType[] = ["accepted", "rejected", "expired"];
/** Enough for a first Accept to fall back on other checkouts. */
const PROMISED_ATTEMPTS = 3;

const encoder = new TextEncoder();

/** The message that a change is made for. */
export interface Payer {
  readonly agent: string;
  readonly operation: string;
  /** What the message is about. A request for a new offer has none. */
  readonly negotiation?: Negotiation;
}

/**
 * Commits a change, unless the agent is in debt. The charge comes first, so that requests that
 * arrive together see each other's, and it is refunded if nothing is stored.
 */
export async function commitWithinAllowance(
  { admission, ledger, now }: Services,
  { agent, operation, negotiation }: Payer,
  change: Change,
): Promise<Result<CommitOutcome>> {
  // One identity can stand for many buyers, so a live negotiation has a reserve that is its own.
  const isLive = negotiation && now() < lapsesAt(negotiation);
  const reserve = isLive ? `${operation} ${negotiation.id}` : undefined;
  const refusal = isPromised(change) ? undefined : admission.limitStorage(agent, reserve);
  if (refusal) return refusal;

  const bytes = sizeOf(change);
  admission.chargeStorage(agent, bytes);
  let outcome: CommitOutcome | undefined;
  try {
    outcome = await ledger.commit(change);
    return ok(outcome);
  } finally {
    if (outcome !== "committed") admission.chargeStorage(agent, -bytes);
  }
}

/** What an offer has promised is never refused. A negotiation has only a few such changes. */
function isPromised({ transition }: Change): boolean {
  if (!transition) return false;
  const { event, after } = transition;
  return event.type === "accepting"
    ? after.attempts <= PROMISED_ATTEMPTS
    : ENDINGS.includes(event.type);
}

/** An estimate from above of the disk that a change takes, with what its expiry will add. */
function sizeOf({ answer, nonce, transition, jobs = [] }: Change): number {
  let bytes = (nonce ? BYTES.row : 0) + (transition ? transitionSize(transition) : 0);
  const payloads = jobs.map(({ payload }) => JSON.stringify(payload));
  for (const text of [answer?.body, answer?.base?.body, ...payloads]) {
    if (text !== undefined) bytes += BYTES.row + byteLength(text);
  }
  return bytes;
}

/** A line's SKU is stored in the negotiation, the event and the search index, and its title once. */
function transitionSize({ before, after }: Transition): number {
  const { items } = after;
  const isNewBasket = items !== before?.items;
  const text = items.map(({ sku, title }) => sku.repeat(4) + (isNewBasket ? title : "")).join("");
  const { perks, options, declined } = standingOffer(after).ask;
  const hasTerms = (options ?? after.asked) && after.offers.length !== before?.offers.length;
  const terms = hasTerms ? JSON.stringify([perks, options, declined, after.asked]) : "";
  return BYTES.transition + items.length * BYTES.line + byteLength(text + terms);
}

function byteLength(text: string): number {
  return encoder.encode(text).length;
}
