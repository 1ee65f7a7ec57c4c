import { Command } from "commander";
import { type DeskOptions, openDesk } from "./buyer/open-desk.js";
import { withBuyerOptions } from "./buyer/open-purchase.js";
import { portOption } from "./shared/options.js";

export function command(): Command {
  return withBuyerOptions(new Command("desk"))
    .description("serve a local page to set a mandate, watch offers and approve a purchase")
    .addOption(portOption().default(0))
    .action(desk);
}

async function desk(stores: string[], options: DeskOptions): Promise<void> {
  const { origin } = await openDesk(stores, options, {
    hint: "in the terminal where the desk was started",
    show: (notice) => notice && console.log(`\n${notice}`),
  });
  console.log(`The desk is at ${origin}\nApproval codes appear here. Ctrl+C stops it.`);
}
