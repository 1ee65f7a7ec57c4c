import { readBoundedText } from "./read-body.js";

/** RFC 8785 for the values that JSON messages hold: keys sorted, no white space. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  let members = "";
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `,${JSON.stringify(key)}:${canonicalJson(member)}`;
  }
  return `{${members.slice(1)}}`;
}

export function isSameJson(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}

// JSON.stringify escapes the first 32 controls and half characters, and leaves these.
const RAW_IN_JSON = /[\x7F-\x9F\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** JSON that is safe to show, and still parses to the same value, so that a proof in it verifies. */
export function plainJson(value: object, indent = 2): string {
  return JSON.stringify(value, null, indent).replace(RAW_IN_JSON, unicodeEscape);
}

/** The text as `\uXXXX` escapes, which JSON and double-quoted YAML both read. */
export function unicodeEscape(text: string): string {
  return text
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}

export const MAX_DEPTH = 32;
const encoder = new TextEncoder();

/** A successful answer's JSON. Throws for any other, and for one that is too large. */
export async function readJson(response: Response, maxBytes: number): Promise<unknown> {
  const text = await readBoundedText(response.body, maxBytes);
  if (!response.ok) throw new Error(`the answer has status ${response.status}`);
  if (text === undefined) throw new Error(`the answer is larger than ${maxBytes} bytes`);
  return JSON.parse(text);
}

/** Undefined for text that is not JSON, or nests deeply enough to overflow whatever walks it. */
export function jsonIn(text: string): unknown {
  if (isTooDeep(encoder.encode(text))) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  encoder.encode('"\\[]{}');

/** One pass over the bytes, so that nothing is built for JSON that will be refused. */
export function isTooDeep(bytes: Uint8Array): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < bytes.length && depth <= MAX_DEPTH; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) inString = !inString;
    else if (inString) index += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
  }
  return depth > MAX_DEPTH;
}
