// Reads the files that a user names, and says in plain words why one cannot be read.

import { readFile, stat } from "node:fs/promises";
import { MAX_SETTINGS_LENGTH } from "../../config/parse.js";
import type { Config } from "../../config/schema.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { decodeText } from "../../lib/text.js";
import { parseConfig } from "../config.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EACCES: "may not be read by this user",
  EBUSY: "is locked by another program",
};

export async function readConfigFile(path: string): Promise<Config> {
  return parseConfig(await readSettingsText(path), path);
}

/** The text of a configuration, a mandate or a directory of stores. */
export function readSettingsText(path: string): Promise<string> {
  return readText(path, MAX_SETTINGS_LENGTH);
}

export async function readText(path: string, maxBytes: number): Promise<string> {
  return decodeText(await readInput(path, maxBytes), path);
}

/** Throws a SetupError. A file that is too large is refused before it is read. */
export async function readInput(path: string, maxBytes: number): Promise<Buffer> {
  const fail = (error: NodeJS.ErrnoException): never => {
    throw new SetupError(`${path}: ${CAUSES[error.code ?? ""] ?? errorText(error)}`);
  };
  const before = await stat(path).catch(fail);
  if (!before.isFile()) throw new SetupError(`${path}: is not a file`);
  if (before.size > maxBytes) {
    throw new SetupError(`${path}: is larger than ${Math.floor(maxBytes / 1e6)} MB, the limit`);
  }
  const bytes = await readFile(path).catch(fail);
  const after = await stat(path).catch(fail);
  if (after.size !== bytes.length || after.mtimeMs !== before.mtimeMs) {
    throw new SetupError(`${path}: is still being written. Try again when it is complete`);
  }
  return bytes;
}
