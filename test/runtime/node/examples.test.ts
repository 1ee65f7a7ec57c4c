import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/gateway.js";
import { freePort, ROOT, runNode, startNode } from "../../support/process.js";

const example = (path: string) => join(ROOT, "examples", path);

test("the Express shop refuses an edited cart, survives a failed payment and is paid the offer's total", async () => {
  const [cwd, port] = [scratch(), await freePort()];
  const config = readFileSync(example("express/agent-offers.yaml"), "utf8");
  writeFileSync(join(cwd, "agent-offers.yaml"), config.replace(":3000", `:${port}`));
  copyFileSync(example("express/products.csv"), join(cwd, "products.csv"));
  const shop = await startNode([example("express/shop.mjs")], /Listening/, {
    cwd,
    env: { PORT: String(port) },
  });

  const { stdout, stderr } = await runNode([
    example("express/buy.mjs"),
    `http://127.0.0.1:${port}`,
  ]);
  const [, total] = /Accepted (\S+) for goods listed at 698.98/.exec(stdout) ?? [];
  expect(stdout.trim().split("\n").slice(1), stderr).toEqual([
    'The vacuum taken out of the cart: 422 {"error":"cart_mismatch"}',
    'A declined card: 402 {"error":"payment_failed"}',
    `A good card: 200 {"paid":"${total}"}`,
    'The code on a second order: 409 {"error":"code_used"}',
  ]);
  expect(await shop.stop()).toBe(0);
});

test("the Hono shop makes offers from its own catalog, to the MCP example", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  await startNode([example("hono/shop.mjs")], /Listening/, {
    cwd: scratch(),
    env: { PORT: String(port) },
  });
  expect(await (await fetch(url)).text()).toBe("Welcome to the shop.");
  const { stdout, stderr } = await runNode([example("mcp/agent.mjs"), url]);
  expect(Number(/Listed at 649.00, .* accepted at (\S+)/.exec(stdout)?.[1]), stderr).toBeLessThan(
    649,
  );
});
