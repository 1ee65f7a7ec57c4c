// What `init --agent` writes: a Worker that is a hosted agent, and holds no gateway.
import { storeAddress } from "../../buyer/client/discover.js";
import { agentOrigin } from "../../buyer/hosted/agent.js";
import { MCP_PATH } from "../../buyer/hosted/site.js";
import { quoted, SetupError } from "../../lib/errors.js";
import type { InitOptions } from "./plan.js";
import { prepareProject } from "./project.js";
import { COMPATIBILITY_DATE, ownDomain, workersDevName } from "./worker-files.js";

export interface AgentInitOptions extends Pick<InitOptions, "dir" | "runtime" | "url"> {
  readonly agent?: boolean;
  readonly store?: readonly string[];
  readonly shop?: string;
}

/** Writes the project, and returns what to do next. */
export async function setUpAgent(options: AgentInitOptions): Promise<string> {
  const { agent: _, dir, runtime, url: address, store, shop, ...others } = options;
  const [stray] = Object.keys(others);
  if (stray) {
    const flag = stray.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    throw new SetupError(`--${flag} is for a gateway, so it cannot go with --agent.`);
  }
  if (runtime !== "workers") {
    throw new SetupError(
      "On Node the agent needs no project: run `agent-offers agent`. For Workers, add --runtime workers.",
    );
  }
  if (!address) throw new SetupError("--agent needs --url, the agent's own public address.");
  if (shop && store) throw new SetupError("With --shop, name no other store.");
  const url = agentOrigin(address);
  const settings = shop ? { url, shop: checked(shop) } : { url, stores: store?.map(checked) ?? [] };

  const write = await prepareProject(
    { dir, runtime, scripts: { deploy: "wrangler deploy" } },
    { "worker.js": entry(settings), "wrangler.toml": wranglerToml(new URL(url)) },
  );
  const { created, kept } = await write();
  return [
    `Wrote ${created.join(", ")} in ${dir}.`,
    kept.includes("package.json")
      ? "Your package.json was kept. Install the .tgz file and wrangler, then run: npx wrangler deploy"
      : "In that folder, run:\n  npm install\n  npm run deploy",
    `The agent makes its own key. Assistants then connect to ${url}${MCP_PATH}`,
    ...(shop
      ? [
          `For the button, add \`agent_url: ${url}\` under \`store\` in the gateway's settings, and deploy a gateway on Workers again.\n` +
            "Then put the tag from docs/merchants/button.md on your product pages.",
        ]
      : []),
  ].join("\n\n");
}

function checked(address: string): string {
  const store = storeAddress(address);
  if (store) return store;
  throw new SetupError(`${quoted(address)} is not a store's address.`);
}

function entry(settings: object): string {
  return `import { hostedAgent } from "agent-offers/agent";

const { worker, AgentObject } = hostedAgent(${JSON.stringify(settings, null, 2)});

export { AgentObject };
export default worker;
`;
}

function wranglerToml(address: URL): string {
  const name = workersDevName(address);
  return `name = ${JSON.stringify(name ?? "agent-offers-agent")}
main = "worker.js"
compatibility_date = "${COMPATIBILITY_DATE}"
# Visitors name stores, so every call must go through the public internet.
compatibility_flags = ["nodejs_compat", "global_fetch_strictly_public"]
minify = true

${name ? "workers_dev = true" : ownDomain(address)}

[[durable_objects.bindings]]
name = "AGENT"
class_name = "AgentObject"

[[migrations]]
tag = "v1"
new_sqlite_classes = ["AgentObject"]

[observability]
enabled = true
`;
}
