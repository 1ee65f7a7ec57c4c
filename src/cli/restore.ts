import { Command } from "commander";
import { openBackup } from "../runtime/node/backups/backup-file.js";
import { restore } from "../runtime/node/backups/restore.js";
import { recordedPlaceOf, updateRecord } from "../runtime/node/store-record.js";
import { configOption, dataOption } from "./shared/options.js";
import {
  explained,
  type PlaceOptions,
  placeOf,
  placeOptions,
  workerOption,
} from "./shared/places.js";

interface Options extends PlaceOptions {
  readonly replace?: boolean;
}

/**
 * The store is built in a temporary file, which needs as much room as a SQLite store, and is put in
 * place in one step. Every hold ends, though its order can still be confirmed. Webhooks that were
 * waiting are sent again. It also takes a SQLite file that release 0.1's `backup` made, which has
 * no checksum.
 */
export function command(): Command {
  return new Command("restore")
    .description("put a backup in place. The store starts paused, with its unpaid offers withdrawn")
    .argument("<file>", "a file that `backup` made")
    .option("--replace", "replace a store that is there, and keep that under another name")
    .addOption(configOption())
    .addOption(dataOption())
    .addOption(workerOption())
    .action((file: string, _, command: Command) =>
      explained("The restore did not finish", run(file, command)),
    );
}

async function run(file: string, command: Command): Promise<void> {
  const options = await placeOptions<Options>(command);
  const backup = await openBackup(file);
  const place = await placeOf(options);
  const { id, kept, keepsRotations } = await restore(backup, place, {
    mayReplace: options.replace ?? false,
    lastPlaceOf: (id) =>
      options.url === undefined ? recordedPlaceOf(options.config, id) : undefined,
  });
  const made = backup.madeAt ? `, made at ${backup.madeAt},` : "";
  console.log(`Restored ${file}${made} to ${place.name}.`);
  if (kept) console.log(`The store that was there is kept in ${kept}.`);
  console.log(
    "It starts paused, with every unpaid offer withdrawn. Check its policy, catalog and blocked agents in the console, and resume it there.",
  );
  if (!keepsRotations) {
    console.error(
      "Warning: the store as it last ran could not be read, so any rotation since the backup is undone. " +
        "If a key or a token has leaked, start the gateway with fresh tokens, and run `agent-offers rotate proof-key --overlap 0s`.",
    );
  }
  // A restore to any other place may be only a drill.
  updateRecord(options.config, { id, database: place.name }, (old) => old.database === place.name);
}
