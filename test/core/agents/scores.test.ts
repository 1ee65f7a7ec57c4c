import { describe, expect, it, onTestFinished } from "vitest";
import { sqlControls } from "../../../src/adapters/storage/controls.js";
import { HOUR } from "../../../src/lib/time.js";
import { agentIdentity, DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { anvil, startChain } from "../../support/chain.js";
import {
  dataUri,
  deployRegistries,
  registrationFile,
  startSite,
} from "../../support/chain-registry.js";
import { wordsOf } from "../../support/chance.js";
import { AGENT, OTHER_AGENT, TOKEN, testStore } from "../../support/gateway.js";
import { testWorker } from "../../support/worker.js";

/** An agent that no store lists, with its key directory on loopback. */
async function stranger() {
  const site = await startSite();
  onTestFinished(site.stop);
  site.files.set(DIRECTORY_PATH, { keys: [AGENT.publicKey] });
  return { ...AGENT, url: site.origin, files: site.files };
}

async function shop(identity: object, policy?: object) {
  const store = await testStore({
    listen: true,
    settings: { identity: { allow_private_hosts: true, ...identity }, policy },
  });
  let orders = 0;

  async function accepted(agent = AGENT) {
    const offer = await store.offer({}, { agent });
    return (await store.accept(offer, {}, { agent })).body;
  }
  async function hold(handoff) {
    const { body } = await store.redeem(handoff, { order_id: `order-${++orders}` });
    return (verb: string) => store.merchant(`/redemptions/${body.redemption_id}/${verb}`);
  }
  async function expireAll() {
    store.advance(2 * HOUR);
    await store.runJobs();
  }
  return {
    store,
    accepted,
    hold,
    expireAll,
    pay: async (agent = AGENT) => (await hold(await accepted(agent)))("confirm"),
    abandon: async (agent = AGENT) => store.expire(await accepted(agent), {}, { agent }),
    answerTo: async (agent = AGENT) => (await store.request({}, { agent })).body,
    score: async (agent = AGENT) =>
      (await sqlControls(store.database).statusOf(agentIdentity(agent.url))).score,
  };
}

describe("an agent's score", () => {
  it("is a moving average of paid and unpaid deals, and outlives a restart", async () => {
    const { store, pay, accepted, expireAll, abandon, score } = await shop({ reputation: {} });
    await pay();
    expect(await score()).toBeCloseTo(0.6, 4);
    await accepted();
    await expireAll();
    expect(await score()).toBeCloseTo(0.48, 4);
    await store.restart();
    await abandon();
    await expireAll();
    expect(await score()).toBeCloseTo(0.384, 4);
    expect(await score(OTHER_AGENT)).toBeUndefined();
  });

  it("follows the store's newcomer and weight", async () => {
    const { pay, score } = await shop({ reputation: { newcomer: 0.2, weight: 0.5 } });
    await pay();
    expect(await score()).toBeCloseTo(0.6, 4);
  });

  it("is not touched by walking away", async () => {
    const { store, expireAll, score } = await shop({ reputation: {} });
    await store.reject(await store.offer());
    await store.expire(await store.offer());
    await store.counter(await store.offer(), { total: "500.00" });
    await store.offer();
    await expireAll();
    expect(await score()).toBeUndefined();
  });

  it("is not kept unless the store asks", async () => {
    const { pay, score } = await shop({});
    await pay();
    expect(await score()).toBeUndefined();
  });

  it.each([
    ["confirm", 0.6],
    ["release", 0.4],
  ])(
    "waits for a checkout under way at expiry, then counts its %s once",
    async (verb, expected) => {
      const { store, accepted, hold, expireAll, score } = await shop({ reputation: {} });
      const handoff = await accepted();
      const finish = await hold(handoff);
      await expireAll();
      expect(await score()).toBeUndefined();
      await finish(verb);
      await finish(verb);
      await store.expire(handoff);
      await expireAll();
      expect(await score()).toBeCloseTo(expected, 4);
    },
  );

  it("loses no outcome among many at once", async () => {
    const { pay, score } = await shop({ reputation: {} });
    await Promise.all(Array.from({ length: 8 }, () => pay()));
    expect(await score()).toBeCloseTo(1 - 0.5 * 0.8 ** 8, 4);
  });

  it("is shown in the console", async () => {
    const { store, pay } = await shop({ reputation: {} });
    await pay();
    const pages = `${store.url}/agent-offers/console`;
    const signedIn = await store.fetch(`${pages}/sign-in`, {
      method: "POST",
      redirect: "manual",
      headers: { origin: store.url },
      body: new URLSearchParams({ token: TOKEN }),
    });
    const cookie = signedIn.headers
      .getSetCookie()
      .map((each) => each.split(";")[0])
      .join("; ");
    const page = await store.fetch(`${pages}/agents?agent=${AGENT.url}`, { headers: { cookie } });
    expect(await page.text()).toContain("Its reputation is 0.60.");
  });

  it("opens a rule", async () => {
    const rules = [{ name: "pays", when: { min_reputation: 0.6 }, opening_discount: "8%" }];
    const { pay, answerTo } = await shop({ reputation: {} }, { rules });
    const before = await answerTo();
    await pay();
    expect((await answerTo()).total).toBe("597.08");
    expect((await answerTo(OTHER_AGENT)).total).toBe(before.total);
    expect(Number(before.total)).toBeGreaterThan(597.08);
  });
});

describe("identity.min_reputation", () => {
  it("gives list prices below it, tells no score, and honours offers already made", async () => {
    const { store, abandon, answerTo } = await shop({ min_reputation: 0.4 });
    const agent = await stranger();
    const earlier = await store.offer({}, { agent });
    await abandon(agent);
    expect((await answerTo(agent)).type).toBe("Offer");
    await abandon(agent);

    const gated = await answerTo(agent);
    expect(gated).toMatchObject({ type: "ListPrices", total: "649.00" });
    expect(wordsOf(gated)).not.toMatch(/reputation|score|0\.32|0\.4\b/);
    const { body } = await store.counter(earlier, { total: "570.00" }, { agent });
    expect(body.total).toBe(earlier.total);
    expect((await store.accept(body, {}, { agent })).status).toBe(200);
    expect((await answerTo(await stranger())).type).toBe("Offer");
  });

  it("exempts listed agents, and shuts out new URLs if the newcomer is below it", async () => {
    const { abandon, answerTo } = await shop({ min_reputation: 0.6 });
    await abandon();
    expect((await answerTo()).type).toBe("Offer");
    expect((await answerTo(await stranger())).type).toBe("ListPrices");
  });

  it.skipIf(!anvil)(
    "admits an agent that a registry vouches for, until its own deals say otherwise",
    async () => {
      const chain = await startChain();
      onTestFinished(chain.stop);
      const registry = await deployRegistries(chain);
      const [agent, thief] = [await stranger(), await stranger()];
      const id = await registry.register(dataUri(registrationFile(agent.url)));
      await registry.rate(id, 70);
      for (const { files } of [agent, thief]) {
        files.set("/.well-known/agent-registration.json", registry.claim(id));
      }
      const reputation = { newcomer: 0.1, erc8004: registry.settings };
      const { abandon, answerTo, score } = await shop({ min_reputation: 0.6, reputation });

      expect((await answerTo(thief)).type).toBe("ListPrices");
      await expect
        .poll(async () => (await answerTo(agent)).type, { timeout: 10_000 })
        .toBe("Offer");
      await abandon(agent);
      expect(await score(agent)).toBeCloseTo(0.56, 4);
      expect((await answerTo(agent)).type).toBe("ListPrices");
    },
  );

  it.skipIf(!anvil)("reads the registry from the Durable Object too", async () => {
    const chain = await startChain();
    onTestFinished(chain.stop);
    const registry = await deployRegistries(chain);
    const agent = await stranger();
    const id = await registry.register(dataUri(registrationFile(agent.url)));
    await registry.rate(id, 70);
    agent.files.set("/.well-known/agent-registration.json", registry.claim(id));
    const reputation = { newcomer: 0.1, erc8004: registry.settings };
    const worker = await testWorker({
      settings: { identity: { allow_private_hosts: true, min_reputation: 0.6, reputation } },
    });
    const answerTo = async (agent) =>
      (await worker.post("", { items: [{ sku: "V15", quantity: 1 }] }, { agent })).body.type;

    expect(await answerTo(await stranger())).toBe("ListPrices");
    await expect.poll(() => answerTo(agent), { timeout: 10_000, interval: 500 }).toBe("Offer");
  });
});
