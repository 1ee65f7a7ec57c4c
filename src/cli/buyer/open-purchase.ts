import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../buyer/client/connect.js";
import { storeAddress } from "../../buyer/client/discover.js";
import type { Listing } from "../../buyer/directory.js";
import type { Mandate } from "../../buyer/mandate.js";
import { openScoreFile } from "../../buyer/node/score-file.js";
import { Purchase } from "../../buyer/purchase.js";
import type { Scores } from "../../buyer/scores.js";
import { type Network, storeFetch } from "../../buyer/store-fetch.js";
import { errorText, SetupError } from "../../lib/errors.js";
import { reachOfHost } from "../../lib/fetch-public.js";
import { SECOND } from "../../lib/time.js";
import { PATHS } from "../../protocol/constants.js";
import { nodeFetchPublic } from "../../runtime/node/fetch-public.js";
import { openAgent } from "./agent.js";
import { readDirectory, readMandate } from "./files.js";
import type { BuyerOptions } from "./options.js";

const DIRECTORY_FILE = /\.(json|ya?ml|txt)$/i;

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

/** Reads the mandate and the stores that a command's arguments name. */
export async function readInputs(args: string[], options: BuyerOptions): Promise<Inputs> {
  const mandate = options.mandate === undefined ? undefined : await readMandate(options.mandate);
  const named = new Set(args.filter((arg) => !isDirectory(arg)));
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

/** Puts a purchase together from a command's arguments. Warnings go to standard error. */
export async function openPurchase(args: string[], options: BuyerOptions): Promise<OpenPurchase> {
  const { mandate, listings, network } = await readInputs(args, options);
  const scores = openScores(options.data);
  const { key, agent, local, close } = await openAgent(options);
  if (local && listings.some(({ store }) => reachOfHost(new URL(store)) !== "loopback")) {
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

function isDirectory(arg: string): boolean {
  if (arg.endsWith(PATHS.discovery) || arg.endsWith(PATHS.llms)) return false;
  return DIRECTORY_FILE.test(arg) || (existsSync(arg) && statSync(arg).isFile());
}

function addressOf(arg: string): string {
  const store = /^[./\\]/.test(arg) ? undefined : storeAddress(arg);
  if (store) return store;
  throw new SetupError(`"${arg}" is not a store's address. For a list of stores, use --directory.`);
}

function openScores(folder: string): Scores {
  try {
    return openScoreFile(join(folder, "store-scores.json"), console.error);
  } catch (error) {
    throw new SetupError(errorText(error));
  }
}
