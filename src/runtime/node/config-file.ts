import { readFile } from "node:fs/promises";
import { parseConfig, SetupError } from "../../config/parse.js";
import type { Config } from "../../config/schema.js";
import { errorText } from "../../log.js";

export async function readConfigFile(path: string): Promise<Config> {
  const text = await readFile(path, "utf8").catch((error) => {
    throw new SetupError(`${path}: ${errorText(error)}`);
  });
  return parseConfig(text, path);
}
