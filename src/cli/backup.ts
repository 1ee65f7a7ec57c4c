import { spawnSync } from "node:child_process";
import { basename, dirname } from "node:path";
import { Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { requireNewFile, writeBackup } from "../runtime/node/backups/backup-file.js";
import { otherRecordedStore, requireLatestCopy } from "../runtime/node/store-record.js";
import { configOption, dataOption } from "./shared/options.js";
import { explained, placeOf, placeOptions, workerOption } from "./shared/places.js";

export function command(): Command {
  return new Command("backup")
    .description("copy the store to a new file, safely while the gateway is serving")
    .argument("<file>", "the file to make, such as monday.backup")
    .addOption(configOption())
    .addOption(dataOption())
    .addOption(workerOption())
    .action((file: string, _, command: Command) =>
      explained("No backup was made", backup(file, command)),
    );
}

async function backup(file: string, command: Command): Promise<void> {
  requireNewFile(file);
  const options = await placeOptions(command);
  const place = await placeOf(options);
  const { id, move, restoredAt } = await place.summary();
  if (!id) {
    throw new SetupError(
      `There is no store in ${place.name}. Name its folder with --data, its database with DATABASE_URL, or its Worker with --url.`,
    );
  }
  if (move?.stage === "left")
    throw new SetupError(`The store in ${place.name} has moved to ${move.to}.`);
  const isOnNode = options.url === undefined;
  if (isOnNode) requireLatestCopy(options.config, { id, restoredAt, database: place.name });

  await place.read((snapshot) => writeBackup(file, snapshot));
  console.log(`Backed up ${place.name} to ${file}. It holds the store's keys, costs and floors.`);
  console.log("`agent-offers restore` puts it back.");
  // Only a warning, because one folder may hold several stores' configurations.
  const own = isOnNode && otherRecordedStore(options.config, id);
  if (own) {
    console.error(
      `Warning: this is not the store that ${options.config} runs on. That one is in ${own}.`,
    );
  }
  if (wouldBeCommitted(file))
    console.error(`Warning: Git does not ignore ${file}. Add it to .gitignore, or move it away.`);
}

/** Git gives another status outside a repository, and none if it is not installed. */
function wouldBeCommitted(file: string): boolean {
  const args = ["check-ignore", "--quiet", "--", basename(file)];
  return spawnSync("git", args, { cwd: dirname(file), stdio: "ignore" }).status === 1;
}
