import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";

export interface BuyerOptions {
  readonly mandate?: string;
  readonly key?: string;
  readonly agent?: string;
  readonly directory?: string;
  readonly data: string;
}

/** What `buy`, `desk` and `mcp` all take. */
export function withBuyerOptions(command: Command): Command {
  return command
    .argument("[store...]", "the stores' addresses, such as https://shop.example")
    .option("--mandate <file>", "what to buy, and within which limits (YAML or JSON)")
    .option("--directory <file-or-url>", "a list of further stores")
    .option("--key <file>", "the agent's private key")
    .option("--agent <url>", "where its key directory is hosted; not needed for a local demo")
    .addOption(
      new Option("--data <dir>", "the folder for the stores' scores").default(
        join(homedir(), ".agent-offers"),
        "~/.agent-offers",
      ),
    );
}
