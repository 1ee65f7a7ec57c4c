import type BetterSqlite3 from "better-sqlite3";
import type { Waiting } from "./group-read.js";

/** While another process holds the write lock, a write is tried this often and this many times. */
const LOCKED = { pauseMs: 20, tries: 50 };

/** A batch stops growing at this many writes, or after this many turns of the event loop. */
const GATHER = { writes: 64, turns: 16 };

interface Write extends Waiting {
  tries: number;
}

export interface GroupCommit {
  /** Resolves once the write is on disk. */
  add<T>(run: () => T): Promise<T>;
  /** Commits what is waiting, or fails it. */
  flush(): void;
}

/**
 * Writes that arrive together share a transaction, and so one sync to disk. `readsSoFar` shows whether
 * other requests are on their way to a write: a batch waits for a turn in which nothing was added.
 */
export function groupCommit(
  connection: BetterSqlite3.Database,
  readsSoFar: () => number,
): GroupCommit {
  let queue: Write[] = [];

  // Nested in a transaction this is a savepoint, so a write that throws undoes only itself.
  const alone = connection.transaction((write: Waiting) => write.run());

  const eachAlone = connection.transaction((batch: Waiting[]) =>
    batch.map((write) => {
      try {
        const value = alone(write);
        return () => write.resolve(value);
      } catch (error) {
        // A full disk makes SQLite roll back the whole transaction.
        if (!connection.inTransaction) throw error;
        return () => write.reject(error);
      }
    }),
  );

  const allAsOne = connection.transaction((batch: Waiting[]) =>
    batch.map((write) => {
      const value = write.run();
      return () => write.resolve(value);
    }),
  );

  /** A savepoint copies each page that it touches, and few writes throw. So first try without. */
  function commit(batch: Waiting[]): (() => void)[] {
    try {
      return allAsOne.immediate(batch);
    } catch (error) {
      if (isBusy(error)) throw error;
      return eachAlone.immediate(batch);
    }
  }

  function flush(mayWait: boolean): void {
    const batch = queue;
    queue = [];
    if (batch.length === 0) return;
    try {
      for (const settle of commit(batch)) settle();
    } catch (error) {
      const isLocked = mayWait && isBusy(error);
      for (const write of batch) {
        if (isLocked && ++write.tries < LOCKED.tries) queue.push(write);
        else write.reject(error);
      }
      if (queue.length > 0) setTimeout(flush, LOCKED.pauseMs, true);
    }
  }

  function gather(seen: number, turns: number): void {
    const asked = queue.length + readsSoFar();
    const isGrowing = asked !== seen && queue.length < GATHER.writes && turns < GATHER.turns;
    if (isGrowing) setImmediate(gather, asked, turns + 1);
    else flush(true);
  }

  return {
    flush: () => flush(false),
    add: <T>(run: () => T) =>
      new Promise<T>((resolve, reject) => {
        if (queue.push({ tries: 0, run, resolve, reject }) === 1) setImmediate(gather, 0, 0);
      }),
  };
}

function isBusy(error: unknown): boolean {
  return (error as { code?: string }).code?.startsWith("SQLITE_BUSY") ?? false;
}
