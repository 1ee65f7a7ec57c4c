// The commands in the project of a shop on Workers, where no store lies on the merchant's computer.

import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { expect, it, onTestFinished } from "vitest";
import { TARBALL } from "../../src/cli/init/project.js";
import { shopifyDouble } from "../adapters/platforms/shopify/double.js";
import { scratch, TOKEN } from "../support/gateway.js";
import { CLI, runNode } from "../support/process.js";
import { testWorker } from "../support/worker.js";

/** An empty folder. `init` packs nothing where the package is there already. */
function project(env: Record<string, string> = {}) {
  const cwd = scratch();
  writeFileSync(join(cwd, TARBALL), "");
  return { cwd, run: (...args: string[]) => runNode([CLI, ...args], { cwd, env }) };
}

it("shows a shop's prices before the first deploy", async () => {
  const variants = Array.from({ length: 251 }, (_, n) => ({ sku: `P${n % 250}`, price: "100.00" }));
  const shop = shopifyDouble({ variants });
  const server = serve({ fetch: (request) => shop.fetch(request), hostname: "127.0.0.1", port: 0 });
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { run } = project(shop.clientSecrets);

  const init = await run("init", "--shopify", url, "--runtime", "workers");
  expect(init.stdout).toMatch(/check .*wrangler login\s+npm run deploy/s);

  shop.wire.calls.length = 0;
  expect((await run("check", "--offline")).stdout).toContain("No products were read from the shop");
  expect(shop.wire.calls).toEqual([]);

  const { products } = JSON.parse((await run("check", "--json")).stdout);
  expect(new Set(products.map(({ sku }) => sku)).size).toBe(251);
  expect(products[0]).toMatchObject({ sku: "P0", list_price: "100.00", limit: "90.00" });

  shop.wire.intercept = () => new Response(null, { status: 404 });
  expect((await run("simulate")).stderr).toContain("The products could not be read from Shopify");
});

it("backs up, restores and rotates the Worker, and never a store on this computer by mistake", async () => {
  const worker = await testWorker();
  const { cwd, run } = project({ AGENT_OFFERS_MERCHANT_TOKEN: TOKEN });
  writeFileSync(join(cwd, "products.csv"), "sku,title,price\nV15,Vacuum,649.00\n");
  await run("init", "--catalog", "products.csv", "--runtime", "workers", "--url", worker.url);

  const place = `the Worker at ${worker.url}`;
  expect((await run("backup", "a.backup")).stdout).toContain(`Backed up ${place}`);
  expect((await run("restore", "a.backup", "--replace")).stdout).toContain(`to ${place}`);
  expect(existsSync(join(cwd, "data"))).toBe(false);

  expect((await run("restore", "a.backup", "--data", "data")).code).toBe(0);
  expect((await run("backup", "b.backup")).stderr).toContain(`Add --url ${worker.url}`);
  expect(existsSync(join(cwd, "b.backup"))).toBe(false);

  expect((await run("rotate", "merchant-token")).stderr).toContain("wrangler secret bulk");
}, 120_000);

it("says how an agent for one shop gets its button", async () => {
  const flags = ["--url", "https://agent.example", "--shop", "https://shop.example"];
  const { stdout } = await project().run("init", "--agent", "--runtime", "workers", ...flags);
  expect(stdout).toContain("agent_url: https://agent.example");
});
