// The hosted agent on Node: an HTTP server, and a SQLite file.
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type BetterSqlite3 from "better-sqlite3";
import { loadDriver } from "../../adapters/storage/sqlite/node.js";
import {
  agentOrigin,
  createHostedAgent,
  type HostedAgent,
  type HostedAgentOptions,
  PRUNE_EVERY_MS,
} from "../../buyer/hosted/agent.js";
import type { AgentStorage } from "../../buyer/hosted/database.js";
import { errorCode, errorText, SetupError } from "../../lib/errors.js";
import { reachOfAddress } from "../../lib/fetch-public.js";
import { nodeFetchPublic } from "../node/fetch-public.js";
import { jsonLog } from "../node/log.js";
import { listen } from "../node/server.js";

export interface StartOptions extends Partial<Omit<HostedAgentOptions, "storage">> {
  /** The folder for the database. Without one, nothing outlasts the process. */
  readonly data?: string;
  readonly host?: string;
  readonly port: number;
}

export interface RunningAgent {
  readonly agent: HostedAgent;
  /** The public address, which defaults to the one that it listens on. */
  readonly url: string;
  readonly listening: string;
  close(): Promise<void>;
}

export async function startAgent(options: StartOptions): Promise<RunningAgent> {
  const { data, host = "127.0.0.1", port, log = jsonLog } = options;
  const isProxied = options.url !== undefined && agentOrigin(options.url).startsWith("https:");
  const database = openDatabase(data);
  let agent: HostedAgent | undefined;
  const server = await listen(
    (request, _, peer) =>
      agent?.fetch(request, isProxied ? forwardedFor(request, peer) : peer) ??
      new Response("The agent is starting.", { status: 503, headers: { "retry-after": "1" } }),
    { host, port },
  ).catch((error: unknown) => {
    database.close();
    throw error;
  });
  const pruning = setInterval(() => {
    agent?.prune().catch((error) => log("error", "prune_failed", { cause: errorText(error) }));
  }, PRUNE_EVERY_MS);
  async function close(): Promise<void> {
    clearInterval(pruning);
    await server.close();
    database.close();
  }

  try {
    agent = await createHostedAgent({
      ...{ stores: [], fetch, fetchPublic: nodeFetchPublic(), now: Date.now },
      ...options,
      ...{ url: options.url ?? server.url, storage: storageOn(database), log },
    });
    return { agent, url: agent.site.url, listening: server.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Each proxy appends the address that it was called from, and a caller can forge all before it. */
function forwardedFor({ headers }: Request, peer: string): string {
  const hops = [...(headers.get("x-forwarded-for")?.split(",") ?? []), peer];
  const addresses = hops.map((hop) => hop.trim().replace(/^::ffff:/, ""));
  return addresses.findLast((address) => reachOfAddress(address) === "public") ?? peer;
}

function openDatabase(folder: string | undefined): BetterSqlite3.Database {
  const Driver = loadDriver();
  if (folder === undefined) return new Driver(":memory:");
  const file = join(folder, "agent.sqlite");
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // It holds the private key.
    closeSync(openSync(file, "a", 0o600));
    const database = new Driver(file, { timeout: 0 });
    // A second process would not see which calls are running, or what the first has in memory.
    database.pragma("locking_mode = EXCLUSIVE");
    database.pragma("journal_mode = WAL");
    database.pragma("synchronous = FULL");
    return database;
  } catch (error) {
    const isTaken = errorCode(error) === "SQLITE_BUSY";
    const cause = isTaken ? "another agent is using it" : errorText(error);
    throw new SetupError(`${file} cannot be opened: ${cause}.`);
  }
}

function storageOn(database: BetterSqlite3.Database): AgentStorage {
  const prepared = new Map<string, BetterSqlite3.Statement>();
  return {
    query(text, ...params) {
      const statement = prepared.get(text) ?? database.prepare(text);
      prepared.set(text, statement);
      if (statement.reader) return statement.all(...params);
      statement.run(...params);
      return [];
    },
    transaction: (work) => database.transaction(work).immediate(),
  };
}
