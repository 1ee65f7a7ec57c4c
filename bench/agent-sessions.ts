// Opens 10,000 sessions on a hosted agent, and reads its memory. Each session stores a request for
// a mandate, and every twentieth an offer too.
// npx tsx bench/agent-sessions.ts [sessions]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { request as post } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { openStore } from "../test/support/hosted-agent.js";
import { CLI } from "../test/support/process.js";
import { megabytesOf } from "./measure.js";

const SESSIONS = Number(process.argv[2] ?? 10_000);
const AT_ONCE = 32;
const OFFER_EVERY = 20;
const MB = 1e6;

const data = mkdtempSync(join(tmpdir(), "agent-offers-"));
const store = await openStore({
  keep: true,
  settings: { identity: { rate_limit: "1000000/min" } },
});
const flags = ["--port", "0", "--data", data, "--store-rate", "1000000"];
const agent = spawn(process.execPath, [CLI, "agent", ...flags, store.url], {
  stdio: ["ignore", "pipe", "inherit"],
});

let listening = "";

function memory(field: "VmRSS" | "VmHWM"): string {
  return `${Math.round(megabytesOf(agent.pid, field))} MB`;
}

async function send(method: string, params: object, session?: string) {
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...(session && { "mcp-session-id": session }),
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const sent = post(`${listening}/mcp`, { method: "POST", headers }).end(body);
  const [response] = await once(sent, "response");
  return { session: String(response.headers["mcp-session-id"]), text: await readText(response) };
}

async function call(session: string, name: string, input: object) {
  const { text } = await send("tools/call", { name, arguments: input }, session);
  if (!/"status":"(open|needs_approval)"/.test(text)) throw new Error(text);
}

try {
  listening = /http\S+/.exec(String((await once(agent.stdout, "data"))[0]))?.[0] ?? "";
  console.log(`At the start: ${memory("VmRSS")}`);
  const clientInfo = { name: "bench", version: "1" };
  const opening = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
  const items = [{ sku: "HELMET", quantity: 1 }];
  const request = { store: store.url, items };
  const mandate = { items, target: 20, walk_away: 25, currency: "USD" };
  const sessions: string[] = [];
  let next = 0;
  const workers = Array.from({ length: AT_ONCE }, async () => {
    for (let index = next++; index < SESSIONS; index = next++) {
      const { session } = await send("initialize", opening);
      sessions[index] = session;
      await call(session, "request_mandate_change", { mandate });
      if (index % OFFER_EVERY === 0) await call(session, "request_offer", request);
    }
  });
  await Promise.all(workers);
  await call(sessions[0] ?? "", "compare_offers", {});
  console.log(`With ${SESSIONS} sessions: ${memory("VmRSS")}, and ${memory("VmHWM")} at the peak`);
  console.log(`On disk: ${Math.round(statSync(join(data, "agent.sqlite")).size / MB)} MB`);
} finally {
  agent.kill();
  await once(agent, "close");
  await store.close();
  rmSync(data, { recursive: true });
}
