// Runs a platform's catalog sync with a restart halfway: in the built command, or in the built Worker.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { TOKEN, testConfig } from "../test/support/gateway.js";
import { type TestWorker, testWorker } from "../test/support/worker.js";
import { megabytesOf } from "./measure.js";

export const VARIANTS = 50_000;
const TARGET_MB = 250;
/** Outside calls that one invocation may make on Cloudflare's free plan. */
const TARGET_CALLS = 50;
/** Shortens the pauses between steps, which leaves the garbage collector less time, not more. */
const FAST_CLOCK = [
  "--import",
  `data:text/javascript,const { now } = Date; Date.now = () => now() + 4 * (now() - ${Date.now()});`,
];

interface SyncedShop {
  readonly platform: string;
  readonly url: string;
  readonly secrets: Record<string, string>;
  fetch(request: Request): Promise<Response>;
  isHalfway(): boolean;
}

export async function until(isDone: () => boolean) {
  while (!isDone()) await sleep(50);
}

export function report(what: string, value: number, target: number) {
  console.log(`${what}: ${value} (at most ${target})`);
  if (value > target) process.exitCode = 1;
}

export async function onNode(shop: SyncedShop) {
  const server = serve({ fetch: (request) => shop.fetch(request), hostname: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const folder = mkdtempSync(join(tmpdir(), "agent-offers-"));
  const checkout = [{ platform: shop.platform, url: `http://127.0.0.1:${server.address().port}` }];
  const config = join(folder, "agent-offers.yaml");
  writeFileSync(config, JSON.stringify(testConfig("http://127.0.0.1:8787", { checkout })));

  /** Runs the command until then, and returns its peak memory. */
  async function run(isDone: (log: string) => boolean) {
    const flags = ["--config", config, "--data", join(folder, "data"), "--port", "0"];
    const env = { ...shop.secrets, AGENT_OFFERS_MERCHANT_TOKEN: TOKEN };
    const child = spawn(process.execPath, [...FAST_CLOCK, "dist/cli/main.js", "serve", ...flags], {
      env,
    });
    let log = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
    await until(() => isDone(log) || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(log);
    const peak = megabytesOf(child.pid, "VmHWM");
    child.kill();
    await once(child, "exit");
    return Math.ceil(peak);
  }

  try {
    const first = await run(shop.isHalfway);
    const second = await run((log) => log.includes(`"products":${VARIANTS}`));
    report("Peak memory in MB", Math.max(first, second), TARGET_MB);
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
}

export async function onWorker(
  shop: SyncedShop,
  afterwards?: (worker: TestWorker) => Promise<void>,
) {
  const callsByAlarm = new Map<string, number>();
  let life = 0;
  const worker = await testWorker({
    settings: { checkout: [{ platform: shop.platform, url: shop.url }] },
    products: [],
    secrets: shop.secrets,
    keep: true,
    async outside(request) {
      const alarm = `${life}/${(await worker.usage()).alarms}`;
      callsByAlarm.set(alarm, (callsByAlarm.get(alarm) ?? 0) + 1);
      return shop.fetch(request);
    },
  });
  const skipPause = () => sleep(200).then(() => worker.advance(1000));
  try {
    await worker.cron();
    while (!shop.isHalfway()) await skipPause();
    await sleep(500);
    life++;
    await worker.restart();
    // Past the lease of a step that the restart cut off.
    await worker.advance(100_000);
    while (!worker.logs.some(({ event }) => event === `${shop.platform}_catalog_synced`))
      await skipPause();
    report("Most calls in one invocation", Math.max(...callsByAlarm.values()), TARGET_CALLS);
    await afterwards?.(worker);
  } finally {
    await worker.close();
  }
}
