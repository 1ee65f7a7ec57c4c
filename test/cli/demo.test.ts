import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { listen } from "../../src/runtime/node/server.js";
import { startDemo } from "../../src/tools/demo/start.js";
import { visitor } from "../server/merchant/support.js";
import { scratch } from "../support/gateway.js";
import { mcpHost } from "../support/mcp-host.js";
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
  expect((await runNode([`${ROOT}examples/mcp/agent.mjs`, url])).stdout).toMatch(/Code: \w{5}-/);

  expect(await demo.stop("SIGINT")).toBe(0);
  expect(existsSync(configFile)).toBe(false);
});

test("the demo's link opens the console on its own negotiations, and so does its token", async () => {
  const demo = await startNode(
    [CLI, "demo", "--port", "0"],
    /paid +(\S+) USD[\s\S]* (\S+link=\S+)[\s\S]*the token (\S+)[\s\S]*running at (\S+)\. /,
    { env: { AGENT_OFFERS_MERCHANT_TOKEN: "" } },
  );
  const [, paid, link = "", token, url = ""] = demo.match;
  const merchant = visitor({ url, fetch });
  expect((await merchant.get(link)).status).toBe(303);
  const { text } = await merchant.get("");
  for (const part of ["1 bid is waiting", `$${paid}`, "Reputation 0.60", "Gooseneck kettle"])
    expect(text).toContain(part);
  expect((await visitor({ url, fetch }).signIn(token)).status).toBe(303);
  await demo.stop();
});

test("the demo's MCP address is the same in each run, and moves only if its port is taken", async () => {
  const other = await listen(() => new Response(), { host: "127.0.0.1", port: 0 });
  async function agentAddress() {
    const demo = await startDemo(Number(new URL(other.url).port) - 2);
    await demo.close();
    return demo.hostedAgent;
  }
  expect(await agentAddress()).not.toBe(other.url);
  await other.close();
  expect(await agentAddress()).toBe(other.url);
});

test("what the demo says to try works as it is printed", { timeout: 120_000 }, async () => {
  const token = "a-token-of-the-user-s-own";
  const home = scratch();
  const options = { cwd: ROOT, env: { HOME: home, AGENT_OFFERS_MERCHANT_TOKEN: token } };
  const demo = await startNode([CLI, "demo", "--port", "0"], /Ctrl-C/, options);
  const lines = demo.output().split(/\n */);
  const line = (part: string) => lines.find((each) => each.includes(part)) ?? "";
  const args = (part: string) => line(part).split(" ").slice(1);
  expect(demo.output()).not.toContain(token);

  expect(await (await fetch(line("?sku="))).text()).toContain("Cordless vacuum");
  expect(await runNode(args(" --setup "), options)).toMatchObject({ code: 0 });
  expect(await runNode(args(" validate "), options)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/held +Never below its floor/),
  });
  const { call } = await mcpHost(lines.find((each) => each.endsWith("/mcp")) ?? "");
  const { recommended } = await call("negotiate", { query: "cordless vacuum", walk_away: 640 });
  expect(Number(recommended.total)).toBeLessThanOrEqual(640);
  expect(await (await fetch(line("/products/"))).text()).toContain("/button.js");
  expect(args("run.mjs")).toEqual(["examples/helmets/run.mjs"]);
  await demo.stop();
});
