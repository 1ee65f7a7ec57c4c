/** A pattern for any of these comma-separated phrases, each itself a pattern, as whole words. */
export function anyOf(phrases: string): string {
  const list = phrases.trim().split(/,\s+/);
  return `\\b(?:${list.join("|")})\\b`;
}

export function pattern(source: string, flags = ""): RegExp {
  return new RegExp(source, flags);
}

/** Apostrophes are gone by the time that this is used. */
export const NEGATION = anyOf(`
  not, no, never, cannot, cant, wont, dont, doesnt, didnt, isnt, wouldnt, couldnt, shouldnt,
  arent, aint, wasnt, werent, havent, hasnt, shant, hardly, impossible, unable, unwilling,
  refuse, reject, decline`);
