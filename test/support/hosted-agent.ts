import { onTestFinished } from "vitest";
import { type StartOptions, startAgent } from "../../src/runtime/agent/node.js";
import { type Json, type StoreOptions, scratch, testStore } from "./gateway.js";
import { freePort } from "./process.js";

/** A real gateway that reads a key directory on loopback. */
export function openStore({ settings, ...options }: StoreOptions = {}) {
  const identity = { allow_private_hosts: true, ...settings?.identity };
  return testStore({ listen: true, ...options, settings: { ...settings, identity } });
}

/** Does what the button on an approval link's page does. */
export async function answer(link: string, verb = "approve") {
  const response = await fetch(`${link}/${verb}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ id: link.split("/").at(-1) }),
  });
  if (!response.ok) throw new Error(await response.text());
}

/** The hosted agent on Node, with a clock that the test can move. It keeps its port and its data. */
export async function testAgent(stores: { url: string }[], options: Partial<StartOptions> = {}) {
  let offset = 0;
  const logs: Json[] = [];
  const settings = {
    port: await freePort(),
    data: scratch(),
    stores: stores.map(({ url }) => ({ store: url, about: "" })),
    now: () => Date.now() + offset,
    log: (...line: unknown[]) => void logs.push(line),
    ...options,
  };
  let running = await startAgent(settings);
  onTestFinished(() => running.close());
  const mcp = `${running.listening}/mcp`;

  /** One JSON-RPC request, as if from this address. */
  async function send(message: object, address = "203.0.113.1", session?: string) {
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...(session !== undefined && { "mcp-session-id": session }),
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, ...message });
    return running.agent.fetch(new Request(mcp, { method: "POST", headers, body }), address);
  }

  return {
    url: running.url,
    mcp,
    logs,
    data: settings.data,
    send,
    agent: () => running.agent,
    advance(milliseconds: number) {
      offset += milliseconds;
    },
    /** A new visitor's tools. */
    visit(address?: string) {
      const visitor = running.agent.site.visitors.newHandle();
      async function call(name: string, input = {}): Promise<Json> {
        const params = { name, arguments: { visitor, ...input } };
        const text = await (await send({ method: "tools/call", params }, address)).text();
        return JSON.parse(/^data: (.*)/m.exec(text)[1]).result.structuredContent;
      }
      /** An approved offer for the vacuum, as accept_offer takes it. */
      async function approved(store: string) {
        await call("request_offer", { store, items: [{ sku: "V15", quantity: 1 }] });
        const { approval_url, offer_id } = await call("request_approval", { store });
        await answer(approval_url);
        return { store, offer_id };
      }
      return { visitor, call, approved };
    },
    async restart() {
      await running.close();
      running = await startAgent(settings);
    },
  };
}
