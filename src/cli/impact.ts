import { Command } from "commander";
import { z } from "zod";
import { plainJson } from "../lib/json.js";
import { plainText } from "../lib/plain-text.js";
import { TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import {
  callMerchantApi,
  connectToGateway,
  type GatewayOptions,
  urlOption,
} from "./shared/merchant-client.js";
import { configOption } from "./shared/options.js";

// The merchant API's responses.
const Summarised = z.looseObject({ summary: z.string() });
const Impact = Summarised.extend({
  groups: z.array(Summarised.extend({ group: z.string() })).optional(),
});

interface Options extends GatewayOptions {
  readonly from?: string;
  readonly to?: string;
  readonly json?: boolean;
}

export function command(): Command {
  return new Command("impact")
    .description(`Say whether a running gateway's offers pay. Needs ${TOKEN_VARIABLE}.`)
    .option("--from <day>", "the first UTC day, such as 2027-01-04 (default: a year ago)")
    .option("--to <day>", "the last UTC day (default: yesterday)")
    .option("--json", "print the API's answer")
    .addOption(configOption())
    .addOption(urlOption())
    .action(run);
}

async function run(options: Options): Promise<void> {
  const { from = "", to = "", json } = options;
  const connection = await connectToGateway(options);
  const path = `/impact?${new URLSearchParams({ from, to })}`;
  const impact = await callMerchantApi(connection, "GET", path, Impact);
  if (json) return console.log(plainJson(impact));
  const learning = await callMerchantApi(connection, "GET", "/learning", Summarised);
  const groups = (impact.groups ?? []).map(
    ({ group, summary }) => `  ${group || "All other products"}. ${summary}`,
  );
  for (const line of [impact.summary, ...groups, learning.summary]) console.log(plainText(line));
}
