import { Command, InvalidArgumentError, Option } from "commander";
import ipaddr from "ipaddr.js";
import { DEFAULT_MAX_UNITS, DEFAULT_MAX_UNPAID } from "../buyer/hosted/holds.js";
import { DEFAULT_STORE_RATE } from "../buyer/hosted/limits.js";
import { MCP_PATH } from "../buyer/hosted/site.js";
import { SetupError } from "../lib/errors.js";
import { isLoopback } from "../lib/fetch-public.js";
import { startAgent } from "../runtime/agent/node.js";
import { tuneHeap } from "../runtime/node/server.js";
import { readInputs } from "./buyer/open-purchase.js";
import { portOption, wholeNumber } from "./shared/options.js";
import { stopSignal } from "./shared/terminal.js";

const DEFAULT_PORT = 8788;

interface Options {
  readonly url?: string;
  readonly host: string;
  readonly port: number;
  readonly data: string;
  readonly directory?: string;
  readonly shop?: string;
  readonly storeRate: number;
  readonly maxUnits: number;
  readonly maxUnpaid: number;
  readonly sharedRange?: string[];
}

export function command(): Command {
  return new Command("agent")
    .description("host a signed agent that any assistant or person can use")
    .argument("[store...]", "the stores that it searches. A visitor can add any public store")
    .option(
      "--url <url>",
      "its public origin. Without it, only stores on this machine can check its signature",
    )
    .addOption(portOption().default(DEFAULT_PORT))
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option(
      "--data <dir>",
      "the folder for its private key and its visitors, for one process at a time",
      "agent-data",
    )
    .option("--directory <file-or-url>", "a list of further stores, as for `buy`")
    .addOption(
      new Option(
        "--shop <store>",
        "serve this store alone, with a button for its product pages",
      ).conflicts("directory"),
    )
    .option(
      "--store-rate <count>",
      "the offers and counters a minute that its stores allow it",
      wholeNumber(12, 1_000_000),
      DEFAULT_STORE_RATE,
    )
    .option(
      "--max-units <count>",
      "the units that a visitor may hold in unpaid offers at a store that has a budget",
      wholeNumber(1, 1_000_000),
      DEFAULT_MAX_UNITS,
    )
    .option(
      "--max-unpaid <count>",
      "the accepted offers that an address may leave unpaid at a store that keeps scores",
      wholeNumber(1, 500),
      DEFAULT_MAX_UNPAID,
    )
    .option(
      "--shared-range <cidr>",
      "addresses from which a host calls for many people. Claude's are built in. Repeat it for others",
      addRange,
    )
    .action(host);
}

async function host(args: string[], options: Options): Promise<void> {
  const { shop, sharedRange: sharedRanges } = options;
  if (shop && args.length > 0) throw new SetupError("With --shop, name no other store.");
  tuneHeap();
  const { listings: stores } = await readInputs(shop ? [shop] : args, options);
  const onlyNamed = shop !== undefined;
  const { url, listening, close } = await startAgent({
    ...options,
    stores,
    onlyNamed,
    sharedRanges,
  });
  const stopped = stopSignal();
  console.log(`The agent is listening on ${listening}`);
  console.log(`Assistants connect to ${url}${MCP_PATH}`);
  if (isLoopback(url)) {
    console.log("Only stores on this machine can check its signature. For others, give --url.");
  }
  await stopped;
  await close();
}

function addRange(range: string, earlier: string[] = []): string[] {
  if (ipaddr.isValidCIDR(range)) return [...earlier, range];
  throw new InvalidArgumentError("It must be a range such as 203.0.113.0/24.");
}
