import { Argument, Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import { describeChange, heldChanges, settle } from "./shared/held-changes.js";
import { connectToGateway, type GatewayOptions, urlOption } from "./shared/merchant-client.js";
import { configOption } from "./shared/options.js";

export function command(): Command {
  return new Command("changes")
    .description(`show a running gateway's held changes, or settle one. Needs ${TOKEN_VARIABLE}.`)
    .addArgument(
      new Argument("[decision]", "what to do. Without it, the changes are listed").choices([
        "confirm",
        "discard",
      ]),
    )
    .argument("[id]", "the change, as the list shows it")
    .addOption(configOption())
    .addOption(urlOption())
    .action(run);
}

async function run(
  verb: "confirm" | "discard" | undefined,
  id: string | undefined,
  options: GatewayOptions,
): Promise<void> {
  // Without the id, a change that was held a moment ago could be confirmed unseen.
  if (verb && !id) throw new SetupError(`Name the change. \`agent-offers changes\` lists them.`);
  const connection = await connectToGateway(options);
  if (verb && id) return console.log(await settle(connection, id, verb));
  const changes = await heldChanges(connection);
  console.log(changes.map(describeChange).join("\n\n") || "No change is held.");
}
