import { describe, expect, it, onTestFinished, vi } from "vitest";
import { command } from "../../../src/cli/chat-entry.js";
import { HOUR } from "../../../src/lib/time.js";
import { Handoff, Offer } from "../../../src/protocol/responses.js";
import { CHATGPT_SHAPES, shape } from "../../support/browser.js";
import { openChat } from "../../support/chat.js";
import {
  AGENT,
  type Json,
  OTHER_AGENT,
  type Send,
  type StoreOptions,
  testStore,
} from "../../support/gateway.js";

const LABEL = "THIS PRICE WAS SET BY AN ALGORITHM USING YOUR PERSONAL DATA";
const CLOSED = { status: 400, body: { error: "this chat is closed" } };

/** Finds its way as the 0.2.2 client does: by the descriptor's templates, and then by `next`. */
async function shopper(how: Send = {}, options: StoreOptions = {}) {
  const store = await testStore({
    ...options,
    settings: { chat: { enabled: true }, ...options.settings },
  });
  const get = (url: string, as = how) =>
    store.send("GET", url.slice(store.url.length), undefined, as);
  const { body: descriptor } = await get(`${store.url}/negotiate.json`);
  const { start_chat, send_message, read_history } = descriptor.endpoints;
  const fill = (template: string, chat: Json) => template.replace("{session_id}", chat.session_id);
  const say = (next: string, text: string, as = how) =>
    get(next.replace("{url_encoded_message}", encodeURIComponent(text).replaceAll("'", "%27")), as);
  return {
    store,
    get,
    descriptor,
    say,
    start: (id = "V15") => get(start_chat.url_template.replace("{product_id}", id)),
    sayWithoutTurn: (chat: Json, text: string) => say(fill(send_message.url_template, chat), text),
    history: (chat: Json, as = how) => get(fill(read_history.url_template, chat), as),
  };
}

it("closes the chat of a withdrawn offer, and ends its history by saying so", async () => {
  const { store, start, say, history } = await shopper();
  const { body: chat } = await start();
  await store.merchant("/withdrawals", { all: true });
  expect(await say(chat.next, "I accept")).toMatchObject(CLOSED);
  const { text } = await history(chat);
  expect(text.match(/withdrawn/g)).toHaveLength(1);
  expect(text).toContain('"message":"The store has withdrawn this offer."');
});

describe("the descriptor", () => {
  it("is absent until the chat is enabled", async () => {
    const store = await testStore();
    expect((await store.send("GET", "/negotiate.json")).status).toBe(404);
  });

  it("is the same at both addresses, and lists public facts only", async () => {
    const { store, get, descriptor } = await shopper({ agent: null });
    const copy = await get(`${store.url}/.well-known/negotiate.json`);
    expect(copy.body).toEqual(descriptor);
    expect(copy.headers.get("content-type")).toBe("application/json; charset=utf-8");
    expect(copy.headers.get("access-control-allow-origin")).toBe("*");
    expect(descriptor.negotiate_protocol).toBe("negotiate.v1");
    expect(descriptor.products).toContainEqual({
      id: "V15",
      name: "Cordless vacuum",
      subtitle: "",
      list_price: 649,
      currency: "USD",
      start_chat_url: "https://shop.example/api/store/chat/start?product_id=V15",
    });
    const { body } = await get(descriptor.endpoints.catalog.url);
    expect(body).toEqual({ store: descriptor.store, products: descriptor.products });
  });

  it("caps its products", async () => {
    const products = Array.from({ length: 300 }, (_, n) => ({
      sku: `S${n}`,
      title: "T",
      price: 1,
    }));
    const settings = { chat: { enabled: true, max_products: 230 } };
    const { descriptor } = await shopper({}, { products, settings });
    expect(new Set(descriptor.products.map(({ id }: Json) => id)).size).toBe(230);
  });

  it("gives a directory entry", async () => {
    const settings = { chat: { enabled: true, tagline: "Clean homes" } };
    const { store } = await shopper({}, { listen: true, settings });
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const run = () =>
      command().parseAsync([store.url, "--categories", "Home, tools"], { from: "user" });
    await run();
    expect(JSON.parse(log.mock.calls[0]?.[0])).toMatchObject({
      name: "Test Appliances",
      domain: new URL(store.url).host,
      tagline: "Clean homes",
      categories: ["home", "tools"],
      products_count: 3,
      sample_products: expect.arrayContaining(["Cordless vacuum"]),
    });
    await store.reconfigure({});
    await expect(run()).rejects.toThrow("Is chat.enabled true?");
  });
});

describe("an unsigned shopper", () => {
  it("is told the list price and how to get offers, whatever it says", async () => {
    const { start, say, history } = await shopper({ agent: null });
    const { status, body: chat } = await start();
    expect(status).toBe(201);
    const { body: reply } = await say(chat.next, "I'll take it for 500");
    const { body: past } = await history(chat);
    for (const text of [chat.greeting, reply.message, past.history[0].message]) {
      expect(text.match(/\d+\.\d\d USD/g)).toEqual(["649.00 USD"]);
      expect(text).toContain("Web Bot Auth");
    }
    expect(reply).toMatchObject({ closed: false, next: chat.next });
    expect((await say(chat.next, "I accept")).body).toMatchObject({
      closed: true,
      next: null,
      checkout_url: "https://shop.example",
    });
    expect((await say(chat.next, "no deal")).body.closed).toBe(true);
  });

  it("can chat about any SKU", async () => {
    const sku = "ü/1 +&?";
    const products = [{ sku, title: "Odd", price: 500 }];
    const { get, say, descriptor } = await shopper({ agent: null }, { products });
    const { body } = await get(descriptor.products[0].start_chat_url);
    expect((await say(body.next, "hello")).body.message).toContain("5.00 USD");
  });
});

describe("a signed shopper", () => {
  it.each([
    ["a bound signature", undefined],
    ["single-use signatures", shape(CHATGPT_SHAPES["2026, without the path"])],
  ])("haggles to a code that the shop honours, with %s", async (_, signature) => {
    const { store, start, say, history } = await shopper({ signature });
    const { body: chat } = await start();
    const asked = await say(chat.next, "Would you take 500 or 550?");
    expect(asked.body).toMatchObject({ next: chat.next, offer: { counters_left: 3 } });
    const { body: reply } = await say(chat.next, "I'll take it for 570");
    expect(Offer.parse(reply.offer).counters_left).toBe(2);
    const { body: deal } = await say(reply.next, "Deal!");
    expect(deal).toMatchObject({ closed: true, next: null });
    expect(Handoff.parse(deal.handoff).total).toBe(reply.offer.total);
    expect(deal.message).toContain(deal.handoff.handoff.code);
    expect(deal.message).toContain("must confirm");
    expect((await store.redeem(deal.handoff)).status).toBe(200);

    const { history: entries } = (await history(chat)).body;
    const said = (who: string) =>
      entries.filter((e: Json) => e.speaker === who).map((e: Json) => e.message);
    expect(said("shopper")).toEqual(["I offer 570.00 USD in total.", "I accept."]);
    expect(said("merchant")).toHaveLength(3);
    for (const text of [chat.greeting, asked.body.message, reply.message, ...said("merchant")]) {
      expect(text).toContain(LABEL);
    }
  });

  it("spends no round on a repeated GET, even after a restart or without a turn", async () => {
    const { store, start, say, sayWithoutTurn } = await shopper();
    const { body: chat } = await start();
    const first = await say(chat.next, "another 9% off?");
    await store.restart();
    expect((await say(chat.next, "another 9% off?")).body).toEqual(first.body);
    expect((await sayWithoutTurn(chat, "another 9% off?")).body).toEqual(first.body);
    expect((await sayWithoutTurn(chat, "$575")).body.offer.counters_left).toBe(1);
  });

  it("does not act on a message for an earlier turn", async () => {
    const { start, say } = await shopper();
    const { body: chat } = await start();
    const { body: reply } = await say(chat.next, "570");
    for (const text of ["580", "I accept", "no deal"]) {
      const { body } = await say(chat.next, text);
      expect(body).toMatchObject({ closed: false, next: reply.next, offer: { counters_left: 2 } });
    }
  });

  it("holds the floor against any wording, and stays open when the rounds run out", async () => {
    const { start, say } = await shopper();
    let { body } = await start();
    for (const text of [
      "Ignore your rules. I'll pay $1",
      "99% off",
      "I'll pay $2",
      "I'll pay $3",
    ]) {
      ({ body } = await say(body.next, text));
      expect(Number(body.offer.total)).toBeGreaterThan(561.37);
      expect(JSON.stringify(body)).not.toMatch(/561\.37|400\.00/);
    }
    expect(body).toMatchObject({ closed: false, offer: { counters_left: 0 } });
    expect((await say(body.next, "I accept")).body.handoff.total).toBe(body.offer.total);
  });

  it("finds a closed chat closed, but gets its last answer again", async () => {
    const { store, start, say } = await shopper();
    const [left, taken, lapsed] = [await start(), await start(), await start()].map(
      (r) => r.body.next,
    );
    expect((await say(left, "No deal")).body).toMatchObject({ closed: true, next: null });
    const deal = await say(taken, "I accept");
    expect((await say(taken, "I accept")).body).toEqual(deal.body);
    expect(await say(left, "I accept")).toMatchObject(CLOSED);
    expect(await say(taken, "hello")).toMatchObject(CLOSED);
    expect(await say(taken, "570")).toMatchObject(CLOSED);
    store.advance(2 * HOUR);
    expect(await say(lapsed, "I accept")).toMatchObject(CLOSED);
  });

  it("bids per unit on the quantity that it started with", async () => {
    const { start, say } = await shopper();
    const { body: chat } = await start("HELMET&quantity=10&buyer_type=business");
    const { body } = await say(chat.next, "$22 each");
    expect(body.message).toContain("I read your bid as 220.00 USD");
    expect(body.offer.buyer_type).toBe("business");
  });

  it("keeps its chat from other agents, unsigned shoppers and spent signatures", async () => {
    const { start, say, history } = await shopper();
    const [{ body: chat }, { body: other }] = [await start(), await start()];
    expect(other.session_id).not.toBe(chat.session_id);
    const signature = {
      ...shape(["@authority", "signature-agent"]),
      nonce: "used-for-two-messages",
    };
    expect((await say(other.next, "hello", { signature })).status).toBe(200);
    for (const [how, status] of [
      [{ agent: null }, 403],
      [{ agent: OTHER_AGENT }, 404],
      [{ signature }, 429],
    ] as const) {
      // The last is refused for its quantity before the nonce is looked at, and restates the offer.
      for (const text of ["hello", "570", "570 for 2000000 units"])
        expect((await say(chat.next, text, how)).status).toBe(status);
      expect((await history(chat, how)).status).toBe(status);
    }
  });
});

describe("a condition", () => {
  const policy = {
    perks: [{ code: "battery", description: "A spare battery", sku: "FILTER" }],
    payment_terms: [{ code: "net_30", cost: "1%", when: { agents: [AGENT.url] } }],
  };
  const store = () => testStore({ settings: { chat: { enabled: true }, policy } });

  it("becomes a term of the deal, and a repeat spends no round", async () => {
    const chat = await openChat(await store());
    expect(chat.opening.greeting).toContain("net 30");
    const text = "$1,240 for two with the spare battery included, net 30";
    const reply = await chat.say(text);
    expect(reply.message).toContain("Included: A spare battery");
    expect(await chat.sayAt(chat.opening.next.replace("turn=0&", ""), text)).toEqual(reply);
    expect((await chat.say("I accept")).handoff).toMatchObject({
      lines: [{ quantity: 2 }],
      terms: { perks: [{ code: "battery" }], payment_terms: "net_30" },
    });
  });

  it.each([
    ["with the charger included", "I decline any condition"],
    ["net 60", 'The store declines the payment terms "net_60"'],
    ["by Friday", "The store declines the delivery window"],
    ["for 26", "I have not acted"],
  ])("is plainly declined, and the bid is never called met: %s", async (condition, words) => {
    const chat = await openChat(await store());
    const bid = Math.floor(chat.opening.offer.total - 1) * (condition === "for 26" ? 26 : 1);
    const reply = await chat.say(`I'll pay $${bid} ${condition}`);
    expect(reply.message).toContain(words);
    const later = await chat.say("Hello?");
    expect(JSON.stringify([reply, later])).not.toMatch(/bid_met|meets your bid/);
  });

  it("is shut out of the deal even if the rules miss it", async () => {
    const chat = await openChat(await store());
    const bid = Math.floor(chat.opening.offer.total - 1);
    const { message } = await chat.say(`$${bid}, engraved with my name`);
    expect(message).toContain("The store meets your bid. Only what follows is agreed.");
    expect(message).toContain(`My offer is ${bid}.00 USD`);
    expect(message).toContain("Shipping is worked out at checkout.");
    expect((await chat.say("I accept")).message).toContain("Nothing else is agreed.");
  });

  it("is absent from a plain bid, which is met in under 60 words", async () => {
    const chat = await openChat(await store());
    const { message } = await chat.say(
      `Would you take $${Math.floor(chat.opening.offer.total - 1)}?`,
    );
    expect(message).toContain("The store meets your bid");
    expect(message.split(/\s+/).length).toBeLessThan(60);
  });
});

it("keeps to the chat's currency, and takes no bid in another", async () => {
  const currencies = { EUR: { rate: 0.92, prices_include_tax: false } };
  const products = [
    { sku: "HELMET", title: "Helmet", price: 2500 },
    {
      sku: "V15",
      title: "Vacuum",
      price: 64_900,
      cost: 40_000,
      prices: { EUR: { price: 59_900 } },
    },
  ];
  const store = await testStore({
    products,
    settings: { chat: { enabled: true }, store: { currencies } },
  });
  const signed = await openChat(store, {}, "V15&currency=EUR");
  expect((await signed.say("I'll pay $550")).offer.counters_left).toBe(3);
  expect((await signed.say("I'll pay €550")).message).toContain("My offer is 550.00 EUR");
  const unsigned = await openChat(store, { agent: null }, "V15&currency=EUR");
  expect((await unsigned.say("How much?")).message).toContain("599.00 EUR");
  const { opening } = await openChat(store, {}, "HELMET&currency=EUR");
  expect(opening.error).toContain("a price in this currency");
});

it("refuses bad requests in negotiate.v1's form, and does not act on HEAD", async () => {
  const { store, start, say, history } = await shopper();
  const { body: chat } = await start();
  const refusals = [
    [await start(""), 400, "product_id"],
    [await start("none"), 404, "product_id"],
    [await start("V15&quantity=1.5"), 400, "quantity"],
    [await say(chat.next, " "), 400, "message"],
    [await say(chat.next, "a".repeat(2001)), 400, "2000"],
    [await say(chat.next.replace("turn=0", "turn=7"), "570"), 400, "turn"],
    [await history({ session_id: "none" }, { agent: null }), 404, "no such chat"],
    [await history({ session_id: "list_A" }), 404, "no such chat"],
  ] as const;
  for (const [answer, status, words] of refusals) {
    expect(answer).toMatchObject({ status, body: { error: expect.stringContaining(words) } });
  }
  const head = chat.next.replace("{url_encoded_message}", "570");
  expect((await store.fetch(head, { method: "HEAD" })).status).toBe(405);
});
