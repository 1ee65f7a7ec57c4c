import { Command, InvalidArgumentError } from "commander";
import { z } from "zod";
import { SetupError } from "../lib/errors.js";
import { TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import {
  callMerchantApi,
  connectToGateway,
  type GatewayOptions,
  urlOption,
} from "./shared/merchant-client.js";
import { configOption } from "./shared/options.js";
import { plural } from "./shared/terminal.js";

const Withdrawn = z.object({ withdrawn: z.int() });

interface Options extends GatewayOptions {
  readonly offer?: string;
  readonly agent?: string;
  readonly sku?: string;
  readonly since?: string;
  readonly belowLimits?: boolean;
  readonly all?: boolean;
  readonly dryRun?: boolean;
}

export function command(): Command {
  return new Command("withdraw")
    .description(
      `Take back a running gateway's unpaid offers, chosen by one flag. Needs ${TOKEN_VARIABLE}.`,
    )
    .option("--offer <id>", "one negotiation, by the id of any of its offers", once)
    .option("--agent <url>", "the offers to the agents with this host or URL", once)
    .option("--sku <sku>", "the offers that hold this product", once)
    .option(
      "--since <time>",
      "the offers made, countered or approved since a time, such as 2027-01-04T09:00:00Z, or a date in the shop",
      once,
    )
    .option("--below-limits", "the offers that are below the limits now in force")
    .option("--all", "every live offer")
    .option("--dry-run", "only count them")
    .addOption(configOption())
    .addOption(urlOption())
    .action(run);
}

/** Commander keeps only the last value, which would leave the first one's offers live. */
function once(value: string, earlier?: string): string {
  if (earlier !== undefined)
    throw new InvalidArgumentError("Give one, and run it again for the next.");
  return value;
}

async function run(options: Options): Promise<void> {
  const { offer, agent, sku, since, belowLimits, all, dryRun } = options;
  const selectors = { offer_id: offer, agent, sku, since, below_limits: belowLimits, all };
  if (Object.values(selectors).filter((value) => value !== undefined).length !== 1) {
    throw new SetupError(
      "Say which offers to withdraw, by exactly one of --offer, --agent, --sku, --since, --below-limits and --all.",
    );
  }
  const connection = await connectToGateway(options);
  const request = { ...selectors, dry_run: dryRun };
  const { withdrawn } = await callMerchantApi(
    connection,
    "POST",
    "/withdrawals",
    Withdrawn,
    request,
  );
  const offers = `${plural(withdrawn, "live offer")} at ${connection.url}`;
  console.log(dryRun ? `Would withdraw ${offers}.` : `Withdrew ${offers}.`);
  if (withdrawn === 0 && sku !== undefined)
    console.log("A SKU must match exactly, capitals included. `agent-offers check` lists them.");
}
