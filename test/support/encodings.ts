import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";

/** The text in UTF-8, UTF-16 or a single-byte encoding. Begin it with \ufeff for a byte order mark. */
export function encoded(text: string, encoding: string): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  return Buffer.from(createSinglebyteEncoder(encoding)(text));
}
