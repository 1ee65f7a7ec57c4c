// Opens 10,000 sessions on a hosted agent, stores an offer in each, and reads the agent's memory.
// npx tsx bench/agent-sessions.ts [sessions]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "../test/support/hosted-agent.js";
import { CLI } from "../test/support/process.js";

const SESSIONS = Number(process.argv[2] ?? 10_000);
const AT_ONCE = 32;
const MB = 1e6;
/** Each network has a share of reads and of room, so the sessions come from many. */
const NETWORKS = 200;
const AGENT = "https://hosted.example";

const data = mkdtempSync(join(tmpdir(), "agent-offers-"));
let listening = "";
const store = await openStore({
  keep: true,
  settings: { identity: { rate_limit: "1000000/min" } },
  fetchPublic: (url) => fetch(url.replace(AGENT, listening)),
});
const flags = ["--url", AGENT, "--port", "0", "--data", data, "--store-rate", "1000000"];
const agent = spawn(process.execPath, [CLI, "agent", ...flags, store.url], {
  stdio: ["ignore", "pipe", "inherit"],
});

function memory(field: "VmRSS" | "VmHWM"): string {
  const status = readFileSync(`/proc/${agent.pid}/status`, "utf8");
  const kibibytes = Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]);
  return `${Math.round((kibibytes * 1024) / MB)} MB`;
}

async function send(index: number, method: string, params: object, session?: string) {
  const response = await fetch(`${listening}/mcp`, {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "x-forwarded-for": `8.8.8.${index % NETWORKS}`,
      ...(session && { "mcp-session-id": session }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
  return { session: response.headers.get("mcp-session-id") ?? "", text: await response.text() };
}

async function expectOffer(index: number, session: string, name: string, input: object) {
  const { text } = await send(index, "tools/call", { name, arguments: input }, session);
  if (!text.includes('"status":"open"')) throw new Error(`session ${index}: ${text}`);
}

try {
  listening = /http\S+/.exec(String((await once(agent.stdout, "data"))[0]))?.[0] ?? "";
  console.log(`At the start: ${memory("VmRSS")}`);
  const clientInfo = { name: "bench", version: "1" };
  const opening = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
  const request = { store: store.url, items: [{ sku: "HELMET", quantity: 1 }] };
  const sessions: string[] = [];
  let next = 0;
  const workers = Array.from({ length: AT_ONCE }, async () => {
    for (let index = next++; index < SESSIONS; index = next++) {
      const { session } = await send(index, "initialize", opening);
      sessions[index] = session;
      await expectOffer(index, session, "request_offer", request);
    }
  });
  await Promise.all(workers);
  await expectOffer(0, sessions[0] ?? "", "compare_offers", {});
  console.log(`With ${SESSIONS} sessions: ${memory("VmRSS")}, and ${memory("VmHWM")} at the peak`);
  console.log(`On disk: ${Math.round(statSync(join(data, "agent.sqlite")).size / MB)} MB`);
} finally {
  agent.kill();
  await once(agent, "close");
  await store.close();
  rmSync(data, { recursive: true });
}
