import { Command } from "commander";
import { type Demo, startDemo } from "../demo/start.js";
import { bidForHelmets, buyVacuum } from "../demo/story.js";
import { PATHS } from "../protocol/constants.js";
import { portOption } from "./options.js";
import { stopSignal } from "./signals.js";

export function command(): Command {
  return new Command("demo")
    .description("run an example shop, and one negotiation against it")
    .addOption(portOption())
    .action(({ port }: { port?: number }) => demo(port));
}

async function demo(port: number | undefined): Promise<void> {
  const running = await startDemo(port);
  const stopped = stopSignal();
  try {
    await buyVacuum(running.url, running.agent, console.log);
    await bidForHelmets(running.url, running.agent);
    console.log(nextSteps(running));
    await stopped;
  } finally {
    await running.close();
  }
}

function nextSteps({ url, configFile }: Demo): string {
  return `
The shop is still running at ${url}. Next, try:

  What an agent reads first
    curl ${url}${PATHS.discovery}
  An unsigned request, which gets list prices
    curl ${url}${PATHS.offers} -d '{"id":"my-first-request-1","items":[{"sku":"V15","quantity":1}]}'
  Change the policy while it runs
    ${configFile}

Press Ctrl-C to stop. Nothing is kept.`;
}
