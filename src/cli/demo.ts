import { existsSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { MCP_PATH } from "../buyer/hosted/site.js";
import { MINUTE } from "../lib/time.js";
import { PATHS } from "../protocol/constants.js";
import { LIFETIMES, signInLink } from "../server/merchant/auth.js";
import { merchantToken, TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import { bidForHelmets, buyVacuum, rejectKettle } from "../tools/demo/agent.js";
import { type Demo, startDemo } from "../tools/demo/start.js";
import { portOption } from "./shared/options.js";
import { stopSignal } from "./shared/terminal.js";

const MAIN = new URL("./main.js", import.meta.url);
const HELMETS = new URL("../../examples/helmets/run.mjs", import.meta.url);

export function command(): Command {
  return new Command("demo")
    .description("run an example shop, and an agent that haggles with it")
    .addOption(portOption())
    .action(demo);
}

async function demo({ port }: { readonly port?: number }): Promise<void> {
  const running = await startDemo(port);
  const stopped = stopSignal();
  try {
    await buyVacuum(running.url, running.agent);
    await rejectKettle(running.url, running.agent);
    await bidForHelmets(running.url, running.agent);
    console.log(await nextSteps(running));
    await stopped;
  } finally {
    await running.close();
  }
}

/** What to try next. Each command can be pasted into a second terminal in the same folder. */
async function nextSteps(demo: Demo): Promise<string> {
  const { url, gateway, agent, hostedAgent, keyFile, configFile, catalogFile } = demo;
  const store = gateway.current();
  // The package ships no examples, and a clone has no `agent-offers` on its path.
  const isClone = existsSync(HELMETS);
  const cli = isClone ? nodeCommand(MAIN) : "npx agent-offers";
  const steps = {
    'Press "Make an offer", haggle and pay': `${url}/products/V15`,
    "Let an assistant on this machine shop here: add this MCP address to it": `${hostedAgent}${MCP_PATH}`,
    "Read what an agent reads first": `curl ${url}${PATHS.discovery}`,
    "Ask without a signature, and get list prices": `curl ${url}${PATHS.offers} -d '{"id":"my-first-request-1","items":[{"sku":"V15","quantity":1}]}'`,
    "Check the shop against the specification": `${cli} validate ${url} --key ${shellWord(keyFile)} --agent ${agent.agent} --floors ${shellWord(catalogFile)}`,
    "See the form that browser agents use (yours does not sign, so it gets list prices)": `${url}${PATHS.form}?sku=V15`,
    "Set a mandate, and watch the agent haggle": hostedAgent,
    "For a host that takes a command and no address, such as Claude Desktop": `${cli} mcp --setup ${url}`,
    ...(isClone && { "Make three stores compete for 100 helmets": nodeCommand(HELMETS) }),
    "Change the policy while the shop runs": configFile,
  };
  // A token from the environment may guard a real store too, so it is not printed.
  const token = process.env[TOKEN_VARIABLE] ? `in ${TOKEN_VARIABLE}` : merchantToken(store.secrets);
  return `
The agent also walked away from a kettle, and its bid for 100 helmets waits for you.
Open the merchant's console to decide:

  ${await signInLink(store)}

After ${LIFETIMES.link / MINUTE} minutes, sign in there with the token ${token}

The shop is still running at ${url}. Next, try:

${Object.entries(steps)
  .map(([what, how]) => `  ${what}\n    ${how}`)
  .join("\n")}

Press Ctrl-C to stop. Nothing is kept.`;
}

function nodeCommand(script: URL): string {
  return `node ${shellWord(relative(".", fileURLToPath(script)))}`;
}

function shellWord(path: string): string {
  return /^[\w./:\\-]+$/.test(path) ? path : `"${path}"`;
}
