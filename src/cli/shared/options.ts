// The inputs that several commands take.
import { InvalidArgumentError, Option } from "commander";
import { SetupError } from "../../lib/errors.js";
import { secret } from "../../lib/secrets.js";

export const CONFIG_FILE = "agent-offers.yaml";

export function configOption(): Option {
  return new Option("--config <file>", "the configuration, in YAML or JSON").default(CONFIG_FILE);
}

export const DEFAULT_DATA = "data";

export function dataOption(): Option {
  return new Option(
    "--data <dir>",
    "the folder for the SQLite database, unless DATABASE_URL is set",
  ).default(DEFAULT_DATA);
}

export const DEFAULT_PORT = 8787;

export function portOption(): Option {
  return new Option("--port <port>", "the port to listen on, or 0 for any").argParser(
    wholeNumber(0, 65_535),
  );
}

/** A flag's parser. The reference shows what it `takes`. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  const takes = `a whole number from ${least} to ${most}`;
  const parse = (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be ${takes}.`);
  };
  return Object.assign(parse, { takes });
}

/** Checked here, because `fetch` would refuse a token that cannot be a header and print it. */
export function tokenFromEnv(name: string): string | undefined {
  const token = secret(process.env, name);
  if (token && /[^ -~]/.test(token)) throw new SetupError(`${name} must be one line of ASCII.`);
  return token;
}
