import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { storeAddress } from "../buyer/client/discover.js";
import { storeFetch } from "../buyer/client/transport.js";
import { errorText, SetupError } from "../lib/errors.js";
import { reachOfHost } from "../lib/fetch-public.js";
import { plainJson } from "../lib/json.js";
import { SECOND } from "../lib/time.js";
import { sleep } from "../lib/timeout.js";
import { DOCUMENTS, type DocumentName } from "../protocol/openapi.js";
import { nodeFetchPublic } from "../runtime/node/fetch-public.js";
import { TOKEN_VARIABLE } from "../server/merchant/auth.js";
import {
  fixtureOptions,
  loadSuite,
  SUITE_FOLDER,
  serveOutage,
} from "../tools/validator/node/conformance.js";
import { asJunit, asText } from "../tools/validator/reporters.js";
import type { ValidatorOptions } from "../tools/validator/validate.js";
import { validate } from "../tools/validator/validate.js";
import { type Agent, openAgent } from "./buyer/agent.js";
import { wholeNumber } from "./shared/options.js";
import { stopSignal } from "./shared/terminal.js";
import { checkFile, readFloors } from "./validate-files.js";

interface Flags {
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

export function command(): Command {
  return new Command("validate")
    .description("check a store against the specification, or a file against the schemas")
    .argument("<url-or-file>", "a store's address, or a JSON document")
    .option("--key <file>", "the agent's private JWK")
    .option("--agent <url>", "where the agent publishes its keys")
    .option("--sku <sku...>", "ask about these products, and not ones found in the catalog")
    .option("--accept", "accept some offers, and then expire them")
    .option("--floors <file>", 'a table with the columns "sku" and "floor", and perhaps "cost"')
    .option("--wait <seconds>", "wait up to this long for offers to expire", wholeNumber(1, 86_400))
    .option("--merchant", `redeem codes with ${TOKEN_VARIABLE}: this records test orders as paid`)
    .option("--other-key <file>", "a second agent's private JWK")
    .option("--other-agent <url>", "where the second agent publishes its keys")
    .addOption(
      new Option(
        "--fixture",
        "the store is the suite's fixture: use its keys and floors",
      ).conflicts(["key", "agent", "otherKey", "otherAgent", "floors", "sku"]),
    )
    .option(
      "--outage-port <port>",
      "where the fixture expects its failing service",
      wholeNumber(1, 65_535),
      8788,
    )
    .option("--timeout <seconds>", "for each request", wholeNumber(1, 600), 30)
    .addOption(
      new Option("--type <name>", "what the file is, if it does not say").choices(
        Object.keys(DOCUMENTS),
      ),
    )
    .option("--json", "print the report as JSON")
    .addOption(new Option("--junit", "print the report as JUnit XML").conflicts("json"))
    .action(async (target: string, flags: Flags) => {
      const isFile = existsSync(target) || /^(?!https?:).*\.json$|^[./]/i.test(target);
      if (isFile && flags.junit)
        throw new SetupError("--junit reports on a store. For a file, use --json.");
      const isSound = await (isFile ? checkFile(target, flags) : checkStore(target, flags));
      if (!isSound) process.exitCode = 1;
    });
}

function outageOn(port: number): ReturnType<typeof serveOutage> {
  return serveOutage(port).catch((error) => {
    throw new SetupError(`--outage-port ${port} cannot be used: ${errorText(error)}`);
  });
}

async function checkStore(address: string, flags: Flags): Promise<boolean> {
  const url = storeAddress(address);
  if (!url) throw new SetupError(`${address} is neither a file nor a store's http(s) address.`);
  const { origin } = new URL(url);
  const merchantToken = flags.merchant ? process.env[TOKEN_VARIABLE] : undefined;
  if (flags.merchant && !merchantToken) throw new SetupError(`--merchant needs ${TOKEN_VARIABLE}.`);
  if (Boolean(flags.otherKey) !== Boolean(flags.otherAgent))
    throw new SetupError("--other-key and --other-agent go together.");
  const isLocal = reachOfHost(new URL(origin)) === "loopback";
  if (flags.key && !flags.agent && !isLocal)
    throw new SetupError("--key needs --agent, the address at which its public half is hosted.");

  const suite = await loadSuite();
  const fixtureFloors = fileURLToPath(new URL("fixture/products.csv", SUITE_FOLDER));
  const floors = flags.fixture ? fixtureFloors : flags.floors;
  const floorTable = floors === undefined ? undefined : await readFloors(floors);

  const servers: { close(): void }[] = [];
  async function untilDone<T extends { close(): void }>(opening: Promise<T>): Promise<T> {
    const server = await opening;
    servers.push(server);
    return server;
  }
  const identity = (key?: string, agent?: string): Promise<Agent> =>
    untilDone(openAgent({ key, agent }));
  const stop = new AbortController();
  stopSignal().then(() => stop.abort());
  try {
    // A store on this machine can read the directory of an agent that is made for the run.
    const signs = !flags.fixture && (isLocal || flags.key || flags.agent);
    const options: ValidatorOptions = {
      url,
      suite,
      agent: signs ? await identity(flags.key, flags.agent) : undefined,
      otherAgent: flags.otherKey ? await identity(flags.otherKey, flags.otherAgent) : undefined,
      skus: flags.sku,
      accept: flags.accept,
      ...(flags.fixture && fixtureOptions(suite)),
      ...(flags.wait && { wait: flags.wait * SECOND }),
      outage: flags.fixture && isLocal ? await untilDone(outageOn(flags.outagePort)) : undefined,
      merchantToken,
      floorTable,
      timeout: flags.timeout * SECOND,
      fetch: storeFetch(origin, {
        fetch,
        fetchPublic: nodeFetchPublic(),
        named: new Set([origin]),
      }),
      now: Date.now,
      async sleep(milliseconds) {
        if (milliseconds >= 5 * SECOND)
          console.error(`Waiting ${Math.ceil(milliseconds / SECOND)} s.`);
        // An interruption ends this wait, but not those for closing what the run opened.
        await sleep(milliseconds, stop.signal.aborted ? undefined : stop.signal).catch(() => {});
      },
      signal: stop.signal,
    };
    const report = await validate(options);
    console.log(flags.json ? plainJson(report) : (flags.junit ? asJunit : asText)(report));
    return report.ok;
  } finally {
    for (const server of servers) server.close();
  }
}
