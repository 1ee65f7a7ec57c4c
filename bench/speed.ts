// npm run bench [-- PART...]. The parts and their method are in docs/contributors/performance.md.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { POSTGRES, postgresServer, sqlAt } from "../test/support/postgres.js";
import { median } from "./measure.js";
import { cpuOf } from "./speed/cpu.js";
import { latencies, type Send, throughput } from "./speed/load.js";
import { OFFERS, offerRequest, signed, unsigned } from "./speed/requests.js";
import {
  buildWith,
  startBare,
  startBaseline,
  startCrowdGateway,
  startGateway,
  startWorker,
  TOKEN,
} from "./speed/servers.js";

const ROUNDS = 7;
const REQUESTS = 12_000;
/** What each of several servers is sent in a round. */
const SHARE = 3000;

type Server = Awaited<ReturnType<typeof startGateway>>;

const whole = (value: number) => Math.round(value).toLocaleString("en");

function report(measure: string, figure: string, target?: { text: string; isMet: boolean }) {
  const verdict = target ? `  target ${target.text}: ${target.isMet ? "met" : "MISSED"}` : "";
  console.log(`${measure.padEnd(44)}${figure.padEnd(40)}${verdict}`.trimEnd());
}

function reportRate(measure: string, rate: number, reference: number, least?: number) {
  const ratio = rate / reference;
  const target = least === undefined ? undefined : { text: `${least}`, isMet: ratio >= least };
  report(measure, `${whole(rate)}/s, ratio ${ratio.toFixed(2)}`, target);
}

function reportTail(measure: string, runs: number[][], most?: number) {
  const [p50, p99] = [0.5, 0.99].map((rank) =>
    median(runs.map((run) => run[Math.floor(run.length * rank)] ?? 0)),
  ) as [number, number];
  const figure = `p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms, ratio ${(p99 / p50).toFixed(1)}`;
  const target = most === undefined ? undefined : { text: `${most}`, isMet: p99 <= most * p50 };
  report(measure, figure, target);
}

const presigned = (count: number) =>
  Array.from({ length: count }, () => signed(OFFERS, offerRequest()));

function sendAll(port: number, requests: Buffer[], status = 201) {
  return throughput(port, requests.length, (send, n) => send(requests[n] as Buffer, status));
}

/** The median of each run over several rounds, taken in turn after one round to warm up. */
async function interleaved<Name extends string>(runs: Record<Name, () => Promise<number>>) {
  const entries = Object.entries<() => Promise<number>>(runs).map(([name, run]) => ({
    name,
    run,
    rates: [] as number[],
  }));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { run, rates } of entries) rates.push(await run());
  }
  return Object.fromEntries(
    entries.map(({ name, rates }) => [name, median(rates.slice(1))]),
  ) as Record<Name, number>;
}

/** A request, two counters, an Accept, a hold and a confirmation. The load signs as it goes. */
async function negotiate(send: Send) {
  const json = (body: Buffer) =>
    JSON.parse(body.toString("utf8", body.indexOf("{"), body.lastIndexOf("}") + 1));
  const next = (offer: { offer_id: string }, verb: string, fields = {}) =>
    signed(`${OFFERS}/${offer.offer_id}/${verb}`, { id: crypto.randomUUID(), ...fields });
  const merchant = (path: string, body: object) =>
    send(
      unsigned(`/agent-offers/merchant/redemptions${path}`, body, [
        `authorization: Bearer ${TOKEN}`,
      ]),
      200,
    );

  let offer = json(await send(signed(OFFERS, offerRequest()), 201));
  for (const total of ["50.00", "60.00"])
    offer = json(await send(next(offer, "counter", { total }), 201));
  const { handoff, currency, lines } = json(await send(next(offer, "accept"), 200));
  const held = json(
    await merchant("", { code: handoff.code, order_id: offer.offer_id, currency, lines }),
  );
  await merchant(`/${held.redemption_id}/confirm`, {});
}

async function compare(
  port: number,
  size: number,
  targets?: { signed: number; unsigned?: number },
) {
  const baseline = await startBaseline();
  const rates = await interleaved({
    baseline: () => sendAll(baseline.port, presigned(REQUESTS)),
    signed: () => sendAll(port, presigned(size)),
    unsigned: () =>
      sendAll(
        port,
        Array.from({ length: 2 * size }, () => unsigned(OFFERS, offerRequest())),
        200,
      ),
    negotiations: () => throughput(port, size / 10, negotiate),
  });
  await baseline.stop();
  report("Baseline: verify the signature", `${whole(rates.baseline)}/s`);
  reportRate("Signed OfferRequests", rates.signed, rates.baseline, targets?.signed);
  reportRate("Unsigned list prices", rates.unsigned, rates.baseline, targets?.unsigned);
  reportRate("Whole negotiations, of six requests", rates.negotiations, rates.baseline);
  return rates.signed;
}

async function sqlite() {
  const gateway = await startGateway();
  const half = (await compare(gateway.port, REQUESTS, { signed: 0.55, unsigned: 1.5 })) / 2;
  // The baseline's tail at the same rate is what the machine and the load add by themselves.
  const baseline = await startBaseline();
  await sendAll(baseline.port, presigned(REQUESTS));
  const [ours, theirs]: [number[][], number[][]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await latencies(gateway.port, presigned(Math.round(3 * half)), half));
    theirs.push(await latencies(baseline.port, presigned(Math.round(3 * half)), half));
  }
  reportTail(`Latency at ${whole(half)}/s`, ours, 5);
  reportTail("The baseline's, at that rate", theirs);
  await Promise.all([gateway.stop(), baseline.stop()]);
}

/** Short, and fit for a busy machine, where CPU time is much steadier than the clock. */
async function cpu() {
  const servers = {
    baseline: await startBaseline(),
    bare: await startBare(),
    gateway: await startGateway(),
  };
  const costOf =
    ({ port, pid = 0 }: typeof servers.baseline) =>
    async () => {
      const [requests, before] = [presigned(SHARE), cpuOf(pid)];
      await sendAll(port, requests);
      return (cpuOf(pid) - before) / SHARE;
    };
  const costs = await interleaved({
    "Baseline: verify the signature": costOf(servers.baseline),
    "Bare: also sign a proof and store two rows": costOf(servers.bare),
    "The gateway": costOf(servers.gateway),
  });
  const least = costs["Baseline: verify the signature"];
  for (const [name, cost] of Object.entries(costs))
    report(name, `${whole(cost)} µs of CPU, ratio ${(least / cost).toFixed(2)}`);
  await Promise.all(Object.values(servers).map((each) => each.stop()));
}

/** How to take each special optimisation out. One that gains under 5% should be deleted. */
const OPTIMISATIONS: Record<string, Parameters<typeof buildWith>> = {
  "Grouped reads": [
    "adapters/storage/sqlite/batching.js",
    "setImmediate(flush);",
    "queueMicrotask(flush);",
  ],
  "Node's own hashes and signatures": ["lib/crypto.js", 'startsWith("Node.js")', 'startsWith("-")'],
};

async function tuning() {
  const servers = [["with all", await startGateway()] as [string, Server]];
  for (const [name, change] of Object.entries(OPTIMISATIONS))
    servers.push([name, await startGateway({ build: buildWith(...change) })]);
  const runs = servers.map(([name, { port }]) => [name, () => sendAll(port, presigned(REQUESTS))]);
  const { "with all": best = 0, ...without } = await interleaved(Object.fromEntries(runs));
  for (const [name, rate] of Object.entries(without)) reportRate(name, best, rate, 1.05);
  await Promise.all(servers.map(([, server]) => server.stop()));
}

async function million() {
  const full = await startGateway();
  await throughput(full.port, 1_000_000, (send) => send(signed(OFFERS, offerRequest()), 201));
  const empty = await startGateway();
  const rates = await interleaved({
    empty: () => sendAll(empty.port, presigned(REQUESTS)),
    full: () => sendAll(full.port, presigned(REQUESTS)),
  });
  report("Signed OfferRequests, from an empty store", `${whole(rates.empty)}/s`);
  reportRate("With 1,000,000 offers stored", rates.full, rates.empty, 0.7);
  await Promise.all([full.stop(), empty.stop()]);
}

async function memory() {
  const clock = { start: Date.now(), step: 250 };
  const gateway = await startCrowdGateway(clock);
  const megabytes: number[] = [];
  for (let sent = 0; sent < 500_000; sent += 50_000) {
    await throughput(gateway.port, 50_000, (send, n) => {
      const at = clock.start + (sent + n - 200) * clock.step;
      return send(signed(OFFERS, offerRequest(), { agent: `https://agent-${n}.example`, at }), 201);
    });
    megabytes.push(Number(execFileSync("ps", ["-o", "rss=", "-p", String(gateway.pid)])) / 1024);
  }
  console.log(`Resident MB after each 50,000 requests: ${megabytes.map(whole).join(" ")}`);
  const [earlier, later] = [Math.max(...megabytes.slice(0, 5)), Math.max(...megabytes.slice(5))];
  const isMet = Math.max(earlier, later) < 250 && later < 1.1 * earlier;
  report(
    "500,000 requests from 50,000 identities",
    `peak ${whole(earlier)} MB, then ${whole(later)} MB`,
    { text: "level, under 250", isMet },
  );
  await gateway.stop();
}

async function withPostgres(run: (server: ReturnType<typeof postgresServer>) => Promise<void>) {
  if (!POSTGRES) return;
  const server = postgresServer("fsync=on");
  await server.open();
  await run(server).finally(server.close);
}

const postgres = () =>
  withPostgres(async (server) => {
    const gateway = await startGateway({ env: { DATABASE_URL: await server.create() } });
    await compare(gateway.port, REQUESTS / 2, { signed: 0.25 });
    await gateway.stop();
  });

/** What an offer costs each side, as instances are added. One agent sends it all, to one day's budget. */
const instances = () =>
  withPostgres(async (server) => {
    for (const policy of [{}, { daily_discount_budget: 100_000_000 }]) {
      const url = await server.create();
      const start = () => startGateway({ env: { DATABASE_URL: url }, policy });
      const pair = [await start(), await start()];
      const counters = async () => {
        const [{ log }] = await sqlAt(url, "select pg_current_wal_lsn() - '0/0' as log");
        const gateways = pair.reduce((all, { pid = 0 }) => all + cpuOf(pid), 0);
        return [gateways, cpuOf(server.pid() ?? 0), Number(log)];
      };
      const costs: number[][][] = [[], []];
      async function run(count: number) {
        const loads = pair.slice(0, count).map(({ port }) => ({ port, all: presigned(SHARE) }));
        const [before, began] = [await counters(), performance.now()];
        await Promise.all(loads.map(({ port, all }) => sendAll(port, all)));
        const [ms, offers] = [performance.now() - began, count * SHARE];
        costs[count - 1]?.push((await counters()).map((n, at) => (n - (before[at] ?? 0)) / offers));
        return (offers * 1000) / ms;
      }
      const rates = await interleaved({ one: () => run(1), two: () => run(2) });
      for (const [at, rate] of [rates.one, rates.two].entries()) {
        const [gateway, database, log] = [0, 1, 2].map((n) =>
          whole(median(costs[at]?.slice(1).map((cost) => cost[n] ?? 0) ?? [])),
        );
        report(
          `${at ? "Two instances" : "One instance"}${Object.keys(policy).length ? ", with a daily budget" : ""}`,
          `${whole(rate)}/s; an offer: gateway ${gateway} µs, database ${database} µs, ${log} bytes of log`,
        );
      }
      await Promise.all(pair.map((each) => each.stop()));
    }
  });

async function workerd() {
  const worker = await startWorker();
  await compare(worker.port, REQUESTS / 12).finally(worker.stop);
}

const PARTS: Record<string, () => Promise<void>> = {
  sqlite,
  cpu,
  tuning,
  postgres,
  instances,
  workerd,
  million,
  memory,
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of wanted) {
  const part = PARTS[name];
  if (!part)
    throw new Error(`There is no part "${name}". Choose from ${Object.keys(PARTS).join(", ")}.`);
  console.log(`\n${name}`);
  await part();
}
