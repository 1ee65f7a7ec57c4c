import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { createRegistry } from "../../../src/adapters/erc8004/erc8004.js";
import { ReputationSection } from "../../../src/config/identity.js";
import { createInitialScore } from "../../../src/core/agents/reputation.js";
import { webFetchPublic } from "../../../src/lib/fetch-public.js";
import { MINUTE } from "../../../src/lib/time.js";
import { agentIdentity } from "../../../src/protocol/agent-url.js";
import { anvil, type Chain, startChain } from "../../support/chain.js";
import {
  dataUri,
  deployRegistries,
  type Registries,
  registrationFile,
  startSite,
} from "../../support/chain-registry.js";

const PROOF = "/.well-known/agent-registration.json";
const NEWCOMER = 0.4;

it("gives the newcomer's score without a registry", async () => {
  const score = createInitialScore({ ...ReputationSection.parse({}), now: Date.now });
  expect(await score(agentIdentity("https://agent.example"))).toBe(0.5);
});

it.each([
  ["subdomains of one domain", (n) => `https://h${n}.slow.example`, 4],
  ["a few domains", (n) => `https://h${n}.slow-${n % 8}.example`, 32],
  ["many domains", (n) => `https://slow-${n}.example`, 63],
])("rates a new agent while look-ups hang for %s", async (_, name, running) => {
  const signals = [];
  function scoreOf(agent, signal) {
    if (agent === "https://honest.example") return Promise.resolve(0.9);
    signals.push(signal);
    return new Promise(() => {});
  }
  const registry = { scoreOf, cacheMs: MINUTE };
  const score = createInitialScore({ newcomer: NEWCOMER, registry, now: Date.now, waitMs: 20 });
  await Promise.all(Array.from({ length: 300 }, (_, n) => score(name(n))));
  expect(await score("https://honest.example")).toBe(0.9);
  expect(signals.filter(({ aborted }) => !aborted)).toHaveLength(running);
});

describe.skipIf(!anvil)("a first score from an ERC-8004 registry", () => {
  let chain: Chain;
  let registry: Registries;
  beforeAll(async () => {
    chain = await startChain();
    registry = await deployRegistries(chain);
  });
  afterAll(() => chain.stop());

  function store({ erc8004 = {}, ...options } = {}) {
    const clock = { time: 1 };
    const log = vi.fn();
    const settings = ReputationSection.parse({
      newcomer: NEWCOMER,
      erc8004: { ...registry.settings, ...erc8004 },
    });
    const sources = { fetch, fetchPublic: webFetchPublic(fetch), allowPrivate: true, ...options };
    const initialScore = createInitialScore({
      newcomer: settings.newcomer,
      registry: {
        scoreOf: createRegistry(settings.erc8004, sources),
        cacheMs: settings.erc8004.cache,
      },
      now: () => clock.time,
      log,
      waitMs: 30_000,
      ...options,
    });
    const score = (agent: string) => initialScore(agentIdentity(agent));
    return { score, clock, log };
  }

  async function site() {
    const started = await startSite();
    onTestFinished(started.stop);
    return started;
  }

  /** An agent that is bound both ways, and has one rating of 90. */
  async function rated(uriFor = (own) => dataUri(registrationFile(own.origin))) {
    const own = await site();
    const id = await registry.register(uriFor(own));
    own.files.set(PROOF, registry.claim(id));
    await registry.rate(id, 90);
    return { ...own, id };
  }

  it("is the mean of the named reviewers under the one tag, for agent 0 too", async () => {
    const { id, origin } = await rated();
    expect(id).toBe(0);
    await registry.rate(id, 70, { by: registry.reviewers[1] });
    await registry.rate(id, 0, { by: await chain.wallet() });
    await registry.rate(id, 3, { tag: "responseTime" });
    expect(await store().score(origin)).toBe(0.8);
  });

  it.each([
    ["decimals", 8750, { decimals: 2, tag: "t" }, {}, 0.875],
    ["another scale", 4, { tag: "t" }, { best: 5 }, 0.8],
    ["a negative value", -20, { tag: "t" }, {}, 0],
    ["a value above the best", 250, { tag: "t" }, {}, 1],
    ["no rating under the tag", 10, { tag: "other" }, {}, NEWCOMER],
  ])("reads %s", async (_, value, feedback, erc8004, expected) => {
    const { id, origin } = await rated();
    await registry.rate(id, value, feedback);
    expect(await store({ erc8004: { tag: "t", ...erc8004 } }).score(origin)).toBe(expected);
  });

  it("reads a registration file from the web, from IPFS and from a plain data URI", async () => {
    const gateway = await site();
    const { score } = store({ erc8004: { ipfs_gateway: gateway.origin } });
    const file = (own) => registrationFile("not a URL", `${own.origin}/mcp`);
    const served = (host, path, uri) => (own) => {
      host.files.set(path, `\uFEFF${JSON.stringify(file(own), null, 2)}\r\n`);
      return uri;
    };
    for (const uriFor of [
      served(gateway, "/agent.json", `${gateway.origin}/agent.json`),
      served(gateway, "/ipfs/bafy123/a.json", "ipfs://bafy123/a.json"),
      (own) => `data:application/json,${encodeURIComponent(JSON.stringify(file(own)))}`,
      (own) => `data:application/json,${JSON.stringify({ ...file(own), name: "100%" })}`,
    ]) {
      expect(await score((await rated(uriFor)).origin)).toBe(0.9);
    }
  });

  it("keeps an IPFS path under /ipfs/", async () => {
    const gateway = await site();
    const agent = await rated(() => "ipfs://bafy123/../../api");
    const { score } = store({ erc8004: { ipfs_gateway: gateway.origin } });
    expect(await score(agent.origin)).toBe(NEWCOMER);
    expect(gateway.requests).toEqual([]);
  });

  it("lends nothing to a site that claims another's id", async () => {
    const [honest, thief] = [await rated(), await site()];
    thief.files.set(PROOF, registry.claim(honest.id));
    expect(await store().score(thief.origin)).toBe(NEWCOMER);
  });

  it("pins nothing on a site that an id names without its consent", async () => {
    const victim = await rated();
    victim.files.delete(PROOF);
    expect(await store().score(victim.origin)).toBe(NEWCOMER);
  });

  it("lends an origin's score to a directory under a path only if that is named", async () => {
    const host = await rated((own) =>
      dataUri(registrationFile(own.origin, `${own.origin}/a/keys`)),
    );
    const { score } = store();
    expect(await score(`${host.origin}/a/keys`)).toBe(0.9);
    expect(await score(`${host.origin}/b/keys`)).toBe(NEWCOMER);
  });

  it.each([
    ["an id that does not exist", () => registry.claim(9999)],
    [
      "another registry",
      (id) => ({ registrations: [{ agentId: id, agentRegistry: "eip155:1:0x1" }] }),
    ],
    ["a page that is not JSON", () => "<html>"],
    ["a file over 64 KiB", (id) => ({ ...registry.claim(id), pad: "x".repeat(65_536) })],
  ])("treats a claim of %s as none, and blames no chain", async (_, proof) => {
    const agent = await rated();
    agent.files.set(PROOF, proof(agent.id));
    const { score, log } = store();
    expect(await score(agent.origin)).toBe(NEWCOMER);
    expect(log).not.toHaveBeenCalled();
  });

  it("does not reach a private host unless that is allowed", async () => {
    const agent = await rated();
    expect(await store({ allowPrivate: false }).score(agent.origin)).toBe(NEWCOMER);
    expect(agent.requests).toEqual([]);
  });

  it("looks once for many requests, and sees a broken binding when the cache runs out", async () => {
    const agent = await rated();
    const { score, clock } = store();
    expect(await Promise.all([score(agent.origin), score(agent.origin)])).toEqual([0.9, 0.9]);
    await registry.identities.write("setAgentURI", [agent.id, dataUri(registrationFile())]);
    expect(await score(agent.origin)).toBe(0.9);
    expect(agent.requests).toHaveLength(1);
    clock.time += 10 * MINUTE;
    expect(await score(agent.origin)).toBe(NEWCOMER);
  });

  it("keeps the last score while the chain is away, and does not log the node's URL", async () => {
    const agent = await rated();
    const node = vi.fn(fetch);
    const { score, clock, log } = store({ fetch: node });
    await score(agent.origin);
    node.mockImplementation((url) => Promise.reject(new Error(`cannot reach ${url}`)));
    clock.time += 10 * MINUTE;
    expect(await score(agent.origin)).toBe(0.9);
    expect(log.mock.calls[0][2].cause).toBe("eth_call: cannot reach the node");
  });

  it("names a node that serves another network", async () => {
    const agent = await rated();
    const agentRegistry = `eip155:8453:${registry.identities.address}`;
    agent.files.set(PROOF, { registrations: [{ agentId: agent.id, agentRegistry }] });
    const { score, log } = store({ erc8004: { network: "eip155:8453" } });
    expect(await score(agent.origin)).toBe(NEWCOMER);
    expect(log.mock.calls[0][2].cause).toBe("the node serves eip155:31337, not eip155:8453");
  });

  it("answers while the chain hangs, and uses the late score next time", async () => {
    const agent = agentIdentity((await rated()).origin);
    let wake = () => {};
    const asleep = new Promise((resolve) => {
      wake = resolve;
    });
    const { score } = store({
      waitMs: undefined,
      fetch: (...call) => asleep.then(() => fetch(...call)),
    });
    expect(await score(agent)).toBe(NEWCOMER);
    wake();
    await expect.poll(() => score(agent), { timeout: 10_000 }).toBe(0.9);
  });

  it("runs at most 64 look-ups at once, and slow domains give way to a new agent", async () => {
    const honest = await rated();
    const reach = webFetchPublic(fetch);
    const signals = [];
    const { score } = store({
      waitMs: undefined,
      fetchPublic(url, options) {
        if (url.startsWith(honest.origin)) return reach(url, options);
        signals.push(options.signal);
        return new Promise(() => {});
      },
    });
    const agents = Array.from({ length: 200 }, (_, n) => `https://a${n}.example`);
    expect(new Set(await Promise.all(agents.map(score)))).toEqual(new Set([NEWCOMER]));
    expect(signals).toHaveLength(64);
    const first = score(honest.origin);
    await expect.poll(() => signals[0].aborted).toBe(true);
    await first;
    await expect.poll(() => score(honest.origin), { timeout: 10_000 }).toBe(0.9);
  });

  it("does not let one slow host take the look-ups of others", async () => {
    const honest = await rated();
    const reach = webFetchPublic(fetch);
    const { score } = store({
      waitMs: undefined,
      fetchPublic: (url, options) =>
        url.startsWith(honest.origin) ? reach(url, options) : new Promise(() => {}),
    });
    await Promise.all(Array.from({ length: 20 }, (_, n) => score(`https://slow.example/${n}`)));
    await expect.poll(() => score(honest.origin), { timeout: 10_000 }).toBe(0.9);
  });
});
