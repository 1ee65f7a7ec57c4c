import { existsSync } from "node:fs";
import { Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { backUp, databaseFile, databaseUrl } from "../runtime/node/database.js";
import { otherRecordedStore, storeIdInFile } from "../runtime/node/store-record.js";
import { configOption, dataOption } from "./shared/options.js";

export function command(): Command {
  return new Command("backup")
    .description("copy the database to a new file, safely while the gateway is serving")
    .argument("<file>", "the file to make")
    .addOption(configOption())
    .addOption(dataOption())
    .action(backup);
}

interface Options {
  readonly config: string;
  readonly data: string;
}

async function backup(target: string, { config, data }: Options): Promise<void> {
  if (databaseUrl(process.env)) {
    throw new SetupError(
      "DATABASE_URL is set, so the data is in PostgreSQL. Back it up with " +
        '`pg_dump --schema agent_offers --format custom --file FILE "$DATABASE_URL"`.',
    );
  }
  const source = databaseFile(data);
  if (!existsSync(source)) {
    throw new SetupError(`There is no database at ${source}. Name its folder with --data.`);
  }
  backUp(source, target);
  console.log(`Backed up to ${target}. It holds the store's keys, costs and floors.`);
  console.log(`To restore it, copy it to ${databaseFile("NEW")} and serve with --data NEW.`);
  // Only a warning, because one folder may hold several stores' configurations.
  const own = otherRecordedStore(config, storeIdInFile(target));
  if (own)
    console.error(`Warning: this is not the store that ${config} runs on. That one is in ${own}.`);
}
