import type BetterSqlite3 from "better-sqlite3";

interface Waiting {
  run(): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

export interface GroupCommit {
  /** Resolves once the write is on disk. */
  add<T>(run: () => T): Promise<T>;
  flush(): void;
}

/** Writes that arrive in one turn of the event loop share a transaction, and so one sync to disk. */
export function groupCommit(connection: BetterSqlite3.Database): GroupCommit {
  let queue: Waiting[] = [];

  // Nested in a transaction this is a savepoint, so a write that throws undoes only itself.
  const alone = connection.transaction((write: Waiting) => write.run());

  const together = connection.transaction((batch: Waiting[]) =>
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

  function flush(): void {
    const batch = queue;
    queue = [];
    if (batch.length === 0) return;
    try {
      for (const settle of together.immediate(batch)) settle();
    } catch (error) {
      for (const write of batch) write.reject(error);
    }
  }

  return {
    flush,
    add: <T>(run: () => T) =>
      new Promise<T>((resolve, reject) => {
        if (queue.push({ run, resolve, reject }) === 1) setImmediate(flush);
      }),
  };
}
