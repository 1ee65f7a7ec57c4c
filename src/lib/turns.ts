export type InTurn = <T>(key: string, task: () => Promise<T>) => Promise<T>;

const forget = (): void => undefined;

/**
 * Runs tasks that share a key one after another, so that a duplicate waits for the first answer.
 * This only saves work: the ledger keeps instances that cannot see each other correct.
 */
export function createTurns(): InTurn {
  const last = new Map<string, Promise<void>>();
  return async (key, task) => {
    const mine = last.get(key)?.then(task) ?? task();
    // A busy Map holds on to deleted values until a full collection, so the answer stays out of it.
    const ended = mine.then(forget, forget);
    last.set(key, ended);
    try {
      return await mine;
    } finally {
      if (last.get(key) === ended) last.delete(key);
    }
  };
}
