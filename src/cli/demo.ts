import { Command } from "commander";
import { nextSteps } from "../tools/demo/next-steps.js";
import { startDemo } from "../tools/demo/start.js";
import { bidForHelmets, buyVacuum, leaveKettle } from "../tools/demo/story.js";
import { portOption } from "./options.js";
import { stopSignal } from "./signals.js";

export function command(): Command {
  return new Command("demo")
    .description("run an example shop, and an agent that haggles with it")
    .addOption(portOption())
    .action(({ port }: { port?: number }) => demo(port));
}

async function demo(port: number | undefined): Promise<void> {
  const running = await startDemo(port);
  const stopped = stopSignal();
  try {
    await buyVacuum(running.url, running.agent, console.log);
    await leaveKettle(running.url, running.agent);
    await bidForHelmets(running.url, running.agent);
    console.log(await nextSteps(running));
    await stopped;
  } finally {
    await running.close();
  }
}
