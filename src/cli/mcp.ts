import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Command } from "commander";
import { createBuyerMcpServer } from "../buyer/tools/mcp-server.js";
import { errorText } from "../lib/errors.js";
import { type CodeChannel, openDesk } from "./buyer/open-desk.js";
import { type BuyerOptions, openPurchase, withBuyerOptions } from "./buyer/open-purchase.js";
import { setup } from "./buyer/setup.js";
import { portOption } from "./shared/options.js";

interface Options extends BuyerOptions {
  readonly port: number;
  readonly setup?: boolean;
}

export function command(): Command {
  return withBuyerOptions(new Command("mcp"))
    .description("give an MCP host tools that sign and haggle, over stdio")
    .addOption(portOption().default(0))
    .option("--setup", "make the key and its directory, check them, print the host's configuration")
    .action((stores: string[], options: Options) =>
      options.setup ? setup(stores, options) : serve(stores, options),
    );
}

/** Standard output belongs to the protocol, so all else goes to standard error. */
async function serve(stores: string[], options: Options): Promise<void> {
  const { purchase, close } = await openPurchase(stores, options);
  const channel = codeFile(resolve(options.data, `approval-${process.pid}.txt`));
  const desk = await openDesk(purchase, options.port, channel).catch((error) => {
    close();
    throw error;
  });
  console.error(`The desk is at ${desk.origin}`);
  serveStdio(() => createBuyerMcpServer(purchase, desk.origin));
  const stop = (): void => {
    channel.show(undefined);
    process.exit();
  };
  process.stdin.once("close", stop).once("end", stop);
  process.once("SIGINT", stop).once("SIGTERM", stop);
}

/** A host shows nobody this process's terminal, so the code goes to a file as well. */
function codeFile(path: string): CodeChannel {
  return {
    hint: `in the file ${path}, and in your MCP host's log`,
    show(notice) {
      if (notice) console.error(notice);
      try {
        if (!notice) return rmSync(path, { force: true });
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(path, `${notice}\n`, { mode: 0o600 });
      } catch (error) {
        console.error(`${path}: ${errorText(error)}`);
      }
    },
  };
}
