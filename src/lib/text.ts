import { getBOMEncoding, labelToName, TextDecoder } from "@exodus/bytes/encoding.js";
import { quoted, SetupError } from "./errors.js";

/** A setting with which the user can name a file's encoding. */
export interface EncodingSetting {
  readonly key: string;
  readonly value: string | undefined;
}

/**
 * Decodes a file by its byte order mark, or else by the setting, or else as UTF-8. It never
 * guesses: text that does not decode is a SetupError. The decoder is a library's because Node 20's
 * own misreads Windows-1252.
 */
export function decodeText(bytes: Uint8Array, file: string, setting?: EncodingSetting): string {
  const marked = getBOMEncoding(bytes);
  const label = marked ?? setting?.value ?? "utf-8";
  const encoding = labelToName(label);
  if (!encoding || encoding === "replacement") {
    throw new SetupError(
      `${file}: ${setting?.key} is ${quoted(label)}, which is not a known encoding. ` +
        "Use a name such as windows-1250 or shift_jis.",
    );
  }

  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const [readable = ""] = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1);
    const or = setting && !marked ? `, or name its encoding in ${setting.key}` : "";
    throw new SetupError(
      `${file}: line ${lineAt(readable, readable.length)} is not ${encoding}. Save the file as UTF-8${or}.`,
    );
  }
  // Binary files, UTF-32 and UTF-16 without a mark can all decode, but into text full of NULs.
  if (text.includes("\0")) {
    throw new SetupError(
      `${file}: line ${lineAt(text, text.indexOf("\0"))} has a NUL character, so this is not ` +
        `${encoding} text. Save the file as UTF-8.`,
    );
  }
  return text;
}

/** The number of the line that holds this offset, counted from 1. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
