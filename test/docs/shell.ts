import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "../support/gateway.js";
import { needs } from "../support/needs.js";
import { CLI } from "../support/process.js";

function program(name: string) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return needs(name, folders.map((folder) => join(folder, name)).find(existsSync));
}

const [BASH, CURL] = [program("bash"), program("curl")];
/** All that is on an example's PATH, so that it cannot install or deploy anything. */
const TOOLS = ["cat", "cp", "grep", "mkdir", "openssl", "sleep"].map((name) => ({
  name,
  path: program(name),
}));

export const HAS_SHELL = Boolean(BASH && CURL && TOOLS.every(({ path }) => path));

/** `serve` returns once it listens, and stops the one before. Whatever its URL, curl goes to $PORT. */
const PRELUDE = `
set -euo pipefail
stop() { if [ -n "\${server-}" ]; then kill "$server"; wait "$server"; server=; fi; }
trap stop EXIT
agent-offers() {
  if [ "$1" != serve ]; then "$NODE" "$CLI" "$@"; return; fi
  stop
  : > serve.log
  "$NODE" "$CLI" "$@" --port "$PORT" >> serve.log 2>&1 &
  server=$!
  until grep -q "is listening" serve.log; do
    kill -0 "$server" || { cat serve.log; return 1; }
    sleep 0.05
  done
}
npx() { "$@"; }
curl() { "$CURL" --disable --silent --show-error --fail-with-body --connect-to "::127.0.0.1:$PORT" "$@"; }
`;

/** Runs commands in a folder, which is also their home, until one fails. Any question gets a yes. */
export async function runShell(script: string, cwd: string, port: string, variables = {}) {
  const PATH = scratch();
  for (const { name, path } of TOOLS) symlinkSync(path, join(PATH, name));
  const NODE_OPTIONS = `--import ${new URL("loopback-only.mjs", import.meta.url)}`;
  const own = { PATH, HOME: cwd, PORT: port, NODE: process.execPath, NODE_OPTIONS, CLI, CURL };
  const shell = spawn(BASH, ["--norc", "-c", `${PRELUDE}exec 2>&1\n${script}`], {
    cwd,
    env: { ...variables, ...own },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  onTestFinished(() => {
    if (shell.exitCode === null && !shell.signalCode) process.kill(-shell.pid, "SIGKILL");
  });
  shell.stdin.on("error", () => {}).end("y\n");
  const [output, [code]] = await Promise.all([text(shell.stdout), once(shell, "close")]);
  return { code, output };
}
