// Concurrent requests share SQLite transactions: writes to save disk syncs, and reads to save locks.

import type BetterSqlite3 from "better-sqlite3";

/** A batch of writes is committed at this size, or after this many event loop iterations. */
const MAX_BATCH = { writes: 64, iterations: 16 };

/** While another process holds the write lock, a write is tried this often and this many times. */
const LOCK_RETRY = { pauseMs: 20, tries: 50 };

interface Batcher {
  /** Queues a task. A write resolves once it is on disk. */
  add<T>(run: () => T): Promise<T>;
  /** Runs what is queued now, or fails it. */
  flush(): void;
}

interface Task {
  run(): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * Group commit: writes that arrive together share a transaction, and so one sync to disk. A batch
 * stays open while new writes or reads keep coming, since a request that reads will soon write.
 * `guard` runs each commit. It may try a failed one again, or throw to withhold a finished one's results.
 */
export function batchWrites(
  connection: BetterSqlite3.Database,
  readCount: () => number,
  guard = <T>(commit: () => T): T => commit(),
): Batcher {
  let queue: (Task & { tries: number })[] = [];

  // Each of these returns the callbacks that settle its tasks, to be called after the commit.
  const runTogether = connection.transaction((batch: Task[]) =>
    batch.map((write) => {
      const value = write.run();
      return () => write.resolve(value);
    }),
  );

  // A nested transaction is a savepoint, so a write that throws undoes only itself.
  const inSavepoint = connection.transaction((write: Task) => write.run());
  const runInSavepoints = connection.transaction((batch: Task[]) =>
    batch.map((write) => {
      try {
        const value = inSavepoint(write);
        return () => write.resolve(value);
      } catch (error) {
        // A full disk makes SQLite roll back the whole transaction.
        if (!connection.inTransaction) throw error;
        return () => write.reject(error);
      }
    }),
  );

  /** A savepoint copies each page that it touches, and few writes throw. So first try without. */
  function commit(batch: Task[]): (() => void)[] {
    try {
      return runTogether.immediate(batch);
    } catch (error) {
      if (isLocked(error)) throw error;
      return runInSavepoints.immediate(batch);
    }
  }

  function flush(mayRetry: boolean): void {
    const batch = queue;
    queue = [];
    if (batch.length === 0) return;
    try {
      for (const settle of guard(() => commit(batch))) settle();
    } catch (error) {
      for (const write of batch) {
        if (mayRetry && isLocked(error) && ++write.tries < LOCK_RETRY.tries) queue.push(write);
        else write.reject(error);
      }
      if (queue.length > 0) setTimeout(flush, LOCK_RETRY.pauseMs, true);
    }
  }

  function flushWhenQuiet(lastActivity: number, iterations: number): void {
    const activity = queue.length + readCount();
    const hasRoom = queue.length < MAX_BATCH.writes && iterations < MAX_BATCH.iterations;
    if (hasRoom && activity !== lastActivity)
      setImmediate(flushWhenQuiet, activity, iterations + 1);
    else flush(true);
  }

  return {
    flush: () => flush(false),
    add: <T>(run: () => T) =>
      new Promise<T>((resolve, reject) => {
        const queued = queue.push({ tries: 0, run, resolve, reject });
        if (queued === 1) setImmediate(flushWhenQuiet, 0, 0);
      }),
  };
}

/**
 * Reads from one event loop iteration share a transaction, and so one lock. It begins after the last
 * of them was queued, so none sees older data than it would have alone. Their requests then advance
 * in step, which keeps each step's code in the CPU's cache. `count` gives the reads queued so far.
 */
export function batchReads(connection: BetterSqlite3.Database): Batcher & { count(): number } {
  let queue: Task[] = [];
  let count = 0;

  const runTogether = connection.transaction((batch: Task[]) => {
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
      if (batch.length > 0) runTogether(batch);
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

function isLocked(error: unknown): boolean {
  return (error as { code?: string }).code?.startsWith("SQLITE_BUSY") ?? false;
}
