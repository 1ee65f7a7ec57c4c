import { expect, test } from "vitest";
import { COMMANDS } from "../support/commands.js";
import { CLI, runNode } from "../support/process.js";

test("the program offers the command of every file in src/cli, and no other", async () => {
  const { stdout } = await runNode([CLI, "--help"]);
  const listed = stdout.match(/(?<=^ {2})[a-z][\w-]*/gm) ?? [];
  expect(listed.sort()).toEqual([...Object.keys(COMMANDS), "help"].sort());
});
