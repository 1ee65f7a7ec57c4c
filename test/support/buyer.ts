import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { Mandate } from "../../src/buyer/mandate/mandate.js";
import { callTool } from "../../src/buyer/mcp/tools.js";
import { Purchase } from "../../src/buyer/purchase/purchase.js";
import { openScoreFile } from "../../src/cli/buyer/files.js";
import { connect } from "../../src/client.js";
import { parseOfferId } from "../../src/core/negotiation/ids.js";
import { createReviews } from "../../src/core/negotiation/reviews.js";
import { DAY, dayOf, HOUR } from "../../src/lib/time.js";
import { serveOnLoopback } from "../../src/runtime/node/loopback.js";
import { AGENT, type Json, scratch, type TestStore, testStore } from "./gateway.js";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const GTIN = "2000000001005";
export const CODE = /Approval code (\w{4}-\w{4})/;

const untilFriday = (12 - new Date().getUTCDay()) % 7 || 7;

export const MANDATE = {
  items: [{ gtin: GTIN, quantity: 100 }],
  target: "2211.00",
  walk_away: "2500.00",
  currency: "USD",
  deliver_by: dayOf(Date.now() + untilFriday * DAY),
};

/** A policy under which only the merchant's own review can bring Alpha within the mandate. */
export const REVIEWED = { max_discount: "2%", review: { min_total: 1000, max_discount: "15%" } };

/** Until noon, so that the day is the same at whatever hour the tests run. */
function leadTime(lateBy: number) {
  const noon = Date.parse(`${MANDATE.deliver_by}T12:00Z`) + lateBy * DAY;
  return `${Math.round((noon - Date.now()) / HOUR)}h`;
}

async function helmetStore(name: string, helmet: object, lateBy: number, settings: Json) {
  const store = await testStore({
    listen: true,
    settings: {
      policy: { max_discount: "7%" },
      ...settings,
      store: { name, lead_time: leadTime(lateBy), ...settings.store },
    },
    products: [
      { title: "Type II safety helmet", gtin: GTIN, ...helmet },
      { sku: "CHEAP", title: `Safety helmet, like ${GTIN}`, price: 900, gtin: "2000000001012" },
    ] as Json,
  });
  /** Every message that reached the gateway. */
  const received: { path: string; body: string }[] = [];
  const { gateway } = store;
  const serve = gateway.fetch;
  Object.assign(gateway, {
    async fetch(request: Request) {
      const { pathname, search } = new URL(request.url);
      const body = await request.text();
      received.push({ path: pathname + search, body });
      const { url, method, headers } = request;
      return serve(new Request(url, { method, headers, body: body || undefined }));
    },
  });
  const count = (verb: string) => received.filter(({ path }) => path.endsWith(`/${verb}`)).length;
  /** The merchant meets the buyer at `total`, once the bid is under review. */
  async function approveReview(total: number) {
    const id = await vi.waitFor(() => {
      const counters = received.filter(({ path }) => path.endsWith("/counter"));
      expect(counters).toHaveLength(3);
      return decodeURIComponent(counters[0].path.split("/").at(-2) ?? "");
    }, 30_000);
    const negotiation = parseOfferId(id)?.negotiationId ?? "";
    const approve = () => createReviews(gateway.current()).approve(negotiation, total);
    await vi.waitFor(async () => expect(await approve()).toMatchObject({ ok: true }), 10_000);
  }
  return Object.assign(store, { received, count, approveReview });
}

/** Three real gateways. Charlie is cheapest and delivers on Monday; Bravo undercuts Alpha. */
export async function helmetStores(settings: Json = {}) {
  const alpha = await helmetStore("Alpha", { sku: "A-1", price: 2560 }, 0, settings);
  const bravo = await helmetStore(
    "Bravo",
    { sku: "B/2", price: 2480, gtin: `0${GTIN}` },
    0,
    settings,
  );
  const charlie = await helmetStore("Charlie", { sku: "C 3", price: 2200 }, 3, settings);
  const all = [alpha, bravo, charlie];
  const counts = (verb: string) => all.map((store) => store.count(verb));
  return { alpha, bravo, charlie, all, counts, urls: all.map(({ url }) => url) };
}

/** The options that the buyer's commands share, as files in a scratch folder. */
export function buyerFiles(mandate: object = MANDATE) {
  const data = scratch();
  const file = (name: string, content: unknown) => {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    writeFileSync(join(data, name), text);
    return join(data, name);
  };
  const identity = ["--key", file("key.json", AGENT.key), "--agent", AGENT.url];
  const args = ["--mandate", file("mandate.json", mandate), "--data", data, ...identity];
  return { data, file, args };
}

export function start(args: string[], script = CLI, env = {}) {
  const child = spawn(process.execPath, [script, ...args], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill());
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const done = once(child, "close").then(([code]) => ({ code, ...output }));
  let seen = 0;
  return {
    done,
    output,
    type: (text: string) => void child.stdin.write(text),
    answer(text = "") {
      child.stdin.end(text);
      return done;
    },
    /** The next output that matches. */
    async printed(pattern: RegExp) {
      for (;;) {
        const match = pattern.exec(output.stdout.slice(seen));
        if (match) {
          seen += match.index + match[0].length;
          return match[1] ?? match[0];
        }
        const ended = await Promise.race([once(child.stdout, "data").then(() => false), done]);
        if (ended) throw new Error(`It ended without ${pattern}: ${JSON.stringify(ended)}`);
      }
    },
  };
}

export async function serve(handler: (request: Request) => Response | Promise<Response>) {
  const served = await serveOnLoopback(0, () => handler);
  onTestFinished(served.close);
  return served.origin;
}

/** A `fetch` through which a store's JSON answers can be altered on their way. */
export function tampering(alter: (body: Json, url: string) => Json, base = fetch): typeof fetch {
  return async (url, init) => {
    const response = await base(url, init);
    const body = await response.json();
    return Response.json(alter(body, String(url)) ?? body, { status: response.status });
  };
}

/** A purchase in this process, and its tools. */
export function testPurchase(
  stores: TestStore[],
  options: { mandate?: object | null; fetch?: typeof fetch } = {},
) {
  const { mandate = MANDATE } = options;
  const { now } = stores[0];
  const purchase = new Purchase({
    mandate: mandate ? Mandate.parse(mandate) : undefined,
    listings: stores.map(({ url }) => ({ store: url, about: "" })),
    scores: openScoreFile(join(scratch(), "scores.json"), console.error),
    now,
    connect: (store, signal) =>
      connect(store, { key: AGENT.key, agent: AGENT.url, now, signal, fetch: options.fetch }),
  });
  return {
    purchase,
    call: (name: string, input: object = {}): Promise<Json> =>
      callTool(purchase, "http://127.0.0.1:1", name, input),
    approve: () => purchase.approve(purchase.pending?.id ?? "", purchase.pending?.code ?? ""),
  };
}
