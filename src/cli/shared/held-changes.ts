// Reads, shows and settles a running gateway's held changes.

import { z } from "zod";
import { AMOUNT_NAMES } from "../../core/changes/changes.js";
import { plainText } from "../../lib/plain-text.js";
import { type Connection, callMerchantApi } from "./merchant-client.js";
import { type Column, tabulate } from "./terminal.js";

const Example = z.object({
  sku: z.string(),
  title: z.string(),
  cause: z.string(),
  currency: z.string().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
  starts_at: z.string().optional(),
});

const HeldChange = z.object({
  id: z.string().regex(/^[\w-]+$/),
  source: z.string(),
  summary: z.string(),
  currency: z.string(),
  causes: z.array(z.string()),
  discard_refusal: z.string().optional(),
  examples: z.array(Example),
});
export type HeldChangeView = z.output<typeof HeldChange>;

const Health = z.object({ held_changes: z.array(HeldChange) });

const COLUMNS: Column<z.output<typeof Example>>[] = [
  { heading: "SKU", cell: ({ sku }) => sku },
  { heading: "Product", cell: ({ title }) => plainText(title, 30) },
  {
    heading: "What",
    cell: ({ cause, currency }) => (AMOUNT_NAMES[cause] ?? "") + (currency ? ` (${currency})` : ""),
  },
  { heading: "Now", cell: ({ from = "" }) => from, alignRight: true },
  { heading: "If confirmed", cell: ({ to = "none" }) => to, alignRight: true },
  { heading: "From", cell: ({ starts_at }) => starts_at?.slice(0, 10) ?? "at once" },
];

export async function heldChanges(connection: Connection): Promise<HeldChangeView[]> {
  return (await callMerchantApi(connection, "GET", "/health", Health)).held_changes;
}

/** Returns what to tell the merchant. */
export async function settle(
  connection: Connection,
  id: string,
  verb: "confirm" | "discard",
): Promise<string> {
  const path = `/changes/${encodeURIComponent(id)}/${verb}`;
  const { summary, source } = await callMerchantApi(connection, "POST", path, HeldChange);
  return plainText(
    verb === "confirm" ? `Confirmed. ${summary}` : `Discarded. Correct the mistake in ${source}.`,
    2000,
  );
}

export function describeChange(change: HeldChangeView): string {
  const { id, source, summary, examples, discard_refusal } = change;
  const remedy = discard_refusal ?? `correct it, or agent-offers changes discard ${id}`;
  const rows = examples.filter(({ from }) => from !== undefined);
  return [
    plainText(`A change from ${source} is held. ${summary}`, 2000),
    ...(rows.length > 0 ? ["", ...tabulate(COLUMNS, rows)] : []),
    "",
    `If you meant it:  agent-offers changes confirm ${id}`,
    `If you did not:   ${plainText(remedy, 2000)}`,
  ].join("\n");
}
