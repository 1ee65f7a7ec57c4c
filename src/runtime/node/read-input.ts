import { readFile, stat } from "node:fs/promises";
import { errorText, SetupError } from "../../lib/errors.js";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  ENOTDIR: "there is no such file",
  EACCES: "may not be read by this user",
  EBUSY: "is locked by another program",
};

/** Reads a file that an operator named. Throws a SetupError, before reading one that is too large. */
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
