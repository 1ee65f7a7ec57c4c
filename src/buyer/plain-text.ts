// Controls move a terminal's cursor, direction marks reorder a price, and tag characters carry
// instructions that a model reads and a person cannot see. Half a character is not valid text.
const HIDDEN = /[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}\u{E0000}-\u{E007F}]+/gu;

// Other invisible characters can spell instructions too, but scripts and emoji need a single joiner.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}+/gu;
const JOINER = /^\uFE0F?[\u200C\u200D]?$/;

// Where a terminal wraps, what follows this would pass for a line of ours.
const PADDING = /\s[\s\p{Default_Ignorable_Code_Point}]{2,}/gu;

/** Someone else's text as one bounded line that shows all that it holds. */
export function plainText(text: string, maxLength = 500): string {
  const line = text
    .slice(0, maxLength)
    .replace(HIDDEN, " ")
    .replace(INVISIBLE, (run) => (JOINER.test(run) ? run : ""))
    .replace(PADDING, " ")
    .trim();
  return text.length > maxLength ? `${line}…` : line;
}

// JSON.stringify escapes the first 32 controls and half characters, and leaves these.
const RAW_IN_JSON = /[\x7F-\x9F\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** JSON that is safe to show, and still parses to the same value, so that a proof in it verifies. */
export function plainJson(value: object, indent = 2): string {
  const escaped = (unit: string): string =>
    `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(RAW_IN_JSON, (character) =>
    character.split("").map(escaped).join(""),
  );
}

/** A store's address without its scheme. */
export function shortName(store: string): string {
  return store.replace(/^https?:\/\//, "");
}
