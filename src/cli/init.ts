import { Command, Option } from "commander";
import { PLATFORMS } from "../adapters/platforms/platforms.js";
import { SetupError } from "../lib/errors.js";
import { adviceFor } from "./init/advice.js";
import { type AgentInitOptions, setUpAgent } from "./init/agent.js";
import { DEPLOY_KINDS, type InitOptions, planFor } from "./init/plan.js";
import { setUp } from "./init/set-up.js";

/**
 * It writes `agent-offers.yaml`, `.env.agent-offers`, and for Workers `worker.js` and
 * `wrangler.toml`. If one of those exists, it writes nothing. It also writes `package.json`,
 * `.gitignore` and this package as `agent-offers-VERSION.tgz`, which you commit with the rest. Any
 * of these three that exists is kept, and `.gitignore` gains a line for the secrets. `--deploy`
 * adds `Dockerfile`, `agent-offers.service`, `agent-offers.caddy` or `agent-offers.nginx.conf`.
 *
 * A Shopify export gets Shopify's checkout, and the gateway then starts only with Shopify's
 * credentials. To try it without them, delete the `checkout` section. A WooCommerce export gets
 * WooCommerce's checkout if its credentials are set, and any other gets the gateway's own code.
 * Beside a shop that syncs, an export is used only if it has floors, or costs that the shop lacks.
 *
 * If the export leaves something open, such as its decimal mark, `init` writes the project, names
 * the key that settles it, and exits with 1.
 */
export function command(): Command {
  const init = new Command("init")
    .description("write a configuration and a ready project for a shop or its product export")
    .option(
      "--catalog <file>",
      "the product export, unless the products come from the shop. It is not copied",
    )
    .option("--dir <folder>", "where to write the project", ".")
    .addOption(
      new Option("--runtime <name>", "where it will run")
        .choices(["node", "workers"])
        .default("node"),
    )
    .addOption(
      new Option("--deploy <kind...>", "also write files for a server of your own").choices(
        DEPLOY_KINDS,
      ),
    )
    .option("--name <text>", "the shop's name (default: what the shop says, or a placeholder)")
    .option(
      "--url <url>",
      "the shop's public address (default: what the shop says, or a placeholder)",
    )
    .option("--gateway-url <url>", "the gateway's address, if it has an origin of its own")
    .option(
      "--currency <code>",
      "the currency of the prices (default: the shop's or the file's, or USD)",
    )
    .option(
      "--tax <rate>",
      "the tax that the prices include, such as 19%, or `excluded` (default: the shop's, or 27% where prices usually include tax)",
    )
    .option("--agent", "write a hosted agent's project instead; --url is then its own address")
    .option("--store <url...>", "with --agent: the stores that it searches")
    .option("--shop <url>", "with --agent: serve this store alone");
  for (const { name, init: advice } of PLATFORMS) {
    if (advice?.flagHelp) init.option(`--${name}${advice.url ? " <url>" : ""}`, advice.flagHelp);
  }
  return init.action(run);
}

async function run(options: InitOptions & AgentInitOptions): Promise<void> {
  if (options.agent) return console.log(await setUpAgent(options));
  if (options.store ?? options.shop) throw new SetupError("--store and --shop need --agent.");
  const outside = { secrets: process.env, fetch };
  const setup = await setUp(await planFor(options, outside), outside);
  console.log(adviceFor(setup));
  const hasFailed = setup.webhooks.some(({ level }) => level === "error");
  if (setup.plan.catalog?.fault || hasFailed) process.exitCode = 1;
}
