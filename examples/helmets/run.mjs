// Starts three stores, each a gateway of its own, and runs a buyer's command against them.
//   node examples/helmets/run.mjs [buy | desk | mcp] [further options]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "helmets-"));
const children = [];

function agentOffers(args, stdio) {
  const child = spawn(process.execPath, [here("../../dist/cli/main.js"), ...args], { stdio });
  children.push(child);
  return child;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return String(port);
}

async function startStore(id, name, leadHours, maxDiscount) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, `${id}.json`);
  const settings = {
    store: { name, url, currency: "USD", market: "US-NY", lead_time: `${leadHours}h` },
    catalog: here(`${id}.csv`),
    policy: { max_discount: maxDiscount, min_margin: "20%" },
    identity: { allow_private_hosts: true },
  };
  writeFileSync(config, JSON.stringify(settings));
  const args = ["serve", "--config", config, "--port", port, "--data", join(folder, id)];
  const gateway = agentOffers(args, ["ignore", "ignore", "pipe"]);
  const log = [];
  gateway.stderr.on("data", (chunk) => log.push(chunk));
  while (!(await fetch(`${url}/agent-offers/health`).catch(() => {}))?.ok) {
    if (gateway.exitCode !== null) throw new Error(`${name} did not start:\n${log.join("")}`);
    await setTimeout(100);
  }
  return url;
}

process.on("exit", () => {
  for (const child of children) child.kill();
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

const untilFriday = (12 - new Date().getUTCDay()) % 7 || 7;
const friday = new Date(Date.now() + untilFriday * 86_400_000).toISOString().slice(0, 10);
const untilNoon = Math.round((Date.parse(`${friday}T12:00Z`) - Date.now()) / 3_600_000);
const mandate = join(folder, "mandate.yaml");
writeFileSync(mandate, `${readFileSync(here("mandate.yaml"), "utf8")}deliver_by: ${friday}\n`);

const stores = await Promise.all([
  startStore("alpha", "Alpha Industrial", untilNoon, "6%"),
  startStore("bravo", "Bravo Safety Supply", untilNoon, "8%"),
  startStore("charlie", "Charlie Works", untilNoon + 72, "6%"),
]);

const [command = "buy", ...options] = process.argv.slice(2);
const args = [command, "--mandate", mandate, "--data", folder, ...options, ...stores];
const [code] = await once(agentOffers(args, "inherit"), "exit");
process.exit(code ?? 1);
