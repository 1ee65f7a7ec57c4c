import { describe, expect, it } from "vitest";
import { connect, type Offer, ProblemError } from "../../src/client.js";
import { HOUR } from "../../src/lib/time.js";
import { refuse } from "../../src/protocol/problems.js";
import { serve, tampering } from "../support/buyer.js";
import { AGENT, type Json, type TestStore, testStore } from "../support/gateway.js";

const items = [{ sku: "V15", quantity: 1 }];

async function opening(store: TestStore, fetch = store.fetch) {
  const client = await connect(store.url, {
    key: AGENT.key,
    agent: AGENT.url,
    now: store.now,
    fetch,
  });
  return { client, offer: (await client.requestOffer({ items })) as Offer };
}

function problem(code: Json, retryAfter: string) {
  const { problem } = refuse(code, "Try again.");
  return Response.json(problem, { status: problem.status, headers: { "retry-after": retryAfter } });
}

describe("against a real gateway", () => {
  it("haggles to a code that the shop honours", async () => {
    const store = await testStore();
    const { client, offer } = await opening(store);
    expect((await client.listProducts({ query: "vacuum" })).products).toMatchObject([
      { sku: "V15" },
    ]);
    const better = await client.counter(offer, "590.00");
    expect(Number(better.total)).toBeLessThan(Number(offer.total));
    const { body } = await store.redeem(await client.accept(better));
    expect(body.discount).toBe((649 - Number(better.total)).toFixed(2));
  });

  it("gets list prices without a key", async () => {
    const store = await testStore();
    const client = await connect("shop.example/some/page", { fetch: store.fetch });
    expect(await client.requestOffer({ items })).toMatchObject({
      type: "ListPrices",
      total: "649.00",
    });
  });

  it("rejects, expires, and throws the store's problem", async () => {
    const store = await testStore();
    const { client, offer } = await opening(store);
    expect((await client.reject(offer, "too dear")).status).toBe("rejected");
    const error = await client.accept(offer).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ProblemError);
    expect(error).toMatchObject({ code: "offer_closed", problem: { offer_status: "rejected" } });
    expect((await client.expire((await opening(store)).offer)).status).toBe("expired");
  });

  it("still verifies an offer that has expired", async () => {
    const store = await testStore();
    const { client, offer } = await opening(store);
    store.advance(2 * HOUR);
    expect((await client.getOffer(offer.offer_id)).status).toBe("expired");
  });

  it("repeats a message under the caller's id", async () => {
    const { client } = await opening(await testStore());
    const request = { items, id: crypto.randomUUID() };
    expect(await client.requestOffer(request)).toEqual(await client.requestOffer(request));
  });

  it("needs an agent with a key, and an address", async () => {
    await expect(connect("https://shop.example", { key: AGENT.key })).rejects.toThrow("`agent`");
    await expect(connect("ftp://shop.example")).rejects.toThrow("not the address of a store");
  });
});

describe("discovery", () => {
  const front = (store: TestStore, pages: Record<string, () => Response>) => ({
    fetch: async (url: string, init: RequestInit) =>
      url.startsWith(store.url)
        ? store.fetch(url, init)
        : (pages[new URL(url).pathname]?.() ?? new Response("<html>Welcome</html>")),
  });

  it("follows llms.txt when the well-known path gives a web page", async () => {
    const store = await testStore();
    const llms = await (await store.fetch(`${store.url}/llms.txt`)).text();
    const options = front(store, { "/llms.txt": () => new Response(llms) });
    expect((await connect("https://www.example", options)).discovery.store.url).toBe(store.url);
  });

  it("follows a redirect, but not away from https", async () => {
    const store = await testStore();
    const path = "/.well-known/agent-offers.json";
    const to = (origin: string) => front(store, { [path]: () => Response.redirect(origin + path) });
    expect((await connect("https://www.example", to(store.url))).discovery.protocol).toBe(
      "agent-offers",
    );
    await expect(connect("https://www.example", to("http://www.example"))).rejects.toThrow(
      "not https",
    );
  });

  it("looks under the given path first, and at the origin only if no store is there", async () => {
    const store = await testStore();
    const path = "/.well-known/agent-offers.json";
    const document = await (await store.fetch(store.url + path)).json();
    const named = (name: string) => () =>
      Response.json({ ...document, store: { ...document.store, name } });
    const options = front(store, {
      [path]: named("Root"),
      [`/de${path}`]: named("German"),
      [`/api${path}`]: () => Response.json({ error: "no such route" }),
      [`/fr${path}`]: () => problem("rate_limited", "60"),
    });
    const nameAt = async (page: string) =>
      (await connect(`www.example${page}`, options)).discovery.store.name;
    expect(await nameAt("/de")).toBe("German");
    expect(await nameAt("/de/?ref=mail#top")).toBe("German");
    expect(await nameAt("/products/v15")).toBe("Root");
    expect(await nameAt("/api")).toBe("Root");
    await expect(nameAt("/fr")).rejects.toMatchObject({ code: "unreachable" });
  });

  it("says when there is nothing to discover", async () => {
    const nothing = connect("https://www.example", front(await testStore(), {}));
    await expect(nothing).rejects.toMatchObject({ code: "not_discovered" });
  });
});

describe("retries", () => {
  it("sends one message, signed afresh, through a lost answer and passing refusals", async () => {
    const store = await testStore();
    const sent: Json[] = [];
    const { client, offer } = await opening(store, async (url, init) => {
      if (!String(url).endsWith("/counter")) return store.fetch(url, init);
      sent.push({ body: init?.body, signature: new Headers(init?.headers).get("signature") });
      if (sent.length === 2) return problem("in_progress", "0");
      if (sent.length === 3) return problem("rate_limited", "0");
      const response = await store.fetch(url, init);
      if (sent.length === 1) throw new TypeError("connection reset");
      return response;
    });
    expect((await client.counter(offer, 500)).counters_left).toBe(offer.counters_left - 1);
    expect(new Set(sent.map(({ body }) => body)).size).toBe(1);
    expect(new Set(sent.map(({ signature }) => signature)).size).toBe(4);
  });

  it.each([
    ["unavailable", "0", 4],
    ["rate_limited", "60", 1],
    ["unknown_item", "0", 1],
  ])("given %s with Retry-After %s, makes %i attempts", async (code, retryAfter, attempts) => {
    const store = await testStore();
    let posts = 0;
    const refused = opening(store, async (url, init) => {
      if (init?.method !== "POST") return store.fetch(url, init);
      posts++;
      return problem(code, retryAfter);
    });
    await expect(refused).rejects.toMatchObject({ code });
    expect(posts).toBe(attempts);
  });

  it("gives up on a body that never ends, or that is too large", async () => {
    const stalled = await serve(
      () => new Response(new ReadableStream({ start: (to) => to.enqueue(Buffer.from("{")) })),
    );
    await expect(connect(stalled, { timeout: 100 })).rejects.toThrow("no answer within 100 ms");
    const huge = await serve(() => new Response("x".repeat(3_000_000)));
    await expect(connect(huge)).rejects.toThrow("more than 2 MiB");
  });

  it("stops at the caller's signal, with its reason and no further attempt", async () => {
    const stop = new AbortController();
    let requests = 0;
    const silent = await serve(() => {
      requests++;
      stop.abort(new Error("enough"));
      return new Promise(() => {});
    });
    await expect(connect(silent, { signal: stop.signal })).rejects.toThrow(/^enough$/);
    expect(requests).toBe(1);
  });

  it("refuses JSON too deep to walk", async () => {
    const deep = await serve(() => new Response(`{"a":${"[".repeat(9000)}${"]".repeat(9000)}}`));
    await expect(connect(deep)).rejects.toThrow("no usable JSON");
  });
});

describe("what a store sends is checked", () => {
  it.each<[string, (offer: Json) => void]>([
    ["total", (offer) => (offer.total = "1.00")],
    ["lines", (offer) => (offer.lines[0].title = "Another vacuum")],
    ["terms", (offer) => (offer.terms.added_later = true)],
    ["disclosure_sha256", (offer) => (offer.disclosure.labels = [])],
    ["exp", (offer) => (offer.expires_at = "2099-01-01T00:00:00Z")],
    ["offer_id", (offer) => (offer.offer_id = "another")],
  ])("an offer whose %s is not the signed one", async (claim, alter) => {
    const store = await testStore();
    const fetch = tampering((body) => void (body.type === "Offer" && alter(body)), store.fetch);
    await expect(opening(store, fetch)).rejects.toMatchObject({
      code: "proof_invalid",
      message: expect.stringContaining(`"${claim}"`),
    });
  });

  it("an offer signed by another store, or for other goods", async () => {
    const store = await testStore();
    const instead = (offer: Json) =>
      tampering((b) => (b.type === "Offer" ? offer : b), store.fetch);
    const foreign = await (await testStore()).offer();
    await expect(opening(store, instead(foreign))).rejects.toMatchObject({ code: "proof_invalid" });
    const filter = await store.offer({ items: [{ sku: "FILTER", quantity: 1 }] });
    await expect(opening(store, instead(filter))).rejects.toMatchObject({ code: "offer_mismatch" });
  });

  it.each<[string, (handoff: Json) => void]>([
    ["total", (handoff) => (handoff.total = "649.00")],
    ["quantity", (handoff) => (handoff.lines[0].quantity = 2)],
    ["URL", (handoff) => (handoff.handoff.url = "javascript:pay()")],
  ])("a handoff with a wrong %s", async (_, alter) => {
    const store = await testStore();
    const fetch = tampering((body) => void (body.type === "Handoff" && alter(body)), store.fetch);
    const { client, offer } = await opening(store, fetch);
    await expect(client.accept(offer)).rejects.toMatchObject({ code: "handoff_mismatch" });
  });
});
