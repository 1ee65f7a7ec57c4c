// Puts a backup in a store's place. The gateway that next starts there withdraws what is unpaid.

import { resolve } from "node:path";
import { MOVE, RESTORED, RESTORED_AT } from "../../../adapters/storage/arrivals.js";
import {
  laterRotations,
  putSetting,
  type StoreSummary,
  summaryIn,
} from "../../../adapters/storage/copies/summary.js";
import { ROTATIONS, SIGN_OUTS } from "../../../adapters/storage/settings.js";
import { SetupError } from "../../../lib/errors.js";
import { summaryIfReadable } from "../database.js";
import { type Backup, writeBackup } from "./backup-file.js";
import { DamagedStore, type Place } from "./place.js";
import { withStaged } from "./staging.js";

export interface Restored {
  readonly id: string;
  /** Where the store that it replaced is kept, if that had made offers. */
  readonly kept?: string;
  /** False if the store's latest copy could not be read, so that any later rotation is undone. */
  readonly keepsRotations: boolean;
}

interface RestoreOptions {
  readonly mayReplace: boolean;
  /** The name of the place where the store with this id last ran, if that is known. */
  lastPlaceOf?(id: string): string | undefined;
}

export async function restore(
  backup: Backup,
  place: Place,
  { mayReplace, lastPlaceOf }: RestoreOptions,
): Promise<Restored> {
  const present = await place.summary().catch((error: unknown): StoreSummary => {
    if (error instanceof DamagedStore) return { isUsed: true };
    throw error;
  });
  if (present.isUsed && !mayReplace) {
    throw new SetupError(
      `There is a store in ${place.name} already. Add --replace to put the backup in its place. It is kept under another name.`,
    );
  }
  await place.requireStopped();

  return backup.read((snapshot) =>
    withStaged(place.stagingFolder, snapshot, async (staged) => {
      const inBackup = summaryIn(staged.sql);
      const { id } = inBackup;
      if (!id) throw new SetupError("The backup holds no store.");
      putSetting(staged.sql, RESTORED, true);
      putSetting(staged.sql, MOVE, null);
      // Console sessions are keyed by this count. A new value keeps those that were signed out of
      // since the backup from working again.
      putSetting(staged.sql, SIGN_OUTS, Date.now());
      const lastPlace = lastPlaceOf?.(id) ?? place.name;
      const last = lastPlace === place.name ? present : summaryIfReadable(lastPlace);
      const copies = [inBackup, present, last].filter((copy) => copy.id === id);
      // A key or a token that has been ended since the backup may have leaked, and must stay ended.
      const rotations = copies.map((copy) => copy.rotations).reduce(laterRotations);
      if (rotations) putSetting(staged.sql, ROTATIONS, rotations);
      const earlier = Math.max(...copies.map(({ restoredAt = 0 }) => restoredAt));
      putSetting(staged.sql, RESTORED_AT, Math.max(Date.now(), earlier + 1));
      const kept = present.isUsed ? await keep(place) : undefined;
      await place.replace(staged);
      return { id, kept, keepsRotations: last.id === id && last.move?.stage !== "left" };
    }),
  );
}

async function keep(place: Place): Promise<string> {
  const label = `replaced-${new Date().toISOString().replace(/[-:.]/g, "")}`;
  if (place.setAside) return place.setAside(label);
  const file = resolve(`${label}.backup`);
  await place.read((snapshot) => writeBackup(file, snapshot));
  return file;
}
