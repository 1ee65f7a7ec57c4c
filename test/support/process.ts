import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = `${ROOT}dist/cli/main.js`;

interface Options {
  cwd?: string;
  env?: Record<string, string>;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Runs a Node program to its end. */
export function runNode(args: string[], { cwd, env }: Options = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    execFile(
      process.execPath,
      args,
      { cwd, env: { ...process.env, ...env } },
      (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? 1) : 0, stdout, stderr }),
    );
  });
}

/** Starts a Node program that keeps running, and waits until it has printed `ready`. */
export async function startNode(args: string[], ready: RegExp, { cwd, env }: Options = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env } });
  const exited = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
    });
  }

  async function printed(pattern: RegExp) {
    while (!pattern.test(output)) {
      if (child.exitCode !== null || child.signalCode)
        throw new Error(`it ended before printing ${pattern}:\n${output}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return pattern.exec(output) as RegExpExecArray;
  }

  async function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    return (await exited)[0] as number | null;
  }

  onTestFinished(async () => void (await stop("SIGKILL")));
  return { match: await printed(ready), printed, stop, output: () => output };
}
