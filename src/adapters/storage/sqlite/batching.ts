import type BetterSqlite3 from "better-sqlite3";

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

export interface Waiting {
  run(): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export interface GroupRead {
  add<T>(run: () => T): Promise<T>;
  flush(): void;
  /** How many have been asked for. */
  count(): number;
}

/**
 * Reads that are asked for in one turn of the event loop share a transaction, and so one lock. It
 * begins after the last of them was asked for, so none sees an older state than it would have alone.
 * Their requests then go on in step, which keeps each step's code in the processor's cache.
 */
export function groupRead(connection: BetterSqlite3.Database): GroupRead {
  let queue: Waiting[] = [];
  let count = 0;

  const together = connection.transaction((batch: Waiting[]) => {
    for (const { run, resolve, reject } of batch) {
      try {
        resolve(run());
      } catch (error) {
        reject(error);
      }
    }
  });

  function flush(): void {
    const batch = queue;
    queue = [];
    try {
      if (batch.length > 0) together(batch);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return {
    flush,
    count: () => count,
    add: <T>(run: () => T) =>
      new Promise<T>((resolve, reject) => {
        count++;
        if (queue.push({ run, resolve, reject }) === 1) setImmediate(flush);
      }),
  };
}
