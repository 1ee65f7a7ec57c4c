export type InTurn = <T>(key: string, task: () => Promise<T>) => Promise<T>;

/**
 * Runs tasks that share a key one after another, so that a duplicate waits for the first answer.
 * This only saves work: the ledger keeps instances that cannot see each other correct.
 */
export function createTurns(): InTurn {
  const last = new Map<string, Promise<unknown>>();
  return async (key, task) => {
    const mine = last.get(key)?.then(task, task) ?? task();
    last.set(key, mine);
    try {
      return await mine;
    } finally {
      if (last.get(key) === mine) last.delete(key);
    }
  };
}
