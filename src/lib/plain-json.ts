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
