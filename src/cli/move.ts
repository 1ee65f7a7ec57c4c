import { Argument, Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { moveStore } from "../runtime/node/backups/move.js";
import { requireLatestCopy, updateRecord } from "../runtime/node/store-record.js";
import { urlOption } from "./shared/merchant-client.js";
import { configOption, dataOption } from "./shared/options.js";
import { explained, PLACES, type PlaceOptions } from "./shared/places.js";

type Kind = keyof typeof PLACES;

const NEXT_STEP: Record<Kind, string> = {
  sqlite: "Start the gateway on that folder, without DATABASE_URL.",
  postgres: "Start the gateway with that DATABASE_URL.",
  workers: "The Worker is serving it.",
};

/**
 * A destination that has made offers of its own is refused. If the move fails, the source is
 * unsealed. If it is killed and the destination is then gone for good, back the source up and
 * restore that.
 */
export function command(): Command {
  const kinds = Object.keys(PLACES);
  return new Command("move")
    .description("move the store to another kind of database, with its keys, offers and codes")
    .addArgument(
      new Argument(
        "<from>",
        "where the store is: in --data, at DATABASE_URL, or in the Worker at --url",
      ).choices(kinds),
    )
    .addArgument(new Argument("<to>", "where it is to be").choices(kinds))
    .addOption(configOption())
    .addOption(dataOption())
    .addOption(urlOption())
    .action((from: Kind, to: Kind, options: PlaceOptions) =>
      explained("The move did not finish", move(from, to, options)),
    );
}

async function move(from: Kind, to: Kind, options: PlaceOptions): Promise<void> {
  if (from === to) throw new SetupError("Name two different kinds of database.");
  const [source, destination] = [await PLACES[from](options), await PLACES[to](options)];
  // A move withdraws nothing, so it must not carry a copy that the gateway has left behind.
  const { id: found, restoredAt } = await source.summary();
  if (found && from !== "workers")
    requireLatestCopy(options.config, { id: found, restoredAt, database: source.name });
  const id = await moveStore(source, destination);
  console.log(`Moved the store from ${source.name} to ${destination.name}. ${NEXT_STEP[to]}`);
  console.log("The copy that is left behind no longer serves. It still holds the store's keys.");
  if (to === "workers") return;
  const database = destination.name;
  updateRecord(
    options.config,
    { id, database, restoredAt },
    (old) => old.id === id || old.database === database,
  );
}
