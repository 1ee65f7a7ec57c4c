// A backup knows nothing of what came after it: any of its codes may have been spent since, and the
// merchant may have paused. So a restored store ends all that is unpaid before it answers anyone.

import { orThrow } from "../../protocol/problems.js";
import type { LiveServices } from "./below-limits.js";
import { changed, UNCHANGED, updateNegotiation } from "./commit.js";
import { isHeld } from "./lifecycle.js";
import { endHold } from "./payments.js";
import { withdraw } from "./withdrawals.js";

export interface Restores {
  /** The store has been restored, and not yet made safe. */
  isPending(): Promise<boolean>;
  /** The negotiations that an order holds and has not paid for, whether or not they have expired. */
  heldIds(): AsyncIterable<string>;
  finish(): Promise<void>;
}

/** If it is cut off, the next start does the rest. */
export async function settleRestore(services: LiveServices, restores: Restores): Promise<void> {
  if (!(await restores.isPending())) return;
  await services.controls.setPaused(true);
  const withdrawn = orThrow(await withdraw(services, { all: true }));
  for await (const id of restores.heldIds()) await endRestoredHold(services, id);
  await restores.finish();
  services.log("warn", "store_restored", { withdrawn });
}

/**
 * A withdrawal lets the holder finish. But this holder may have let go since, and another order have
 * paid. As with a hold that has run out, its payment can still be confirmed.
 */
async function endRestoredHold(services: LiveServices, id: string): Promise<void> {
  const ended = await updateNegotiation(
    services,
    () => services.ledger.load(id),
    (negotiation, at) =>
      negotiation && isHeld(negotiation)
        ? changed(endHold(negotiation, at, "by a restore"))
        : UNCHANGED,
  );
  orThrow(ended);
}
