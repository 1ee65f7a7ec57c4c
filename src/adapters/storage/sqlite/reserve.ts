// Disk space that is set aside, so that checkouts can still be recorded once the disk is full.

import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, statfsSync, statSync, truncateSync } from "node:fs";
import { dirname } from "node:path";

const RESERVE_BYTES = 8 * 1024 * 1024;
/** A very small disk gives only this share of itself. */
const MAX_SHARE_OF_DISK = 1 / 16;
/** Space is given up a little at a time, or whatever filled the disk would take all of it. */
const SLICE_BYTES = 128 * 1024;
/** Enough for every slice. On a broken disk with room, the task itself may fill the reserve again. */
const MAX_TRIES = RESERVE_BYTES / SLICE_BYTES + 1;

/** SQLite reports a quota, or a limit on a file's size, as an error of input or output. */
const NO_ROOM = [
  "SQLITE_FULL",
  "SQLITE_IOERR_WRITE",
  "SQLITE_IOERR_SHMOPEN",
  "SQLITE_IOERR_SHMSIZE",
];

export function isOutOfRoom(error: unknown): boolean {
  return NO_ROOM.includes((error as { code?: string }).code ?? "");
}

export class DiskReserve {
  readonly #file: string;
  #isInUse: boolean;

  constructor(file: string) {
    this.#file = file;
    const existed = existsSync(file);
    this.#isInUse = !this.#refill() && existed;
  }

  /** Runs a task. While it fails for lack of room: tries it again, and then with more and more of the reserve. */
  cover<T>(task: () => T, beforeRetry?: () => void): T {
    for (let tries = 1; ; tries++) {
      try {
        return task();
      } catch (error) {
        if (!isOutOfRoom(error)) throw error;
        this.#isInUse = true;
        if (tries > MAX_TRIES || (tries > 1 && !this.#release())) throw error;
        beforeRetry?.();
      }
    }
  }

  /**
   * True from a write that found no room until the reserve can be made whole again. Pruning gives
   * no space back to the disk, so as much free space inside the database counts too.
   */
  isDiskFull(freeInside = (): number => 0): boolean {
    this.#isInUse &&= !this.#refill();
    return this.#isInUse && freeInside() < RESERVE_BYTES;
  }

  #size(): number {
    return statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
  }

  #release(): boolean {
    const size = this.#size();
    if (size > 0) truncateSync(this.#file, Math.max(0, size - SLICE_BYTES));
    return size > 0;
  }

  #refill(): boolean {
    try {
      const { blocks, bavail, bsize } = statfsSync(dirname(this.#file));
      const whole = Math.min(RESERVE_BYTES, Math.floor(blocks * bsize * MAX_SHARE_OF_DISK));
      // Some room must be left over, or the next write would find the disk full again.
      if (bavail * bsize < whole - this.#size() + whole / 4) return false;
      for (let missing = whole - this.#size(); missing > 0; missing -= SLICE_BYTES) {
        // Random, because a file system that compresses would give zeros no space.
        appendFileSync(this.#file, randomBytes(Math.min(missing, SLICE_BYTES)), { mode: 0o600 });
      }
      return true;
    } catch {
      return false;
    }
  }
}
