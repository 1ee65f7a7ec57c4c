import { InvalidArgumentError, Option } from "commander";

export function configOption(): Option {
  return new Option("--config <file>", "the configuration, in YAML or JSON").default(
    "agent-offers.yaml",
  );
}

export function dataOption(): Option {
  return new Option("--data <dir>", "the folder for the database").default("data");
}

export function portOption(): Option {
  return new Option("--port <port>", "the port to listen on, or 0 for any").argParser((text) => {
    if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
    throw new InvalidArgumentError("It must be a number from 0 to 65535.");
  });
}
