import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, it, onTestFinished } from "vitest";
import { DIRECTORY_PATH } from "../../src/protocol/agent-url.js";
import { buyerFiles, CLI, CODE, helmetStores, MANDATE, serve, start } from "../support/buyer.js";
import { type Json, scratch, testStore } from "../support/gateway.js";

const info = { name: "test", version: "1" };

async function host(server: { command: string; args: string[] }, revision = "2025") {
  const [client, transport]: Json[] =
    revision === "2025"
      ? [new OlderClient(info), new OlderTransport({ ...server, stderr: "ignore" })]
      : [
          new Client(info, { versionNegotiation: { mode: "auto" } }),
          new StdioClientTransport({ ...server, stderr: "ignore" }),
        ];
  await client.connect(transport);
  onTestFinished(() => client.close());
  return {
    client,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: async (name: string, input = {}) =>
      (await client.callTool({ name, arguments: input })).structuredContent,
  };
}

it.each(["2025", "2026"])(
  "a %s host buys the helmets, once the person approves",
  async (revision) => {
    const { bravo, urls, counts } = await helmetStores();
    const { args, data } = buyerFiles();
    const server = { command: process.execPath, args: [CLI, "mcp", ...args, ...urls] };
    const { client, names, call } = await host(server, revision);
    let notified = 0;
    if (revision === "2025") {
      client.setNotificationHandler(ToolListChangedNotificationSchema, () => void notified++);
    }
    const before = await names();
    expect(before).not.toContain("accept_offer");

    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === "counter_offer").inputSchema.required).toEqual([
      "store",
      "total",
    ]);
    const page = await call("list_products", {
      store: urls[0],
      query: "",
      cursor: null,
      limit: "1",
    });
    expect(page.untrusted.products).toHaveLength(1);

    const { recommended, stores } = await call("negotiate", { stores: JSON.stringify(urls) });
    expect(recommended.store).toBe(bravo.url);
    expect(stores[2].lost_because).toEqual([expect.stringContaining("delivers on Monday")]);
    const offer = { store: bravo.url, offer_id: stores[1].offer.untrusted.offer_id };
    const { status, desk } = await call("request_approval", { store: bravo.url });
    expect(status).toBe("needs_approval");
    await call("accept_offer", offer).catch(() => {});
    expect(await names()).toEqual(before);
    expect(counts("accept")).toEqual([0, 0, 0]);

    const { request, codeHint } = await (await fetch(`${desk}/state`)).json();
    const file = /in the file (.+\.txt)/.exec(codeHint)?.[1] ?? "";
    const notice = readFileSync(file, "utf8");
    expect(notice).toContain(`accept ${recommended.total} USD at ${bravo.url}`);
    expect(statSync(file).mode & 0o077).toBe(0);
    const body = JSON.stringify({ id: request.id, code: CODE.exec(notice)?.[1] });
    await fetch(`${desk}/approve`, { method: "POST", headers: { origin: desk }, body });
    expect(await names()).toEqual([...before, "accept_offer"]);
    if (revision === "2025") expect(notified).toBe(1);

    expect((await call("accept_offer", offer)).total).toBe(recommended.total);
    expect(await names()).toEqual([...before, "get_order_status"]);
    expect((await call("get_order_status")).orders).toMatchObject([{ status: "accepted" }]);
    expect(counts("accept")).toEqual([0, 1, 0]);
    expect(readdirSync(data).filter((name) => name.startsWith("approval"))).toEqual([]);
  },
);

it("--setup prints a configuration that haggles with a local store, with no hosting", async () => {
  const store = await testStore({
    listen: true,
    settings: { identity: { allow_private_hosts: true } },
  });
  const { stdout } = await start(["mcp", "--setup", "--data", scratch()]).done;
  const { call } = await host(
    JSON.parse(stdout.slice(stdout.indexOf("{"))).mcpServers["agent-offers"],
  );
  const { untrusted } = await call("list_products", { store: store.url, query: "vacuum" });
  const items = [{ sku: untrusted.products[0].sku, quantity: 1 }];
  const { offer } = await call("request_offer", { store: store.url, items });
  const next = await call("counter_offer", { store: store.url, total: "580.00" });
  expect(Number(next.offer.total)).toBeLessThan(Number(offer.total));
  expect((await call("reject_offer", { store: store.url })).status).toBe("rejected");
});

it("--setup keeps its key, and checks the directory once it is hosted", async () => {
  const data = scratch();
  let hosted = '{"keys":[]}';
  const agent = await serve(() => new Response(hosted));
  const setup = () => start(["mcp", "--setup", "--data", data, "--agent", agent]).done;
  expect(await setup()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("does not list this key"),
  });
  hosted = readFileSync(join(data, "key-directory", DIRECTORY_PATH), "utf8");
  expect(JSON.parse(hosted).keys[0]).not.toHaveProperty("d");
  expect(await setup()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("serves this key"),
  });
  expect(statSync(join(data, "agent-key.json")).mode & 0o077).toBe(0);
});

it("--setup passes on the desk's port, and prints nothing that could not start", async () => {
  const { data, file } = buyerFiles();
  const setup = (...args: string[]) => start(["mcp", "--setup", "--data", data, ...args]).done;
  expect((await setup("--port", "4100")).stdout).toMatch(/"--port",\s+"4100"/);
  expect(await setup("--mandate", file("bad.json", { ...MANDATE, currency: "$" }))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("currency must be an ISO 4217 code"),
  });
});
