import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { SetupError } from "../config/parse.js";
import { directoryOf, generateAgentKey } from "../identity/keygen.js";
import { DIRECTORY_MEDIA_TYPE } from "../identity/requirements.js";
import { errorText } from "../log.js";
import { DIRECTORY_PATH } from "../protocol/agent-url.js";

export function command(): Command {
  return new Command("keygen")
    .description("make an agent's private key, and the key directory to host")
    .option("--out <dir>", "the folder to write both files to", ".")
    .action(({ out }: { out: string }) => keygen(out));
}

async function keygen(folder: string): Promise<void> {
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
  console.log(
    [
      `Private key:   ${keyFile} (keep it secret)`,
      `Key directory: ${directoryFile}`,
      `Key id:        ${publicKey.kid}`,
      "",
      "Host the key directory, with no redirect, at",
      `  https://YOUR-DOMAIN${DIRECTORY_PATH}`,
      "with the header",
      `  Content-Type: ${DIRECTORY_MEDIA_TYPE}`,
      "Your agent's identity is then https://YOUR-DOMAIN.",
    ].join("\n"),
  );
}

async function create(path: string, content: object, mode: number): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, `${JSON.stringify(content, null, 2)}\n`, { flag: "wx", mode });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw new SetupError(
      code === "EEXIST" && syscall === "open"
        ? `${path} exists already, and is left as it is. Choose another folder with --out.`
        : `${path} cannot be written: ${errorText(error)}`,
    );
  }
}
