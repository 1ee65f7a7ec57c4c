import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Gateway } from "../../gateway.js";
import { SetupError } from "../../lib/errors.js";
import type { Log } from "../../lib/log.js";
import { directoryResponse, generateAgentKey } from "../../protocol/signatures/keys.js";
import { startAgent } from "../../runtime/agent/node.js";
import { jsonLog } from "../../runtime/node/log.js";
import { openGateway } from "../../runtime/node/open.js";
import { listen } from "../../runtime/node/server.js";
import { TOKEN_VARIABLE } from "../../server/merchant/tokens.js";
import type { DemoAgent } from "./agent.js";
import { exampleShop } from "./shop.js";

const HOST = "127.0.0.1";
const DEFAULT_PORT = 8787;
/** An MCP host keeps the agent's address, so it is the same in each run. 8788 is for `agent`. */
const AGENT_PORT_OFFSET = 2;

const PRODUCTS_CSV = `sku,title,price,cost,floor,stock,tags,description
V15,Cordless vacuum,649.00,410.00,540.00,25,floorcare,Sixty minutes of suction on one charge.
FILTER,Washable filter,24.99,8.50,,400,floorcare,Fits the cordless vacuum.
KETTLE,Gooseneck kettle,89.00,47.00,,60,kitchen,Holds its temperature to the degree.
HELMET,Safety helmet,26.00,14.00,,900,safety,Vented shell with a ratchet strap.
`;

const logTrouble: Log = (level, ...rest) =>
  level === "info" ? undefined : jsonLog(level, ...rest);

export interface Demo extends RunningShop {
  readonly agent: DemoAgent;
  /** The address of the shop's own hosted agent, which serves its button and MCP. */
  readonly hostedAgent: string;
  readonly catalogFile: string;
  readonly keyFile: string;
}

export interface RunningShop {
  readonly url: string;
  readonly gateway: Gateway;
  readonly configFile: string;
  close(): Promise<void>;
}

/** Serves the example shop on loopback, with its configuration and its data in the folder. */
export async function startShop(
  folder: string,
  configFor: (url: string) => string | Promise<string>,
  port?: number,
): Promise<RunningShop> {
  // The configuration names the shop's URL, so the port must be known before the gateway exists.
  let shop: ReturnType<typeof exampleShop> = () => new Response("Starting.", { status: 503 });
  const serveOn = (chosen: number) =>
    listen((request) => shop(request), { host: HOST, port: chosen });
  const server = await serveOn(port ?? DEFAULT_PORT).catch((error) => {
    if (port === undefined && error instanceof SetupError) return serveOn(0);
    throw error;
  });
  try {
    const configFile = join(folder, "agent-offers.yaml");
    await writeFile(configFile, await configFor(server.url));
    const { gateway, close } = await openGateway({
      config: configFile,
      data: folder,
      env: { [TOKEN_VARIABLE]: process.env[TOKEN_VARIABLE] || crypto.randomUUID() },
      log: logTrouble,
    });
    shop = exampleShop(gateway);
    return { url: server.url, gateway, configFile, close: () => server.close().then(close) };
  } catch (error) {
    await server.close();
    throw error;
  }
}

/** Serves the example shop with its hosted agent, and another agent's keys, on loopback. `close` removes their temporary files. */
export async function startDemo(port?: number): Promise<Demo> {
  const folder = await mkdtemp(join(tmpdir(), "agent-offers-demo-"));
  const closers = [() => rm(folder, { recursive: true, force: true })];
  async function close(): Promise<void> {
    for (const closer of closers.splice(0).reverse()) await closer();
  }

  try {
    const { privateKey, publicKey } = await generateAgentKey();
    const directory = await listen(() => directoryResponse([publicKey]), { host: HOST, port: 0 });
    closers.push(directory.close);

    const catalogFile = join(folder, "products.csv");
    const keyFile = join(folder, "agent-key.json");
    await writeFile(catalogFile, PRODUCTS_CSV);
    await writeFile(keyFile, JSON.stringify(privateKey), { mode: 0o600 });
    // The shop and its own agent each need the other's address.
    let hostedAgent = "";
    async function configFor(store: string): Promise<string> {
      const stores = [{ store, about: "" }];
      // Every shopper here is one person at one address, who need not pay.
      const limits = { onlyNamed: true, maxUnpaid: 100 };
      const serveOn = (chosen: number) =>
        startAgent({ port: chosen, stores, ...limits, log: logTrouble });
      const wanted = port === 0 ? 0 : (port ?? DEFAULT_PORT) + AGENT_PORT_OFFSET;
      const hosted = await serveOn(wanted).catch(() => serveOn(0));
      closers.push(hosted.close);
      hostedAgent = hosted.url;
      return configText(store, hosted.url);
    }
    const shop = await startShop(folder, configFor, port);
    closers.push(shop.close);
    const agent = { key: privateKey, agent: directory.url };
    return { ...shop, agent, hostedAgent, catalogFile, keyFile, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function configText(url: string, agent: string): string {
  return `store:
  name: Example Appliances
  url: ${url}
  agent_url: ${agent}
  currency: USD
  market: US-NY
  lead_time: 3d
catalog: products.csv
policy:
  max_discount: 15%
  min_margin: 20%
  summary: Signed agents may ask for a better price.
  review: { min_total: "1000", max_discount: 25% }
  perks:
    - { code: gift_wrap, description: Gift wrapping, cost: 2, value: 5, when: { tags: [kitchen] } }
  rules:
    - name: trade volume
      when: { min_quantity: 50, tags: [safety] }
      opening_discount: 5%
      max_discount: 22%
identity:
  allow_private_hosts: true # the demo's agents keep their keys on this machine
  reputation: { newcomer: 0.5 }
chat:
  enabled: true
checkout:
  - platform: code
    url: ${url}/cart?code={code}&{items}
`;
}
