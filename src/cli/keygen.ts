import { Command } from "commander";
import { DIRECTORY_PATH } from "../protocol/agent-url.js";
import { DIRECTORY_MEDIA_TYPE } from "../protocol/signature-requirements.js";
import { writeKeyFiles } from "../runtime/node/key-file.js";

export function command(): Command {
  return new Command("keygen")
    .description("make an agent's private key, and the key directory to host")
    .option("--out <dir>", "the folder to write both files to", ".")
    .action(keygen);
}

async function keygen({ out }: { readonly out: string }): Promise<void> {
  const { keyFile, directoryFile, publicKey } = await writeKeyFiles(out);
  console.log(`Private key:   ${keyFile} (keep it secret)
Key directory: ${directoryFile}
Key id:        ${publicKey.kid}

Host the key directory, with no redirect, at
  https://YOUR-DOMAIN${DIRECTORY_PATH}
with the header
  Content-Type: ${DIRECTORY_MEDIA_TYPE}
Your agent's identity is then https://YOUR-DOMAIN.`);
}
