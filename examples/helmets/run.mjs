// Starts three stores, each the example shop with a gateway of its own, and runs a buyer's command against them.
//   node examples/helmets/run.mjs [buy | desk | mcp] [further options]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startShop } from "../../dist/tools/demo/start.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "helmets-"));
let buyer;

async function startStore(id, name, leadHours, maxDiscount) {
  const settings = (url) => ({
    store: { name, url, currency: "USD", market: "US-NY", lead_time: `${leadHours}h` },
    catalog: here(`${id}.csv`),
    // An offer that lasts days would promise a later delivery, so as to hold for a late order.
    policy: { max_discount: maxDiscount, min_margin: "20%", business_offer_ttl: "1h" },
    identity: { allow_private_hosts: true },
    checkout: [{ platform: "code", url: `${url}/cart?code={code}&{items}` }],
  });
  mkdirSync(join(folder, id));
  return (await startShop(join(folder, id), (url) => JSON.stringify(settings(url)), 0)).url;
}

process.on("exit", () => {
  buyer?.kill();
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
buyer = spawn(process.execPath, [here("../../dist/cli/main.js"), ...args], { stdio: "inherit" });
const [code] = await once(buyer, "exit");
// `buy` ends by printing a link to the checkout, which a person needs the shop to follow.
if (command !== "buy" || code !== 0 || !process.stdout.isTTY) process.exit(code ?? 1);
console.log("\nThe shops are still open, so that you can pay. Press Ctrl-C to close them.");
