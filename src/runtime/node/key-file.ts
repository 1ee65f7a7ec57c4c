import { createReadStream } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { JWK } from "jose";
import { errorText, SetupError } from "../../lib/errors.js";
import { jsonIn } from "../../lib/json.js";
import { decodeText } from "../../lib/text.js";
import { directoryOf, generateAgentKey } from "../../protocol/signatures/keys.js";
import { importPrivateKey } from "../../protocol/signatures/sign.js";

const MAX_BYTES = 64 * 1024;
const HINT = "`agent-offers keygen` makes one.";

/** An agent's private JWK. No error quotes the file, since it holds a secret. */
export async function readKeyFile(path: string): Promise<JWK> {
  const fault = (cause: string): SetupError => new SetupError(`${path}: ${cause}`);
  // Read as a stream, so that a key can come through a pipe and never touch the disk.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error) => {
    if (error.code === "ENOENT") throw fault(`There is no such key file. ${HINT}`);
    throw fault(`The key file cannot be read: ${errorText(error)}`);
  });
  if (bytes.length > MAX_BYTES) throw fault("The file is over 64 KiB, too large for a key.");
  const key = jsonIn(decodeText(bytes, path));
  if (typeof key !== "object" || !key || Array.isArray(key))
    throw fault(`The file is not a JSON Web Key. ${HINT}`);
  if ("keys" in key) throw fault("This is a key directory. Give the private key's file instead.");
  await importPrivateKey(key).catch((error) => {
    throw fault(errorText(error));
  });
  return key;
}

/** Makes a key, and writes it and its directory: both files or neither, and never over another. */
export async function writeKeyFiles(
  folder: string,
): Promise<{ keyFile: string; directoryFile: string; publicKey: JWK }> {
  const keyFile = join(folder, "agent-key.json");
  const directoryFile = join(folder, "http-message-signatures-directory");
  const { privateKey, publicKey } = await generateAgentKey();
  await create(keyFile, privateKey, 0o600);
  try {
    await create(directoryFile, directoryOf([publicKey]), 0o644);
  } catch (error) {
    await rm(keyFile);
    throw error;
  }
  return { keyFile, directoryFile, publicKey };
}

async function create(path: string, content: object, mode: number): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, `${JSON.stringify(content, null, 2)}\n`, { flag: "wx", mode });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw new SetupError(
      code === "EEXIST" && syscall === "open"
        ? `${path} exists already, and is left as it is. Choose another folder.`
        : `${path} cannot be written: ${errorText(error)}`,
    );
  }
}
