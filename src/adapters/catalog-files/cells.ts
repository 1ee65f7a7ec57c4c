import QuickLRU from "quick-lru";
import { PRODUCT_LIMITS } from "../../core/catalog/catalog.js";
import { LIST_MARK } from "./table.js";

/** The entities that shops' editors write. Others are left as they stand. */
export const HTML_ENTITIES: Readonly<Record<string, string>> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: " ",
  ndash: "–",
  mdash: "—",
  lsquo: "‘",
  rsquo: "’",
  ldquo: "“",
  rdquo: "”",
  hellip: "…",
  copy: "©",
  reg: "®",
  trade: "™",
  deg: "°",
  times: "×",
  euro: "€",
  pound: "£",
};

/** How much markup is searched for a description's opening words. */
const MAX_HTML_LENGTH = 20_000;

/** One line with single spaces and no control characters, cut to `maxLength`. */
export function oneLine(text: string, maxLength: number): string {
  const plain = !/[^ -~]| {2}/.test(text);
  const line = (plain ? text : text.normalize().replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")).trim();
  if (line.length <= maxLength) return line;
  return `${line.slice(0, maxLength - 1).replace(/\p{Cs}$/u, "")}…`;
}

export function decodeEntities(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w{2,8}));/gi, (entity, number, name) => {
    if (name) return Object.hasOwn(HTML_ENTITIES, name) ? (HTML_ENTITIES[name] ?? "") : entity;
    const point = Number(`0${number}`);
    return point <= 0x10ffff ? String.fromCodePoint(point) : entity;
  });
}

/** The opening of a description as plain text. It is still a user's text, and not safe as HTML. */
export function descriptionOf(html: string): string {
  if (html === "") return "";
  const text = html
    .slice(0, MAX_HTML_LENGTH)
    .replace(/<(script|style)\b.*?(<\/\1>|$)|<!--.*?(-->|$)/gis, " ")
    .replace(/<\/?(a|b|i|u|em|strong|span)\b[^<>]*>/gi, "")
    .replace(/<\/?[a-z][^<>]*>/gi, " ");
  return oneLine(decodeEntities(text), PRODUCT_LIMITS.description);
}

/** Most products share their list with others, which saves both time and memory. */
export function remembered<T>(read: (text: string) => T): (text: string) => T {
  const known = new QuickLRU<string, T>({ maxSize: 2000 });
  return (text) => {
    const value = known.get(text) ?? read(text);
    if (!known.has(text)) known.set(text, value);
    return value;
  };
}

export function splitList(text: string, separator: RegExp): string[] {
  if (text === "") return [];
  return text
    .split(text.includes(LIST_MARK) ? LIST_MARK : separator)
    .map((member) => oneLine(member, Number.POSITIVE_INFINITY))
    .filter((member) => member !== "");
}

/** Exports shield digits and signs from spreadsheets, as `'00123` or `="00123"`. */
export function unshielded(text: string): string {
  if (text[0] !== "'" && text[0] !== "=") return text;
  return text.replace(/^'(?=[\d=+@-])|^="(.*)"$/, "$1");
}

const YES = /^(1|1[.,]0|true|yes|y|ja|oui|s[ií]|wahr|vrai|verdadero|waar|vero)$/i;
const NO = /^(0|0[.,]0|false|no|n|nein|non|nee|falsch|faux|falso|onwaar)$/i;

/** A spreadsheet saves TRUE and FALSE in its own language. */
export function yesOrNo(text: string): boolean | undefined {
  if (YES.test(text)) return true;
  return NO.test(text) ? false : undefined;
}
