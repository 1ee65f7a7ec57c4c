// Controls move a terminal's cursor, direction marks reorder a price, and tag characters carry
// instructions that a model reads and a person cannot see. Half a character is not valid text.
const HIDDEN = /[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}\u{E0000}-\u{E007F}]+/gu;

// Other invisible characters can spell instructions too, but scripts and emoji need a single joiner.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}+/gu;
const JOINER = /^\uFE0F?[\u200C\u200D]?$/;

// A long run of spaces could wrap a store's text onto a new line, where it would look like ours.
const PADDING = /\s[\s\p{Default_Ignorable_Code_Point}]{2,}/gu;

/** Makes untrusted text safe to show: one line of limited length, with nothing hidden in it. */
export function plainText(text: string, maxLength = 500): string {
  const line = text
    .slice(0, maxLength)
    .replace(HIDDEN, " ")
    .replace(INVISIBLE, (run) => (JOINER.test(run) ? run : ""))
    .replace(PADDING, " ")
    .trim();
  return text.length > maxLength ? `${line}…` : line;
}

/** A store's address without its scheme. */
export function shortName(store: string): string {
  return store.replace(/^https?:\/\//, "");
}
