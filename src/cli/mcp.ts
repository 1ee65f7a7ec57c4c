import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Command } from "commander";
import { createBuyerMcpServer } from "../buyer/mcp/server.js";
import { atDesk } from "../buyer/mcp/tools.js";
import { errorText } from "../lib/errors.js";
import { jsonLog } from "../runtime/node/log.js";
import { setUpHost } from "./buyer/mcp-setup.js";
import { type CodeDisplay, type DeskOptions, openDesk } from "./buyer/open-desk.js";
import { withBuyerOptions } from "./buyer/open-purchase.js";
import { portOption } from "./shared/options.js";

interface Options extends DeskOptions {
  readonly setup?: boolean;
}

export function command(): Command {
  return withBuyerOptions(new Command("mcp"))
    .description("give an MCP host tools that sign and haggle, over stdio")
    .addOption(portOption().default(0))
    .option("--setup", "make the key and its directory, check them, print the host's configuration")
    .action((stores: string[], options: Options) =>
      options.setup ? setUpHost(stores, options) : serve(stores, options),
    );
}

/** Standard output belongs to the protocol, so all else goes to standard error. */
async function serve(stores: string[], options: Options): Promise<void> {
  const display = codeFile(resolve(options.data, `approval-${process.pid}.txt`));
  const { purchase, origin } = await openDesk(stores, options, display);
  console.error(`The desk is at ${origin}`);
  const shopper = atDesk(purchase, origin);
  serveStdio(() => createBuyerMcpServer({ identify: () => ({ shopper }), log: jsonLog }));
  const stop = (): void => {
    display.show(undefined);
    process.exit();
  };
  process.stdin.once("close", stop).once("end", stop);
  process.once("SIGINT", stop).once("SIGTERM", stop);
}

/** An MCP host hides this process's output from the person, so the code goes to a file as well. */
function codeFile(path: string): CodeDisplay {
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
