import { isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import type { Report } from "./report.js";

const BYTE_ORDER_MARKS = [
  ["efbbbf", "utf-8"],
  ["fffe0000", "utf-32le"],
  ["0000feff", "utf-32be"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
] as const;

const NOT_TEXT = [
  ["504b0304", "a workbook or a zip archive. Save the sheet as CSV, or unpack it"],
  ["d0cf11e0", "an Excel or Word document. Save it as CSV or plain text"],
  ["1f8b", "compressed. Unpack it first"],
  ["25504446", "a PDF. Use the export itself"],
  ["7b5c727466", "rich text. Save it as plain text"],
] as const;

/** The file as UTF-8 with no byte order mark. `fallback` is for a file that is not Unicode. */
export function toUtf8(bytes: Buffer, report: Report, fallback?: string): Buffer {
  const start = bytes.toString("hex", 0, 8);
  const other = NOT_TEXT.find(([signature]) => start.startsWith(signature));
  if (other) throw report.error(`is ${other[1]}.`);

  const marked = BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
  const wide = marked === "utf-8" ? undefined : (marked ?? unmarkedUtf16(bytes));
  if (wide) return withoutMarks(Buffer.from(iconv.decode(bytes, wide)));
  if (isUtf8(bytes)) return withoutMarks(bytes);

  const encoding = marked
    ? undefined
    : (fallback ?? declaredInXml(bytes) ?? western(bytes, report));
  if (encoding === undefined || /^utf-?8$/i.test(encoding)) {
    throw report.error(
      `line ${firstBadLine(bytes)} is not UTF-8. Save the file as UTF-8` +
        (marked || fallback ? "." : ", or for a catalog name its encoding in catalog.encoding."),
    );
  }
  if (!iconv.encodingExists(encoding)) throw report.error(`the encoding ${encoding} is not known`);
  return Buffer.from(iconv.decode(bytes, encoding));
}

/** A program that does not expect a mark keeps it, and adds its own. */
function withoutMarks(bytes: Buffer): Buffer {
  let start = 0;
  while (bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf)
    start += 3;
  return bytes.subarray(start);
}

/** ASCII in UTF-16 has a zero in every other byte. */
function unmarkedUtf16(bytes: Buffer): string | undefined {
  const sample = bytes.subarray(0, 400);
  const zeros = (parity: number): number =>
    sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  if (zeros(1) > sample.length / 4) return "utf-16le";
  return zeros(0) > sample.length / 4 ? "utf-16be" : undefined;
}

function declaredInXml(bytes: Buffer): string | undefined {
  const name = /^\s*<\?xml[^>]*encoding=["']([\w-]+)/.exec(bytes.toString("latin1", 0, 200))?.[1];
  // As in browsers: files that claim Latin-1 hold Windows-1252's quotes and euro sign.
  return name && /^(iso-8859-1|latin1|us-ascii)$/i.test(name) ? "windows-1252" : name;
}

/** Western text has accents here and there. A run of them is another script, or damaged UTF-8. */
function western(bytes: Buffer, report: Report): string | undefined {
  const foreign = /[\xa1-\xff]{4}|\xc3[\x80-\xbf]|\xe2[\x80\x82]|[\x81\x8d\x8f\x90\x9d]/;
  if (foreign.test(bytes.toString("latin1"))) return undefined;
  report.note(
    "is not UTF-8, and was read as Windows-1252. If names look wrong, set catalog.encoding",
  );
  return "windows-1252";
}

function firstBadLine(bytes: Buffer): number {
  let line = 1;
  for (let start = 0; ; line++) {
    const end = bytes.indexOf("\n", start);
    if (end < 0 || !isUtf8(bytes.subarray(start, end))) return line;
    start = end + 1;
  }
}
