import { toUtf8 } from "../../adapters/catalog-files/decode.js";
import { Report } from "../../adapters/catalog-files/report.js";
import { MAX_SETTINGS_LENGTH } from "../../config/parse.js";
import type { Config } from "../../config/schema.js";
import { parseConfig } from "../config.js";
import { readInput } from "./read-input.js";

/** The text of a small file, in whichever encoding an editor saved it. Throws a SetupError. */
export async function readSettingsText(path: string): Promise<string> {
  return toUtf8(await readInput(path, MAX_SETTINGS_LENGTH), new Report(path)).toString();
}

export async function readConfigFile(path: string): Promise<Config> {
  return parseConfig(await readSettingsText(path), path);
}
