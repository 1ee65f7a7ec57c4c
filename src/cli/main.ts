#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { SetupError } from "../lib/errors.js";
import { COMMANDS } from "./commands.js";

const { version } = createRequire(import.meta.url)("../../package.json");
const program = new Command("agent-offers")
  .description("A gateway for the Agent Offer Protocol.")
  .version(version);

try {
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
