import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { DIRECTORY_PATH } from "../../src/protocol/agent-url.js";
import { buyerFiles, CLI, CODE, helmetStores, MANDATE, serve, start } from "../support/buyer.js";
import { scratch, testStore } from "../support/gateway.js";
import { APPROVE, mcpHost as host, REVISIONS } from "../support/mcp-host.js";

it.each(REVISIONS)("a %s host buys the helmets, once the person approves", async (revision) => {
  const { bravo, urls, counts } = await helmetStores();
  const { args, data } = buyerFiles();
  const server = { command: process.execPath, args: [CLI, "mcp", ...args, ...urls] };
  const { client, names, call } = await host(server, revision);
  const before = await names();
  expect(before).toContain("accept_offer");

  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === "counter_offer").inputSchema.required).toEqual([
    "store",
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
  expect((await call("accept_offer", offer)).error.code).toBe("not_approved");
  const accepted = call("accept_offer", { ...offer, wait: 45 });
  expect(counts("accept")).toEqual([0, 0, 0]);

  const { request, codeHint } = await (await fetch(`${desk}/state`)).json();
  const file = /in the file (.+\.txt)/.exec(codeHint)?.[1] ?? "";
  const notice = readFileSync(file, "utf8");
  expect(notice).toContain(`accept ${recommended.total} USD at ${bravo.url}`);
  expect(statSync(file).mode & 0o077).toBe(0);
  const body = JSON.stringify({ id: request.id, code: CODE.exec(notice)?.[1] });
  await fetch(`${desk}/approve`, { method: "POST", headers: { origin: desk }, body });

  expect((await accepted).total).toBe(recommended.total);
  expect(await names()).toEqual(before);
  expect((await call("get_order_status")).orders).toMatchObject([{ status: "accepted" }]);
  expect(counts("accept")).toEqual([0, 1, 0]);
  expect(readdirSync(data).filter((name) => name.startsWith("approval"))).toEqual([]);
});

it.each(REVISIONS)("a %s host asks the person itself, and shows no code", async (revision) => {
  const { bravo, urls, counts } = await helmetStores();
  const { args, data } = buyerFiles();
  const server = { command: process.execPath, args: [CLI, "mcp", ...args, ...urls] };
  const replies = [{ action: "cancel" }, { action: "decline" }, APPROVE];
  const { call, dialogs, texts } = await host(server, revision, () => replies.shift());
  await call("negotiate");
  const ask = () => call("request_approval", { store: bravo.url });
  expect(await ask()).toMatchObject({ status: "needs_approval", desk: expect.any(String) });
  const file = readdirSync(data).find((name) => name.startsWith("approval"));
  const code = CODE.exec(readFileSync(join(data, file), "utf8"))[1];
  expect((await ask()).status).toBe("refused");
  const { status, store, offer_id } = await ask();
  expect([status, counts("accept")]).toEqual(["approved", [0, 0, 0]]);
  expect((await call("accept_offer", { store, offer_id })).untrusted.code).toBeDefined();
  expect([...dialogs, ...texts].join()).not.toContain(code);
});

it("--setup prints a configuration that haggles with a local store, with no hosting", async () => {
  const store = await testStore({
    listen: true,
    settings: { identity: { allow_private_hosts: true } },
  });
  const data = scratch();
  const { stdout } = await start(["mcp", "--setup", "--data", data]).done;
  expect(stdout).toContain(`a code from a file in ${data}.\n\nNo store is named`);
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
