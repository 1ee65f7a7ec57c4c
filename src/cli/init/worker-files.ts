import { PATHS } from "../../protocol/constants.js";
import { CHAT_CHANNEL_PATHS, CORE_PATHS } from "../../runtime/worker/paths.js";
import { CONFIG_FILE } from "../shared/options.js";
import { isOnShopHost, type Plan } from "./plan.js";

export const COMPATIBILITY_DATE = "2026-04-01";

const ENTRY = `import { agentOffers } from "agent-offers/worker";
import config from "./${CONFIG_FILE}";

const { worker, AgentOffersStore } = agentOffers({ config });

export { AgentOffersStore };
export default worker;
`;

export function workerFiles(plan: Plan): Record<string, string> {
  return { "worker.js": ENTRY, "wrangler.toml": wranglerToml(plan) };
}

function wranglerToml(plan: Plan): string {
  const { value, todo } = plan.gatewayUrl ?? plan.url;
  const address = new URL(value);
  const subdomain = workersDevName(address);
  const isProxy = isOnShopHost(plan);
  // In front of a shop, `global_fetch_strictly_public` would send the shop's traffic back into the
  // Worker.
  const flags = isProxy ? '"nodejs_compat"' : '"nodejs_compat", "global_fetch_strictly_public"';
  const routing = subdomain
    ? "workers_dev = true"
    : isProxy
      ? shopRoutes(address)
      : ownDomain(address);
  return `name = ${JSON.stringify(subdomain ?? "agent-offers")}
main = "worker.js"
compatibility_date = "${COMPATIBILITY_DATE}"
compatibility_flags = [${flags}]
minify = true

${todo ? `# TODO: replace ${address.hostname} with the host of ${todo}.\n` : ""}${routing}

# The configuration is bundled as text.
[[rules]]
type = "Text"
globs = ["**/*.yaml"]
fallthrough = true

[[durable_objects.bindings]]
name = "AGENT_OFFERS"
class_name = "AgentOffersStore"

[[migrations]]
tag = "v1"
new_sqlite_classes = ["AgentOffersStore"]

# Starts recurring jobs, such as a catalog sync, before any request has come.
[triggers]
crons = ["*/5 * * * *"]

[observability]
enabled = true
`;
}

/** The Worker's name, if this is the address that Cloudflare gives it. */
export function workersDevName({ hostname }: URL): string | undefined {
  return /^([^.]+)\.[^.]+\.workers\.dev$/.exec(hostname)?.[1];
}

export function ownDomain({ hostname }: URL): string {
  return `workers_dev = false
routes = [{ pattern = ${JSON.stringify(hostname)}, custom_domain = true }]`;
}

function shopRoutes({ hostname, pathname }: URL): string {
  // Without the star, a route does not match a URL that has a query.
  const route = (path: string): string =>
    JSON.stringify(`${hostname}${pathname.replace(/\/$/, "")}${path.replace(/\*?$/, "*")}`);
  return `# Only the gateway's own paths, so the rest of the shop's traffic never runs the Worker.
workers_dev = false
routes = [
${[...CORE_PATHS, PATHS.llms].map((path) => `  ${route(path)},`).join("\n")}
  # With \`chat.enabled\`, these too:
${CHAT_CHANNEL_PATHS.map((path) => `  # ${route(path)},`).join("\n")}
]`;
}
