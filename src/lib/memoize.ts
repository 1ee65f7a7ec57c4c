import QuickLRU from "quick-lru";

/** A longer key is rare, and may be a stranger's way to fill memory. */
const MAX_KEY_LENGTH = 256;

/** Remembers a pure function's latest answers, in bounded memory. Callers must not change them. */
export function memoize<T>(maxSize: number, compute: (key: string) => T): (key: string) => T {
  const answers = new QuickLRU<string, T>({ maxSize });
  return (key) => {
    const known = answers.get(key);
    if (known !== undefined) return known;
    const answer = compute(key);
    if (key.length <= MAX_KEY_LENGTH) answers.set(key, answer);
    return answer;
  };
}
