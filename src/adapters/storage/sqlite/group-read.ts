import type BetterSqlite3 from "better-sqlite3";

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
