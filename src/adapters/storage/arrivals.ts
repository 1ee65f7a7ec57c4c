// The marks that a restore or a move leaves in a store, for the gateway that starts on it next.

import { asc, eq, gt } from "drizzle-orm";
import { z } from "zod";
import { isHeld } from "../../core/negotiation/lifecycle.js";
import type { Restores } from "../../core/negotiation/restores.js";
import { SetupError } from "../../lib/errors.js";
import { type Database, param, query } from "./database.js";
import { readSetting, writeSetting } from "./settings.js";

export const MOVE = "move";
/** True from a restore until a gateway has made the store safe to serve. */
export const RESTORED = "restored";
/** When the store was last restored. Of two copies, the one with the earlier time is left behind. */
export const RESTORED_AT = "restored_at";

const PAGE_SIZE = 200;

/** A stored format: the latest move that the database took part in. */
export const Move = z.strictObject({
  id: z.uuid(),
  stage: z.enum(["leaving", "left", "arrived"]),
  /** The destination, as messages name it. */
  to: z.string().max(2048),
});
export type Move = z.output<typeof Move>;

/** A code would work once in each copy, so the one that a store has left never serves again. */
export async function requireNotMoved(database: Database): Promise<void> {
  const move = await database.read(() => readSetting<Move>(MOVE));
  if (move?.stage === "left") throw new SetupError(`This store has moved to ${move.to}.`);
  if (move?.stage === "leaving") {
    throw new SetupError(
      `This store is being moved to ${move.to}. If \`agent-offers move\` was cut off, run it again.`,
    );
  }
}

export function sqlRestores(database: Database): Restores {
  return {
    isPending: async () => (await database.read(() => readSetting<boolean>(RESTORED))) ?? false,
    finish: () => database.write(() => writeSetting(RESTORED, false)),
    async *heldIds() {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const from: string = after;
        const page = await database.read(() => selectTaken({ after: from }));
        yield* page.filter(({ state }) => isHeld(JSON.parse(state))).map(({ id }) => id);
        after = page[PAGE_SIZE - 1]?.orderId;
      }
    },
  };
}

/** The negotiations that an order holds or has paid for. */
const selectTaken = query(({ db, t: { holds, negotiations } }) =>
  db
    .select({ orderId: holds.orderId, id: negotiations.id, state: negotiations.state })
    .from(holds)
    .innerJoin(negotiations, eq(negotiations.id, holds.negotiationId))
    .where(gt(holds.orderId, param("after")))
    .orderBy(asc(holds.orderId))
    .limit(PAGE_SIZE),
);
