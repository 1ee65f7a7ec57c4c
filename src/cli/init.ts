import { Command, Option } from "commander";
import { PLATFORMS } from "../adapters/platforms/platforms.js";
import { adviceFor } from "./init/advice.js";
import { configText } from "./init/config-text.js";
import { type InitOptions, planFor } from "./init/plan.js";
import { writeProject } from "./init/project.js";

export function command(): Command {
  const init = new Command("init")
    .description("write a configuration and a ready project around a product export")
    .requiredOption("--catalog <file>", "the product export")
    .option("--dir <folder>", "where to write the project", ".")
    .addOption(
      new Option("--runtime <name>", "where it will run")
        .choices(["node", "workers"])
        .default("node"),
    )
    .option("--name <text>", "the shop's name")
    .option("--url <url>", "the shop's address")
    .option("--gateway-url <url>", "the gateway's address, if it has an origin of its own")
    .option("--currency <code>", "the currency of the prices, if the file does not say")
    .option("--tax <rate>", "the tax that the prices include, such as 19%, or `excluded`");
  for (const { name, init: advice } of PLATFORMS) {
    if (advice?.flagHelp) init.option(`--${name}${advice.url ? " <url>" : ""}`, advice.flagHelp);
  }
  return init.action(run);
}

async function run(options: InitOptions): Promise<void> {
  const plan = await planFor(options);
  const written = await writeProject(plan, configText(plan));
  console.log(adviceFor(plan, written));
  if (plan.catalog.fault) process.exitCode = 1;
}
