// Haggles with a store's MCP tools through the official client. Run it against the demo, or either
// example shop: node agent.mjs http://127.0.0.1:8787
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { signingFetch } from "agent-offers/client";
import { localAgent } from "../local-agent.mjs";

const endpoint = new URL("/agent-offers/mcp", process.argv[2] ?? "http://127.0.0.1:8787");
const client = new Client({ name: "example-agent", version: "1.0.0" });

// Identity is the signature on each HTTP request. Without this `fetch`, the answer is list prices.
const fetch = await signingFetch(await localAgent());
await client.connect(new StreamableHTTPClientTransport(endpoint, { fetch }));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const { products } = await call("list_products", { query: "vacuum" });
const first = await call("request_offer", { items: [{ sku: products[0].sku, quantity: 1 }] });
const second = await call("counter_offer", { offer_id: first.offer_id, total: "560.00" });
const { handoff, total, disclosure } = await call("accept_offer", { offer_id: second.offer_id });

console.log(`Listed at ${first.list_total}, offered at ${first.total}, accepted at ${total}`);
console.log(`Code: ${handoff.code}`);
console.log([disclosure.statement, ...disclosure.labels.map(({ text }) => text)].join("\n"));
await client.close();
