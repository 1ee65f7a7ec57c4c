#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { readSecretsFile } from "../runtime/node/secrets-file.js";

/** In the order that `--help` lists them. */
const COMMANDS: Record<string, () => Promise<{ command(): Command }>> = {
  init: () => import("./init.js"),
  serve: () => import("./serve.js"),
  demo: () => import("./demo.js"),
  check: () => import("./check.js"),
  simulate: () => import("./simulate.js"),
  import: () => import("./import.js"),
  orders: () => import("./orders.js"),
  impact: () => import("./impact.js"),
  withdraw: () => import("./withdraw.js"),
  changes: () => import("./changes.js"),
  backup: () => import("./backup.js"),
  restore: () => import("./restore.js"),
  move: () => import("./move.js"),
  rotate: () => import("./rotate.js"),
  validate: () => import("./validate.js"),
  "chat-entry": () => import("./chat-entry.js"),
  keygen: () => import("./keygen.js"),
  buy: () => import("./buy.js"),
  desk: () => import("./desk.js"),
  mcp: () => import("./mcp.js"),
  agent: () => import("./agent.js"),
};

const { version } = createRequire(import.meta.url)("../../package.json");
const program = new Command("agent-offers")
  .description("A gateway for the Agent Offer Protocol.")
  .version(version)
  .hook("preAction", async (_, command) => {
    const { config } = command.optsWithGlobals();
    if (config) Object.assign(process.env, await readSecretsFile(config));
  });

try {
  // Load only the named command, so that it starts quickly. Help and a mistyped name need them all.
  const named = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
  for (const [, load] of named.length > 0 ? named : Object.entries(COMMANDS)) {
    program.addCommand((await load()).command());
  }
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
