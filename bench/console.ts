// Times each console page with 1,000 and with 1,000,000 negotiations stored, and an offer while an
// export runs. Usage: npx tsx bench/console.ts [negotiations]. A million take about 2 GB of disk.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { openSqlite } from "../src/adapters/storage/sqlite/node.js";
import { importProducts } from "../src/core/catalog/catalog-store.js";
import { newNegotiationId } from "../src/core/negotiation/ids.js";
import type { Change } from "../src/core/negotiation/ledger.js";
import type { Transition } from "../src/core/negotiation/lifecycle.js";
import { createOperations } from "../src/core/negotiation/operations.js";
import { createRedemptions } from "../src/core/negotiation/redemptions.js";
import { createGateway, type Gateway } from "../src/gateway.js";
import { DAY } from "../src/lib/time.js";
import type { Result } from "../src/protocol/problems.js";
import { checkConfig } from "../src/runtime/config.js";
import { nodeFetchPublic } from "../src/runtime/node/fetch-public.js";
import { signInLink } from "../src/server/merchant/auth.js";
import { median } from "./measure.js";

const SIZES = [1000, Number(process.argv[2] ?? 1_000_000)];
const ROUNDS = 50;
const NOW = Date.parse("2027-01-29");
const CONSOLE = "https://shop.example/agent-offers/console";
const PRODUCTS = Array.from({ length: 10 }, (_, n) => ({
  sku: `SKU-${n}`,
  title: `Product ${n}`,
  price: 10_000,
  cost: 6000,
}));

type Story = (Transition & Pick<Change, "reputation">)[];

const folder = mkdtempSync(join(tmpdir(), "agent-offers-bench-"));
const id = () => crypto.randomUUID();
const agent = (n: number) =>
  ({ strength: "bound", agent: `https://agent-${n}.example/keys` }) as const;

// biome-ignore lint/suspicious/noExplicitAny: the bench reads whichever message came back
function must(result: Result<unknown>): any {
  if (!result.ok) throw new Error(result.problem.detail);
  return result.value;
}

async function open(name: string) {
  const gateway = await createGateway({
    config: checkConfig({
      store: { name: "Bench", url: "https://shop.example", currency: "USD" },
      policy: { max_discount: "15%", review: { min_total: "1000" } },
      identity: { rate_limit: "100000/min", reputation: {} },
    }),
    database: openSqlite(join(folder, name)),
    secrets: { AGENT_OFFERS_MERCHANT_TOKEN: id() },
    fetchPublic: nodeFetchPublic(),
    log: () => {},
    now: () => NOW,
  });
  await importProducts(gateway.current().catalogStore, {
    source: "bench",
    products: PRODUCTS,
    now: () => NOW,
  });
  return gateway;
}

/** The changes of 100 real negotiations: 5 paid, 5 lost, 2 waiting for review, and 88 only looked at. */
async function recordStories() {
  const services = (await open("stories")).current();
  const stories: Story[] = [];
  const commit: typeof services.ledger.commit = (change) => {
    const { transition, reputation } = change;
    if (transition) stories.at(-1)?.push({ ...transition, reputation });
    return services.ledger.commit(change);
  };
  const recording = { ...services, ledger: { ...services.ledger, commit } };
  const [operations, redemptions] = [createOperations(recording), createRedemptions(recording)];
  for (let n = 0; n < 100; n++) {
    stories.push([]);
    const [caller, waits] = [agent(n % 5), n === 10 || n === 11];
    const items = [{ sku: `SKU-${n % 10}`, quantity: waits ? 20 : 1 }];
    let offer = must(await operations.requestOffer(caller, { id: id(), items })).message;
    for (const total of waits ? [1, 2, 3] : n < 10 ? [80] : [])
      offer = must(
        await operations.counterOffer(caller, offer.offer_id, { id: id(), total }),
      ).message;
    if (n >= 5 && n < 10) must(await operations.reject(caller, offer.offer_id, { id: id() }));
    if (n >= 5) continue;
    const { handoff, lines } = must(
      await operations.accept(caller, offer.offer_id, { id: id() }),
    ).message;
    const hold = must(
      await redemptions.hold({ code: handoff.code, order_id: id(), currency: "USD", lines }),
    );
    must(await redemptions.confirm(hold.redemption_id));
  }
  return stories;
}

/** Commits the stories over and over through the real ledger, under new ids, across four weeks. */
async function fill(gateway: Gateway, stories: Story[], size: number) {
  const { ledger, random } = gateway.current();
  async function replay(n: number) {
    const at = NOW - Math.ceil(((size - n) / size) * 28 * DAY);
    const id = newNegotiationId(at, random);
    for (const { before, after, event, reputation } of stories[n % stories.length] ?? []) {
      const transition = {
        before: before && { ...before, id },
        after: { ...after, id },
        event: { ...event, at },
      };
      await ledger.commit({ transition, reputation });
    }
  }
  for (let start = 0; start < size; start += 1000)
    await Promise.all(
      Array.from({ length: Math.min(1000, size - start) }, (_, n) => replay(start + n)),
    );
  while (!(await gateway.current().reports.catchUp()));
}

async function signIn(gateway: Gateway) {
  const response = await gateway.fetch(new Request((await signInLink(gateway.current())) ?? ""));
  const cookie = response.headers
    .getSetCookie()
    .map((each) => each.split(";")[0])
    .join("; ");
  const { histories } = await gateway.current().reports.list({ stage: "redeemed" }, { limit: 1 });
  return async (path: string) => {
    const url = CONSOLE + path.replace("ID", histories[0]?.negotiation.id ?? "");
    const page = await gateway.fetch(new Request(url, { headers: { cookie } }));
    if (page.status !== 200) throw new Error(`${path} answered ${page.status}`);
    return page;
  };
}

async function timed(task: () => Promise<unknown>) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

const PAGES = [
  "",
  "/negotiations",
  "/negotiations?to=2027-01-03",
  "/negotiations?stage=lost",
  "/negotiations?q=agent-1.example/keys",
  "/negotiations?q=Product",
  "/negotiations?q=agent-1.example",
  "/negotiations?q=nothing-like-this",
  "/negotiations?q=SKU-9&stage=redeemed",
  "/negotiations/ID",
  "/reviews",
  "/policy",
  "/agents",
  "/notices",
  "/health",
];

try {
  const stories = await recordStories();
  const stores = [];
  for (const size of SIZES) {
    const gateway = await open(`store-${stores.length}`);
    await fill(gateway, stories, size);
    const get = await signIn(gateway);
    // The first page leaves the count of offers below the limits to a job, as in a running store.
    await get("");
    while ((await gateway.runJobs()) > 0);
    stores.push({ gateway, get });
  }

  console.log(
    `Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}. Median ms of ${ROUNDS}.`,
  );
  console.log(["page".padEnd(40), ...SIZES, "ratio"].join("\t"));
  for (const path of PAGES) {
    const times: number[][] = stores.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [n, { get }] of stores.entries())
        times[n]?.push(await timed(async () => (await get(path)).text()));
    }
    const [small = 0, large = 0] = times.map(median);
    console.log(
      [(path || "/").padEnd(40), ...[small, large, large / small].map((n) => n.toFixed(2))].join(
        "\t",
      ),
    );
    if (large > 2 * small) process.exitCode = 1;
  }

  const { gateway, get } = stores[1] as (typeof stores)[number];
  async function offerTime() {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const message = { id: id(), items: [{ sku: "SKU-1", quantity: 1 }] };
      times.push(
        await timed(async () =>
          must(await createOperations(gateway.current()).requestOffer(agent(1), message)),
        ),
      );
    }
    return median(times).toFixed(2);
  }
  const idle = await offerTime();
  const stop = new AbortController();
  const exporting = (await get("/export")).body
    ?.pipeTo(new WritableStream(), stop)
    .catch(() => "running");
  const busy = await offerTime();
  stop.abort();
  const note = (await exporting) === "running" ? "" : " (which ended first)";
  console.log(`An offer takes ${idle} ms alone, and ${busy} ms during an export${note}.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
