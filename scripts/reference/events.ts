import type { Gateway } from "../../src/gateway.js";
import { PATHS } from "../../src/protocol/constants.js";
import { answerTable } from "./answers.js";
import { commentAbove, declared, entriesOf } from "./compiler.js";
import { code, codes, described, table } from "./markdown.js";
import { ask, TOKENS } from "./store.js";

function webhooks(): string[][] {
  return entriesOf(declared("config/schema.ts", "WEBHOOK_EVENTS")).map((item) => {
    const name = JSON.parse(item.getText());
    return [code(name), described(name, commentAbove(item))];
  });
}

async function metrics(gateway: Gateway): Promise<string[][]> {
  // A metric shows its labels only once it has counted something.
  await ask(gateway, "GET", PATHS.health);
  const path = `${PATHS.merchant}/metrics`;
  const text = await (await ask(gateway, "GET", path, TOKENS.AGENT_OFFERS_MERCHANT_TOKEN)).text();
  return [...text.matchAll(/^# HELP (\w+) (.*)\n# TYPE \w+ (\w+)\n(.*)/gm)].map(
    ([, name, help, type, sample]) => {
      const labels = sample.match(/(?<=[{,])(?!le=)\w+(?==")/g) ?? [];
      return [code(name), type, codes(labels), described(name, help)];
    },
  );
}

export async function events(gateway: Gateway): Promise<string[]> {
  return [
    "# Events",
    "## Webhooks",
    "An event is `{type, timestamp, data}`, signed in the [Standard Webhooks](https://www.standardwebhooks.com) format, and sent to the addresses in [`webhooks`](configuration.md#webhooks). It arrives at least once, so drop repeats by the header `webhook-id`.",
    table(["Type", "When"], webhooks()),
    "### Data",
    ...answerTable("OfferEventData", [], true),
    "## Metrics",
    `${code(`GET ${PATHS.merchant}/metrics`)} gives these in Prometheus's format. Counts are for one instance, since it started.`,
    table(["Metric", "Type", "Labels", "Meaning"], await metrics(gateway)),
  ];
}
