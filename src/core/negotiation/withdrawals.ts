// The merchant takes back unpaid offers. Each is a change of its own through the commit loop, so the
// budget, the revocation, the webhook and the reports follow from it as from any other.

import { chunks } from "../../lib/chunks.js";
import type { Instant } from "../../lib/time.js";
import { ok, type Result } from "../../protocol/problems.js";
import { belowLimits, type LiveServices } from "./below-limits.js";
import { updateNegotiation } from "./commit.js";
import { goodsOf } from "./deal.js";
import { advance, type Transition } from "./lifecycle.js";
import { isLive, livePages } from "./live-offers.js";
import { type Negotiation, standingOffer } from "./negotiation.js";

/** Enough to share a sync to disk, and too few to keep other requests from a connection for long. */
const COMMITS_AT_ONCE = 25;

/** Which live offers to withdraw. */
export type Selector =
  | { readonly negotiation: Negotiation }
  /** By their identities. */
  | { readonly agents: readonly string[] }
  /** The whole offer goes, whatever else is in it. */
  | { readonly sku: string }
  /** By when the standing price was set, so that a later counter-offer or approval counts. */
  | { readonly since: Instant }
  | { readonly belowLimits: true }
  | { readonly all: true };

/** How many offers `withdraw` would withdraw now. */
export async function countSelected(services: LiveServices, selector: Selector): Promise<number> {
  let count = 0;
  for await (const page of selectedPages(services, selector)) count += page.length;
  return count;
}

/**
 * Gives the number that this call withdrew. If it fails partway, those stay withdrawn, and the same
 * call again does the rest.
 */
export async function withdraw(
  services: LiveServices,
  selector: Selector,
): Promise<Result<number>> {
  let count = 0;
  for await (const page of selectedPages(services, selector)) {
    for (const batch of chunks(page, COMMITS_AT_ONCE)) {
      const results = await Promise.all(batch.map((each) => withdrawOne(services, each, selector)));
      const refusal = results.find((result) => !result.ok);
      if (refusal) return refusal;
      count += results.filter((result) => result.ok && result.value).length;
    }
  }
  // Health's stored count may include them.
  if (await services.liveOffers.readTally()) await services.liveOffers.saveTally();
  return ok(count);
}

async function* selectedPages(
  services: LiveServices,
  selector: Selector,
): AsyncGenerator<readonly Negotiation[]> {
  const now = services.now();
  const pages =
    "negotiation" in selector
      ? [{ negotiations: [selector.negotiation] }]
      : livePages(services.liveOffers, now);
  for await (const { negotiations } of pages) yield select(services, negotiations, selector, now);
}

async function select(
  services: LiveServices,
  negotiations: readonly Negotiation[],
  selector: Selector,
  now: Instant,
): Promise<readonly Negotiation[]> {
  const live = negotiations.filter((each) => isLive(each, now));
  if ("agents" in selector) return live.filter(({ agent }) => selector.agents.includes(agent));
  if ("sku" in selector)
    return live.filter((each) => goodsOf(each).some(({ sku }) => sku === selector.sku));
  if ("since" in selector)
    return live.filter((each) => standingOffer(each).issuedAt >= selector.since);
  return "belowLimits" in selector ? belowLimits(services, live, now) : live;
}

/** False if it has ended, or no longer fits the selector, since it was found. */
function withdrawOne(
  services: LiveServices,
  found: Negotiation,
  selector: Selector,
): Promise<Result<boolean>> {
  let tries = 0;
  return updateNegotiation(
    services,
    async () => (tries++ === 0 ? found : services.ledger.load(found.id)),
    async (negotiation, now) => {
      if (!negotiation || !isLive(negotiation, now)) return ok({ value: false });
      const fits =
        negotiation === found || (await select(services, [negotiation], selector, now)).length > 0;
      return ok({ value: fits, transition: fits ? withdrawal(negotiation, now) : undefined });
    },
  );
}

/**
 * An order that holds the offer keeps its hold, and may finish. An Accept that is still waiting for
 * its platform loses its attempt, so it shows the agent nothing and revokes what was made.
 */
function withdrawal(negotiation: Negotiation, now: Instant): Transition {
  const dropped = negotiation.state === "accepting" && { attempt: undefined, payment: undefined };
  return advance(negotiation, { type: "withdrawn", at: now }, { ...dropped, withdrawnAt: now });
}
