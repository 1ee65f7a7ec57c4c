// The few shapes that the pages are made of.

export const code = (text: unknown): string => `\`${text === "" ? '""' : text}\``;

export const codes = (texts: readonly unknown[]): string => texts.map(code).join(", ");

export function either(words: readonly string[]): string {
  return [words.slice(0, -1).join(", "), words.at(-1)].filter(Boolean).join(" or ");
}

/** Joins phrases as sentences, and leaves out the empty ones. */
export function sentences(...phrases: (string | false | undefined)[]): string {
  return phrases
    .flatMap((phrase) => phrase || [])
    .map((phrase) => phrase.replace(/^./, (first) => first.toUpperCase()))
    .map((phrase) => (phrase.endsWith(".") ? phrase : `${phrase}.`))
    .join(" ");
}

/** A column that is empty in every row is left out, and so is a table with no rows. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const filled = [...headings.keys()].filter((column) => rows.some((row) => row[column]));
  if (filled.length === 0) return "";
  return [headings, headings.map(() => "--"), ...rows]
    .map((row) => filled.map((column) => row[column]?.replaceAll("|", "\\|") ?? ""))
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** Stops the generator, so that nothing reaches the reference without its meaning. */
export function described(name: string, description: string | undefined): string {
  if (description) return description;
  throw new Error(`${name} has no description. Write one beside it in the source.`);
}
