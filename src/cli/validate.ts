import { existsSync } from "node:fs";
import { Command, Option } from "commander";
import { storeAddress } from "../buyer/client/discover.js";
import { storeFetch } from "../buyer/client/transport.js";
import { errorText, SetupError } from "../lib/errors.js";
import { isLoopback } from "../lib/fetch-public.js";
import { jsonIn, plainJson } from "../lib/json.js";
import { plainText } from "../lib/plain-text.js";
import { SECOND } from "../lib/time.js";
import { sleep } from "../lib/timeout.js";
import { DOCUMENTS, type DocumentName } from "../protocol/openapi.js";
import { nodeFetchPublic } from "../runtime/node/fetch-public.js";
import { readText } from "../runtime/node/input-file.js";
import { CHECKOUT_TOKEN_VARIABLE, TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import { documentErrors, kindOf } from "../tools/validator/document.js";
import {
  FIXTURE_CATALOG,
  fixtureOptions,
  loadSuite,
  serveOutage,
} from "../tools/validator/node/conformance.js";
import { parseFloorTable } from "../tools/validator/node/floor-table.js";
import { asJunit, asText } from "../tools/validator/reporters.js";
import { type ValidatorOptions, validate } from "../tools/validator/validate.js";
import { openAgent } from "./buyer/agent.js";
import { tokenFromEnv, wholeNumber } from "./shared/options.js";
import { stopSignal } from "./shared/terminal.js";

const MAX_DOCUMENT_BYTES = 2_000_000;
const MAX_FLOORS_BYTES = 20_000_000;

interface Options {
  readonly key?: string;
  readonly agent?: string;
  readonly otherKey?: string;
  readonly otherAgent?: string;
  readonly sku?: string[];
  readonly accept?: boolean;
  readonly floors?: string;
  readonly merchant?: boolean;
  readonly wait?: number;
  readonly fixture?: boolean;
  readonly outagePort: number;
  readonly timeout: number;
  readonly type?: DocumentName;
  readonly json?: boolean;
  readonly junit?: boolean;
}

/**
 * It exits with 1 if anything is broken or the run ends early. For a store, `--json` prints `ok`,
 * `url`, `store`, `requests`, `left_open`, `stopped` if the run ended early, and the lists
 * `promises`, `requirements` and `cases`. Each of their entries has `id`, `needs`, `evidence`, and
 * a `verdict` of `held`, `broken` or `not_checked`. In JUnit, what was not checked is skipped. For
 * a file, `--json` prints `{ok, type, faults}`.
 *
 * The floors are CSV, with plain decimals on the tax basis of the list prices. Other columns are
 * ignored, and a floor of zero counts as none. A whole number under 10,000 turns up by chance, so
 * in a currency without decimals secrecy is checked only for a floor of at least that.
 *
 * It obeys `Retry-After` for up to 65 seconds at a time and 10 minutes in all, and a store that
 * asks for more ends the run. The token of `--merchant` goes only to the origin that you name.
 */
export function command(): Command {
  const fixture = new Option(
    "--fixture",
    "the store is the suite's fixture: use its keys and floors",
  );
  const type = new Option("--type <name>", "what the file is, if it does not say");
  const port = wholeNumber(1, 65_535);
  return new Command("validate")
    .description("check a store against the specification, or a file against the schemas")
    .argument("<url-or-file>", "a store's address, or a JSON document")
    .option("--key <file>", "the agent's private JWK")
    .option("--agent <url>", "where the agent publishes its keys")
    .option(
      "--sku <sku...>",
      "the products to ask about (default: three from the catalog that get offers)",
    )
    .option(
      "--accept",
      "accept some offers, which makes real codes or checkouts, and then expire them",
    )
    .option(
      "--floors <file>",
      'check floors and secrecy against a table of "sku", "floor" and perhaps "cost". Bids just under each floor are sent',
    )
    .option(
      "--wait <seconds>",
      "with --accept: wait once, up to this long, for offers to expire",
      wholeNumber(1, 86_400),
    )
    .option(
      "--merchant",
      `redeem codes with ${CHECKOUT_TOKEN_VARIABLE}, or else the merchant token. This records test orders as paid, which takes their stock and fires their webhooks`,
    )
    .option(
      "--other-key <file>",
      "a second agent's private JWK, to check that agents are kept apart",
    )
    .option("--other-agent <url>", "where the second agent publishes its keys")
    .addOption(fixture.conflicts(["key", "agent", "otherKey", "otherAgent", "floors", "sku"]))
    .option("--outage-port <port>", "where the fixture expects its failing service", port, 8788)
    .option("--timeout <seconds>", "how long to wait for each answer", wholeNumber(1, 600), 30)
    .addOption(type.choices(Object.keys(DOCUMENTS)))
    .option("--json", "print the report as JSON")
    .addOption(new Option("--junit", "print the report as JUnit XML").conflicts("json"))
    .action(async (target: string, options: Options) => {
      const isFile = existsSync(target) || /^(?!https?:).*\.json$|^[./]/i.test(target);
      if (isFile && options.junit)
        throw new SetupError("--junit reports on a store. For a file, use --json.");
      const isValid = await (isFile ? checkFile(target, options) : checkStore(target, options));
      if (!isValid) process.exitCode = 1;
    });
}

/** The checkout token is enough, except for the fixture, whose cases also decide reviews. */
function leastToken({ fixture }: Options): string {
  const names = fixture ? [TOKEN_VARIABLE] : [CHECKOUT_TOKEN_VARIABLE, TOKEN_VARIABLE];
  const token = names.map(tokenFromEnv).find(Boolean);
  if (!token) throw new SetupError(`--merchant needs ${names.join(" or ")}.`);
  return token;
}

async function checkStore(address: string, options: Options): Promise<boolean> {
  const { key, agent, otherKey, otherAgent, fixture, merchant } = options;
  const url = storeAddress(address);
  if (!url) throw new SetupError(`${address} is neither a file nor a store's http(s) address.`);
  const { origin } = new URL(url);
  const merchantToken = merchant ? leastToken(options) : undefined;
  if (Boolean(otherKey) !== Boolean(otherAgent))
    throw new SetupError("--other-key and --other-agent go together.");
  const isLocal = isLoopback(origin);
  if (key && !agent && !isLocal)
    throw new SetupError("--key needs --agent, the address at which its public half is hosted.");

  const suite = await loadSuite();
  const floors = fixture ? FIXTURE_CATALOG : options.floors;
  const floorTable = floors === undefined ? undefined : await readFloorTable(floors);

  const servers: { close(): void }[] = [];
  function closeLater<T extends { close(): void }>(server: T): T {
    servers.push(server);
    return server;
  }
  const identity = async (key?: string, agent?: string) =>
    closeLater(await openAgent({ key, agent }));
  const network = { fetch, fetchPublic: nodeFetchPublic(), named: new Set([origin]) };
  const stop = new AbortController();
  stopSignal().then(() => stop.abort());
  try {
    // A local store needs no --key, since it can fetch a temporary agent's keys from loopback.
    const signs = !fixture && (isLocal || key || agent);
    const report = await validate({
      url,
      suite,
      agent: signs ? await identity(key, agent) : undefined,
      otherAgent: otherKey ? await identity(otherKey, otherAgent) : undefined,
      skus: options.sku,
      accept: options.accept,
      ...(fixture && fixtureOptions(suite)),
      ...(options.wait && { wait: options.wait * SECOND }),
      outage: fixture && isLocal ? closeLater(await startOutage(options.outagePort)) : undefined,
      merchantToken,
      floorTable,
      timeout: options.timeout * SECOND,
      fetch: storeFetch(origin, network),
      now: Date.now,
      async sleep(milliseconds) {
        if (milliseconds >= 5 * SECOND)
          console.error(`Waiting ${Math.ceil(milliseconds / SECOND)} s.`);
        // Ctrl-C ends the current wait. Later ones belong to the clean-up, and run in full.
        await sleep(milliseconds, stop.signal.aborted ? undefined : stop.signal).catch(() => {});
      },
      signal: stop.signal,
    });
    console.log(options.json ? plainJson(report) : (options.junit ? asJunit : asText)(report));
    return report.ok;
  } finally {
    for (const server of servers) server.close();
  }
}

export async function readFloorTable(path: string): Promise<ValidatorOptions["floorTable"]> {
  return parseFloorTable(await readText(path, MAX_FLOORS_BYTES), path);
}

function startOutage(port: number): ReturnType<typeof serveOutage> {
  return serveOutage(port).catch((error) => {
    throw new SetupError(`--outage-port ${port} cannot be used: ${errorText(error)}`);
  });
}

async function checkFile(path: string, { type, json }: Options): Promise<boolean> {
  const document = await readDocument(path);
  const kind = type ?? kindOf(document);
  if (!kind) throw new SetupError(`${path}: does not say what it is. Name that with --type.`);
  const errors = documentErrors(kind, document);
  const ok = errors.length === 0;
  const lines = errors.map((error) => `  ${plainText(error)}`);
  const text = [`${path} is ${ok ? "a" : "not a"} valid ${kind}.`, ...lines].join("\n");
  console.log(json ? plainJson({ ok, type: kind, faults: errors }) : text);
  return ok;
}

async function readDocument(path: string): Promise<unknown> {
  const text = await readText(path, MAX_DOCUMENT_BYTES);
  try {
    JSON.parse(text);
  } catch (error) {
    throw new SetupError(`${path}: is not JSON: ${plainText(errorText(error))}`);
  }
  const document = jsonIn(text);
  if (document === undefined) throw new SetupError(`${path}: nests too deeply to be a message`);
  return document;
}
