// Moves a store to another database. The source is sealed before it is read, so the copy misses
// nothing and withdraws nothing. At no moment can both serve, wherever the move is cut off.

import { randomUUID } from "node:crypto";
import { MOVE, type Move } from "../../../adapters/storage/arrivals.js";
import { putSetting } from "../../../adapters/storage/copies/summary.js";
import { errorText, SetupError } from "../../../lib/errors.js";
import type { Place } from "./place.js";
import { withStaged } from "./staging.js";

/** Gives the store's id. After a move that was cut off, the same one again does the rest. */
export async function moveStore(from: Place, to: Place): Promise<string> {
  const { id: storeId, move: last } = await from.summary();
  if (!storeId) throw new SetupError(`There is no store in ${from.name}.`);
  if (last?.stage === "left")
    throw new SetupError(`The store in ${from.name} has moved already, to ${last.to}.`);
  const unfinished = last?.stage === "leaving" ? last : undefined;
  if (unfinished && unfinished.to !== to.name)
    throw new SetupError(`A move to ${unfinished.to} was cut off. Run that one again first.`);

  const move: Move = unfinished ?? { id: randomUUID(), stage: "leaving", to: to.name };
  const there = await to.summary();
  if (there.move?.id !== move.id) {
    if (there.isUsed && there.move?.stage !== "left")
      throw new SetupError(`There is a store in ${to.name} already, which has made offers.`);
    await to.requireStopped();
    await from.requireStopped();
    await sealAndCopy(from, to, move).catch((error) => recover(from, to, move, error));
  }
  await from.setMove({ ...move, stage: "left" });
  return storeId;
}

async function sealAndCopy(from: Place, to: Place, move: Move): Promise<void> {
  await from.setMove(move);
  // A gateway that started just before the seal has not seen it.
  await from.requireStopped();
  await from.read((snapshot) =>
    withStaged(to.stagingFolder, snapshot, (staged) => {
      putSetting(staged.sql, MOVE, { ...move, stage: "arrived" });
      return to.replace(staged);
    }),
  );
}

/**
 * The copy may have arrived though its answer was lost. So the source is unsealed only after the
 * destination has said that it lacks the copy.
 */
async function recover(from: Place, to: Place, move: Move, error: unknown): Promise<void> {
  try {
    if ((await to.summary()).move?.id === move.id) return;
    await from.setMove(undefined);
  } catch {
    throw new SetupError(
      `${errorText(error)}\nThe store in ${from.name} may be sealed. Run the same move again to finish it.`,
    );
  }
  throw new SetupError(`${errorText(error)}\nThe store is still in ${from.name}, and can serve.`);
}
