// Turns a catalog's bytes into the UTF-8 that the parsers take.

import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { quoted } from "../../lib/errors.js";
import { decodeText } from "../../lib/text.js";
import { requireHeap } from "./reader/memory.js";
import type { FileReport } from "./reader/report.js";

/** How files that are often mistaken for an export begin, in hex. */
const NOT_TEXT = [
  ["d0cf11e0", "an old or password-protected Excel or Word document. Save it as .xlsx or CSV"],
  ["1f8b", "compressed. Unpack it first"],
  ["25504446", "a PDF. Use the export itself"],
  ["7b5c727466", "rich text. Save it as plain text"],
] as const;

const XML_DECLARATION = /^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)/;

/**
 * The file as UTF-8 with no byte order mark. `setting` is `catalog.encoding`.
 *
 * A file that begins with a byte order mark is read as the UTF-8 or UTF-16 that the mark names. Any
 * other is read in `catalog.encoding`, or else as UTF-8. A file is refused if it does not decode,
 * has NUL characters, is plainly UTF-8 while the setting names another encoding, or is XML that
 * declares another.
 */
export function toUtf8(bytes: Buffer, setting: string | undefined, report: FileReport): Buffer {
  const start = bytes.toString("hex", 0, 8);
  const [, kind] = NOT_TEXT.find(([signature]) => start.startsWith(signature)) ?? [];
  if (kind) throw report.error(`is ${kind}.`);

  const marked = getBOMEncoding(bytes);
  const encoding = marked ?? normalizeEncoding(setting ?? "utf-8");
  if (!marked && encoding && !isAscii(bytes)) refuseContradiction(bytes, encoding, report);

  // A file may have 200 MB, so one that is UTF-8 text already is not copied.
  if (encoding === "utf-8" && isUtf8(bytes) && !bytes.includes(0)) return withoutMarks(bytes);
  requireHeap(2 * bytes.length);
  const text = decodeText(bytes, report.file, { key: "catalog.encoding", value: setting });
  return withoutMarks(Buffer.from(text));
}

/** Any bytes are valid in an encoding like Windows-1252, so a wrong setting would go unnoticed. */
function refuseContradiction(bytes: Buffer, encoding: string, report: FileReport): void {
  if (encoding !== "utf-8" && isUtf8(bytes)) {
    throw report.error(
      `looks like UTF-8, but catalog.encoding is ${encoding}. Open the file, check its accented ` +
        'letters, and save it as UTF-8 with a byte order mark, which Excel calls "CSV UTF-8".',
    );
  }
  const [, declared = encoding] = XML_DECLARATION.exec(bytes.toString("latin1", 0, 1200)) ?? [];
  // A declaration of UTF-8 or UTF-16 is ignored: it is often wrong, and decoding checks it anyway.
  if (normalizeEncoding(declared) !== encoding && !/^utf/i.test(declared)) {
    throw report.error(
      `declares the encoding ${quoted(declared)}. Set catalog.encoding to that, or, if the file ` +
        "is really in another encoding such as UTF-8, correct the declaration.",
    );
  }
}

/** There may be several, since a program that does not expect a mark keeps it and adds its own. */
function withoutMarks(bytes: Buffer): Buffer {
  let rest = bytes;
  while (getBOMEncoding(rest) === "utf-8") rest = rest.subarray(3);
  return rest;
}
