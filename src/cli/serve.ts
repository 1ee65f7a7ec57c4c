import { Command } from "commander";
import { publicUrl } from "../config/store.js";
import { PATHS } from "../protocol/constants.js";
import { readConfigFile } from "../runtime/node/input-file.js";
import { jsonLog } from "../runtime/node/log.js";
import { openGateway } from "../runtime/node/open.js";
import { listen, tuneHeap, waitingRoom } from "../runtime/node/server.js";
import { merchantToken, TOKEN_VARIABLE } from "../server/merchant/tokens.js";
import { configOption, DEFAULT_PORT, dataOption, portOption } from "./shared/options.js";
import { stopSignal } from "./shared/terminal.js";

interface Options {
  readonly config: string;
  readonly data: string;
  readonly host: string;
  readonly port: number;
  readonly requestLog: boolean;
}

/**
 * It takes its port before it opens the database, so a second one that finds the port taken changes
 * nothing. SIGTERM or SIGINT lets requests and jobs finish, and it then exits with 0. A second
 * signal ends it at once.
 */
export function command(): Command {
  return new Command("serve")
    .description("run the gateway")
    .addOption(configOption())
    .addOption(dataOption())
    .addOption(portOption().default(DEFAULT_PORT))
    .option(
      "--host <address>",
      "the address to listen on. Put a proxy with TLS in front",
      "127.0.0.1",
    )
    .option("--no-request-log", "do not log a line for each request")
    .action(serve);
}

async function serve(options: Options): Promise<void> {
  tuneHeap();
  // Read here too, so that a fault in it is reported before a busy port is.
  await readConfigFile(options.config);
  // The port comes before the store, so that a second `serve` fails without changing anything.
  const room = waitingRoom();
  const server = await listen(room.answer, options);
  const { gateway, close } = await openGateway({ ...options, isStandalone: true }).catch(
    async (error: unknown) => {
      room.close();
      await server.close();
      throw error;
    },
  );
  if (options.requestLog) gateway.metrics.onRecord = (record) => jsonLog("info", "request", record);
  try {
    room.open(gateway.answer);
    const stopped = stopSignal();
    const { config, secrets } = gateway.current();
    const { store } = config;
    console.log(`${store.name} is listening on ${server.url}`);
    console.log(`Agents sign for, and start at, ${publicUrl(store)}${PATHS.discovery}`);
    console.log(
      merchantToken(secrets)
        ? `The console is at ${publicUrl(store)}${PATHS.console}`
        : `The console is off until ${TOKEN_VARIABLE} is set.`,
    );
    await stopped;
    await server.close();
  } finally {
    await close();
  }
}
