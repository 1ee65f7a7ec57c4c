// Strangers name directories that are dead, slow or endless. Every fetcher and resolver is a double.
import { describe, expect, it, vi } from "vitest";
import { createDirectories, MAX_WAITING } from "../../../src/core/agents/key-directories.js";
import { type FetchPublic, UnknownHostError } from "../../../src/lib/fetch-public.js";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { CAPACITY } from "../../../src/server/load-shedding.js";
import { atOnce } from "../../adapters/storage/set-up.js";
import { AGENT, testStore } from "../../support/gateway.js";
import { KEY, NOW } from "../../support/signatures.js";
import { testWorker } from "../../support/worker.js";

const HONEST = "https://keys.honest.example";
const as = (url: string) => ({ agent: { ...AGENT, url } });
const never = () => new Promise<never>(() => {});
const directory = () => Response.json({ keys: [AGENT.publicKey, KEY.publicKey] });

/** Directories that reach the honest agent, and leave all others to `answer`. */
function setUp(answer: () => Promise<Response>, honest = async () => directory()) {
  const signals: AbortSignal[] = [];
  const open = () => signals.filter(({ aborted }) => !aborted).length;
  const seen = { mostOpen: 0 };
  const fetchPublic: FetchPublic = (url, { signal }) => {
    signals.push(signal);
    seen.mostOpen = Math.max(seen.mostOpen, open());
    return url.startsWith(HONEST) ? honest() : answer();
  };
  const clock = { at: NOW };
  const directories = createDirectories({ fetchPublic, now: () => clock.at });
  const find = (origin: string) =>
    directories.key({
      agent: origin + DIRECTORY_PATH,
      keyid: KEY.keyid,
      listed: false,
      allowPrivate: false,
    });
  /** Each request arrives by itself, and none is waited for. */
  async function flood(count: number, name: (n: number) => string) {
    for (let n = 0; n < count; n++) {
      void find(name(n));
      await new Promise(setImmediate);
    }
  }
  return { find, flood, seen, clock };
}

describe.each([
  ["never answer", never],
  ["never end", async () => new Response(new ReadableStream())],
])("directories that %s", (_, answer) => {
  it.each([
    ["one directory", () => "https://slow.example"],
    ["one host", (n) => `https://slow.example/${n}`],
    ["one domain", (n) => `https://h${n}.slow.example`],
    ["many domains", (n) => `https://slow-${n}.example`],
  ])("on %s are bounded, and keep no new agent out", async (_, name) => {
    const { find, flood, seen } = setUp(answer);
    await flood(600, name);
    expect((await find(HONEST)).ok).toBe(true);
    expect(seen.mostOpen).toBeLessThanOrEqual(MAX_WAITING);
  });
});

describe("an honest directory that is slow itself", () => {
  function slowHonest() {
    let answer = () => {};
    const answered = new Promise<void>((resolve) => {
      answer = resolve;
    });
    return { ...setUp(never, () => answered.then(directory)), answer };
  }

  it("outlasts any flood from fewer domains than there are places", async () => {
    const { find, flood, answer } = slowHonest();
    const found = find(HONEST);
    await flood(1000, (n) => `https://h${n}.slow-${n % 200}.example`);
    answer();
    expect((await found).ok).toBe(true);
  });

  it("is tried again after one second, however often it is displaced", async () => {
    const { find, flood, answer, clock } = slowHonest();
    for (const wave of "abc") {
      const found = find(HONEST);
      await flood(MAX_WAITING, (n) => `https://${wave}${n}.example`);
      expect((await found).problem).toMatchObject({ status: 503, retry_after: 1 });
      clock.at += 1000;
    }
    answer();
    expect((await find(HONEST)).ok).toBe(true);
  });
});

it("does not charge a domain for subdomains that do not exist", async () => {
  const { find, flood } = setUp(() => Promise.reject(new UnknownHostError()));
  await flood(300, (n) => `https://h${n}.honest.example`);
  expect((await find(HONEST)).ok).toBe(true);
});

it("does not charge a host's own directory for made-up paths on its domain", async () => {
  const { find, flood } = setUp(async () => new Response(null, { status: 404 }));
  await flood(300, (n) => `https://h${n % 5}.honest.example/${n}`);
  expect((await find(HONEST)).ok).toBe(true);
});

describe("a new agent gets an offer", () => {
  it("while slow directories would fill the room for strangers", async () => {
    const fetchPublic = vi.fn(async (url) => (url.startsWith(HONEST) ? directory() : never()));
    const store = await testStore({ fetchPublic });
    let refused = 0;
    void atOnce(CAPACITY.allStrangers, async (n) => {
      await store.request({}, as(`https://slow-${n % 2}.example`));
      refused++;
    });
    await expect.poll(() => refused, { timeout: 20_000 }).toBeGreaterThanOrEqual(MAX_WAITING);
    expect((await store.request({}, as(HONEST))).status).toBe(201);
  });

  it("on workerd, after dead directories and among slow ones", async () => {
    let slow = 0;
    const worker = await testWorker({
      outside({ url }) {
        if (url.startsWith(HONEST)) return directory();
        if (!url.includes("slow")) return new Response(null, { status: 530 });
        slow++;
        return never();
      },
    });
    await atOnce(10, async (lane) => {
      for (let n = 0; n < 10; n++)
        await worker.request({}, as(`https://h${lane}-${n}.honest.example`));
    });
    const flood = atOnce(MAX_WAITING + 50, (n) =>
      worker.request({}, as(`https://slow-${n}.example`)),
    );
    await expect.poll(() => slow, { timeout: 30_000 }).toBeGreaterThan(MAX_WAITING);
    expect((await worker.request({}, as(HONEST))).status).toBe(201);
    const codes = (await flood).map(({ body }) => body.code);
    expect(new Set(codes)).toEqual(new Set(["identity_unavailable"]));
    expect(worker.logs.filter(({ event }) => event === "workerd")).toEqual([]);
  });
});
