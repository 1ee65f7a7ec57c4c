// Makes a shop's names and descriptions into the plain lines that a product holds.

import { decodeHTMLStrict } from "entities/decode";
import { PRODUCT_LIMITS } from "./catalog.js";

/** How much markup is searched for a description's opening words. */
const MAX_HTML_LENGTH = 20_000;

/** One line with single spaces and no control characters, cut to `maxLength`. */
export function oneLine(text: string, maxLength: number): string {
  if (text === "") return "";
  const plain = !/[^ -~]| {2}/.test(text);
  const line = (plain ? text : text.normalize().replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")).trim();
  if (line.length <= maxLength) return line;
  return `${line.slice(0, maxLength - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** The opening of a description as plain text. It is still a user's text, and not safe as HTML. */
export function descriptionOf(html: string): string {
  if (html === "") return "";
  const text = html
    .slice(0, MAX_HTML_LENGTH)
    .replace(/<(script|style)\b.*?(<\/\1>|$)|<!--.*?(-->|$)/gis, " ")
    .replace(/<\/?(a|b|i|u|em|strong|span)\b[^<>]*>/gi, "")
    .replace(/<\/?[a-z][^<>]*>/gi, " ");
  return oneLine(decodeHTMLStrict(text), PRODUCT_LIMITS.description);
}
