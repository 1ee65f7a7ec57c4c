/** Drops case and accents, for comparing words. The databases disagree on both. */
export function fold(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ς", "σ")
    .replaceAll("ß", "ss")
    .replace(/[\p{Cc}\p{Cs}]/gu, " ");
}
