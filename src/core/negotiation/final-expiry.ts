// Keeps an offer expired when the clock is set back. An offer notes how many setbacks came before
// it, so only the later ones count against it.

import type { Instant } from "../../lib/time.js";
import { orThrow } from "../../protocol/problems.js";
import type { GatewayClock } from "../jobs/clock.js";
import { abandonAttempt } from "./accept.js";
import { revokeJob } from "./bookkeeping.js";
import { changed, UNCHANGED, updateNegotiation } from "./commit.js";
import type { Change, Ledger } from "./ledger.js";
import { advance, deadlineOf, stateAt } from "./lifecycle.js";
import type { Negotiation } from "./negotiation.js";
import type { Services } from "./services.js";

const DETAIL = "by the clock, which was then set back";

/** The store's ledger, but a negotiation that a setback would revive is ended before it is read. */
export function withFinalExpiry(services: Services, clock: GatewayClock): Ledger {
  const { ledger } = services;

  function isRevived(negotiation: Negotiation, now: Instant): boolean {
    if (deadlineOf(negotiation) > clock.reachedSince(negotiation.setbacks ?? 0)) return false;
    return ["open", "accepting", "accepted"].includes(stateAt(negotiation, now));
  }

  async function end(revived: Negotiation): Promise<void> {
    if (revived.state === "accepting" && revived.attempt)
      await abandonAttempt(services, revived, revived.attempt, "the clock was set back");
    const load = (): Promise<Negotiation | undefined> => ledger.load(revived.id);
    const ended = await updateNegotiation(services, load, (negotiation, at) => {
      if (!negotiation || !isRevived(negotiation, at)) return UNCHANGED;
      const event = { type: "expired", at, detail: DETAIL } as const;
      const { attempt } = negotiation;
      if (!attempt?.handoff) return changed(advance(negotiation, event));
      // A hold runs from the handoff's expiry, which may be dated a year ahead.
      const transition = advance(negotiation, event, { attempt: { ...attempt, expiresAt: at } });
      const jobs = attempt.leaseUntil === undefined ? [] : [revokeJob(negotiation, attempt, at)];
      return changed(transition, jobs);
    });
    orThrow(ended);
  }

  async function checked(
    found: Promise<Negotiation | undefined>,
  ): Promise<Negotiation | undefined> {
    const negotiation = await found;
    if (!negotiation) return undefined;
    await clock.beforeRead();
    const now = clock.now();
    if (isRevived(negotiation, now)) {
      await end(negotiation);
      return ledger.load(negotiation.id);
    }
    // The caller is about to say that it has expired, which it may still do on a full disk.
    if (negotiation.state !== "expired" && stateAt(negotiation, now) === "expired")
      await clock.remember(deadlineOf(negotiation)).catch(() => undefined);
    return negotiation;
  }

  function stamped(change: Change): Change {
    const { transition } = change;
    if (!transition || clock.setbacks() === 0) return change;
    const { before, after, event } = transition;
    if (after.offers.length === before?.offers.length) return change;
    // An offer from later than now was made just before the latest setback.
    const setbacks = clock.setbacks() - (event.at > clock.now() ? 1 : 0);
    return { ...change, transition: { ...transition, after: { ...after, setbacks } } };
  }

  return {
    ...ledger,
    load: (id) => checked(ledger.load(id)),
    loadByCode: (code) => checked(ledger.loadByCode(code)),
    loadByOrder: (orderId) => checked(ledger.loadByOrder(orderId)),
    async commit(change) {
      await clock.beforeCommit();
      return ledger.commit(stamped(change));
    },
  };
}
