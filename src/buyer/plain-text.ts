// Controls move a terminal's cursor, direction marks reorder a price, and tag characters carry
// instructions that a model reads and a person cannot see.
const HIDDEN = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u{E0000}-\u{E007F}]+/gu;

/** Someone else's text as one bounded line that shows all that it holds. */
export function plainText(text: string, maxLength = 500): string {
  const line = text.slice(0, maxLength).replace(HIDDEN, " ").trim();
  return text.length > maxLength ? `${line}…` : line;
}

/** A store's address without its scheme. */
export function shortName(store: string): string {
  return store.replace(/^https?:\/\//, "");
}
