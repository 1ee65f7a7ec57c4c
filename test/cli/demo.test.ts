import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI, ROOT, runNode, startNode } from "../support/process.js";

test("the demo negotiates through to a paid order, keeps serving, and cleans up", async () => {
  const demo = await startNode(
    [CLI, "demo", "--port", "0"],
    /running at (\S+)\. [\s\S]*?(\S+agent-offers\.yaml)[\s\S]*Ctrl-C/,
  );
  const [, url = "", configFile = ""] = demo.match;
  const [, lastOffer] = /offer +(\S+) USD[^\n]*\n +Accepts/.exec(demo.output()) ?? [];
  expect(Number(lastOffer)).toBeLessThan(649);
  expect(demo.output()).toContain(`paid         ${lastOffer} USD`);
  expect(demo.output()).toContain("redeemed");

  expect(await (await fetch(`${url}/products/V15`)).text()).toContain("649.00 USD");
  const cart = await (await fetch(`${url}/cart?code="><b>`)).text();
  expect([cart.includes("The code is not valid"), cart.includes("<b>")]).toEqual([true, false]);
  expect((await runNode([`${ROOT}examples/mcp/agent.mjs`, url])).stdout).toMatch(/Code: \w{5}-/);

  expect(await demo.stop("SIGINT")).toBe(0);
  expect(existsSync(configFile)).toBe(false);
});
