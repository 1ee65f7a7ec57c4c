// The options that `buy`, `desk` and `mcp` share, and the purchase that they describe.
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { connect } from "../../buyer/client/connect.js";
import { storeAddress } from "../../buyer/client/discover.js";
import { type Network, storeFetch } from "../../buyer/client/transport.js";
import type { Mandate } from "../../buyer/mandate/mandate.js";
import { Purchase } from "../../buyer/purchase/purchase.js";
import type { Listing, StoreScores } from "../../buyer/purchase/stores.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { isLoopback } from "../../lib/fetch-public.js";
import { SECOND } from "../../lib/time.js";
import { PATHS } from "../../protocol/constants.js";
import { nodeFetchPublic } from "../../runtime/node/fetch-public.js";
import { openAgent } from "./agent.js";
import { openScoreFile, readDirectory, readMandate } from "./files.js";

const DIRECTORY_FILE = /\.(json|ya?ml|txt)$/i;

export interface BuyerOptions {
  readonly mandate?: string;
  readonly key?: string;
  readonly agent?: string;
  readonly directory?: string;
  readonly data: string;
}

export interface OpenPurchase {
  readonly purchase: Purchase;
  readonly network: Network;
  close(): void;
}

interface Inputs {
  readonly mandate?: Mandate;
  readonly listings: Listing[];
  readonly network: Network;
}

export function withBuyerOptions(command: Command): Command {
  return command
    .argument(
      "[store...]",
      "the stores' addresses, such as https://shop.example. A file, or a URL that ends in .json, .yaml, .yml or .txt, is read as a directory",
    )
    .option("--mandate <file>", "what to buy, and within which limits (YAML or JSON)")
    .option(
      "--directory <file-or-url>",
      "up to 5,000 further stores: one address a line, or a list in YAML or JSON",
    )
    .option(
      "--key <file>",
      "the agent's private key, as `keygen` writes it. Without it, a key is made",
    )
    .option(
      "--agent <url>",
      "where its key directory is hosted. Without it, only stores on this machine can check its signature",
    )
    .addOption(
      new Option(
        "--data <dir>",
        "the folder for the stores' scores, and for the key and approval code of `mcp`",
      ).default(join(homedir(), ".agent-offers"), "~/.agent-offers"),
    );
}

/** Puts a purchase together from a command's arguments. Warnings go to standard error. */
export async function openPurchase(args: string[], options: BuyerOptions): Promise<OpenPurchase> {
  const { mandate, listings, network } = await readInputs(args, options);
  const scores = openScores(options.data);
  const { key, agent, local, close } = await openAgent(options);
  if (local && listings.some(({ store }) => !isLoopback(store))) {
    console.error("Stores on other machines can verify a hosted key only: see `mcp --setup`.");
  }
  const purchase = new Purchase({
    mandate,
    listings,
    scores,
    now: Date.now,
    connect: (store, signal) =>
      connect(store, {
        key,
        agent,
        signal,
        fetch: storeFetch(store, network),
        timeout: 8 * SECOND,
      }),
  });
  return { purchase, network, close };
}

/** Reads the mandate and the stores that a command's arguments name. */
export async function readInputs(args: string[], options: BuyerOptions): Promise<Inputs> {
  const mandate = options.mandate === undefined ? undefined : await readMandate(options.mandate);
  const named = new Set(args.filter((arg) => !isStoreDirectory(arg)));
  const stores = [...named].map(addressOf);
  const origins = new Set(stores.map((store) => new URL(store).origin));
  const network = { fetch, fetchPublic: nodeFetchPublic(), named: origins };

  const listings = new Map<string, Listing>(stores.map((s) => [s, { store: s, about: "" }]));
  for (const source of [...args.filter((arg) => !named.has(arg)), options.directory]) {
    if (source === undefined) continue;
    for (const entry of await readDirectory(source, network)) listings.set(entry.store, entry);
  }
  return { mandate, listings: [...listings.values()], network };
}

function isStoreDirectory(arg: string): boolean {
  if (arg.endsWith(PATHS.discovery) || arg.endsWith(PATHS.llms)) return false;
  return DIRECTORY_FILE.test(arg) || (existsSync(arg) && statSync(arg).isFile());
}

function addressOf(arg: string): string {
  const store = /^[./\\]/.test(arg) ? undefined : storeAddress(arg);
  if (store) return store;
  throw new SetupError(`"${arg}" is not a store's address. For a list of stores, use --directory.`);
}

function openScores(folder: string): StoreScores {
  try {
    return openScoreFile(join(folder, "store-scores.json"), console.error);
  } catch (error) {
    throw new SetupError(errorText(error));
  }
}
