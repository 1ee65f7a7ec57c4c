import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { describe, expect, it, onTestFinished } from "vitest";
import type { Checkout } from "../../../src/core/negotiation/checkout.js";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { smtpMailer } from "../../../src/runtime/node/smtp.js";
import {
  type Json,
  PRODUCTS,
  type StoreOptions,
  type TestStore,
  testStore,
} from "../../support/gateway.js";
import { ask, buy, HELMETS, haggle, REVIEWING, signedIn } from "./support.js";

const OWNER = "owner@shop.example";
const HOSTILE = "<!channel> @here [pay](https://evil.example)\r\nBcc: x@evil.example";

/** A real SMTP server, which wants a password and has no mailbox for `gone@`. */
async function mailServer() {
  const inbox: ParsedMail[] = [];
  const state = { isDown: false };
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    onAuth: ({ username, password }, _, done) =>
      state.isDown || password !== "p@ss/word"
        ? done(new Error("Not now"))
        : done(null, { user: username }),
    onRcptTo: ({ address }, _, done) =>
      done(address.startsWith("gone@") ? new Error("No such mailbox") : undefined),
    onData: (stream, _, done) =>
      void simpleParser(stream)
        .then((mail) => inbox.push(mail))
        .then(() => done()),
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const { port } = server.server.address() as AddressInfo;
  const secrets = {
    AGENT_OFFERS_SMTP_URL: `smtp://shop:p%40ss%2Fword@127.0.0.1:${port}`,
    AGENT_OFFERS_MAIL_FROM: "Offers <offers@shop.example>",
  };
  return { inbox, state, secrets };
}

async function mailedStore(options: StoreOptions = {}) {
  const { inbox, state, secrets } = await mailServer();
  const store = await testStore({ settings: REVIEWING, smtp: smtpMailer, secrets, ...options });
  expect((await store.merchant("/notices", { email: [OWNER] })).status).toBe(200);
  return { store, inbox, state };
}

async function jobsAfter(store: TestStore, wait: number) {
  store.advance(wait);
  await store.runJobs();
}

describe("by email", () => {
  it("tells of a bid once, with no cost, floor or offer, and keeps strangers' text out of headers", async () => {
    const products = PRODUCTS.map((product) => ({ ...product, title: HOSTILE }));
    const { store, inbox } = await mailedStore({
      products,
      settings: { ...REVIEWING, store: { name: "Shop\r\nBcc: y@evil.example" } },
    });
    await haggle(store);
    await jobsAfter(store, 0);
    await store.restart();
    await jobsAfter(store, HOUR);
    expect(inbox).toHaveLength(1);
    const [{ subject, text = "", html, headers }] = inbox;
    expect([subject, html, headers.has("bcc")]).toEqual([
      "Shop Bcc: y@evil.example: a bid waits for you",
      false,
      false,
    ]);
    expect(text).toMatch(
      /^agent\.example bids 2000\.00 USD for 100 × “<!channel>.*Bcc.*\n\n.*console\/reviews\n$/,
    );
    expect(text.match(/\d+\.\d\d/g)).toEqual(["2000.00", "2500.00"]);
  });

  it("gathers a flood of every kind into one digest", async () => {
    const failing: Checkout = {
      name: "own",
      kinds: ["checkout_link"],
      create: () => Promise.reject(new Error("the floor is 561.37")),
      revoke: async () => {},
    };
    const { store, inbox } = await mailedStore({ checkouts: [failing] });
    await haggle(store);
    await jobsAfter(store, 0);
    for (let n = 0; n < 8; n++) {
      await haggle(store);
      await jobsAfter(store, MINUTE);
    }
    for (let n = 0; n < 2; n++) await store.accept(await store.offer());
    await store.reconfigure({ policy: { ...REVIEWING.policy, daily_discount_budget: "0" } });
    await store.proposeProducts([{ ...PRODUCTS[0], price: 649 }, ...PRODUCTS.slice(1)]);
    await jobsAfter(store, 2 * MINUTE);
    expect(inbox.map(({ subject }) => subject)).toEqual([
      "Test Appliances: a bid waits for you",
      "Test Appliances: a change is held, a platform is failing, today's discount budget is spent, 8 bids wait for you",
    ]);
    expect(inbox[1]?.text).toMatch(/The last 2 checkouts.*And 3 more\./s);
    expect(new Set(inbox[1]?.text?.match(/\d+\.\d\d/g))).toEqual(new Set(["2000.00", "2500.00"]));
    expect((await (await signedIn(store)).get("/agents")).text).toContain("The last 2 checkouts");
  });

  it("shows a failure on every page, and sends what was missed once the server is back", async () => {
    const { store, inbox, state } = await mailedStore();
    const merchant = await signedIn(store);
    state.isDown = true;
    await haggle(store);
    await jobsAfter(store, 0);
    expect((await merchant.get("/agents")).text).toContain("A message to you could not be sent.");
    const health = JSON.stringify(await store.health());
    expect([health.includes("Not now"), health.includes("p@ss")]).toEqual([true, false]);
    const tested = await merchant.submit("/notices/test");
    expect(tested.headers.get("location")).toMatch(/notices$/);
    state.isDown = false;
    await jobsAfter(store, MINUTE);
    expect(inbox).toHaveLength(1);
    expect((await merchant.get("/agents")).text).not.toContain("could not be sent");
  });

  it("does not send again to the others when one address is refused", async () => {
    const { store, inbox } = await mailedStore();
    await store.merchant("/notices", { email: [OWNER, "gone@shop.example"] });
    await haggle(store);
    for (const wait of [0, HOUR]) await jobsAfter(store, wait);
    expect(inbox).toHaveLength(1);
    expect((await ask(store, "/notices")).body.email.error).toContain("refused gone@shop.example");
  });

  it("keeps a wrong address in its field", async () => {
    const { store } = await mailedStore();
    const { text } = await (await signedIn(store)).submit("/notices/email", {
      email: `${OWNER}, me`,
    });
    expect(text).toMatch(/Each email address must be an address.*value="owner@shop.example, me"/s);
    expect((await ask(store, "/notices")).body.email.to).toEqual([OWNER]);
  });

  it("goes through Resend where there is no SMTP, and gives its reason for a refusal", async () => {
    const requests: Request[] = [];
    const answers = [
      Response.json({ message: "The domain is not verified." }, { status: 403 }),
      Response.json({ id: "1" }),
    ];
    const store = await testStore({
      secrets: { AGENT_OFFERS_RESEND_KEY: "re_key", AGENT_OFFERS_MAIL_FROM: "offers@shop.example" },
      fetch: async (url, init) => answers[requests.push(new Request(url, init)) - 1],
    });
    await store.merchant("/notices", { email: [OWNER] });
    expect((await store.merchant("/notices/test")).body.email.error).toBe(
      "Resend answered 403. The domain is not verified.",
    );
    expect((await store.merchant("/notices/test")).body.email).toEqual({
      to: [OWNER],
      available: true,
      last_sent_at: expect.any(String),
    });
    expect([requests[1].url, requests[1].headers.get("authorization")]).toEqual([
      "https://api.resend.com/emails",
      "Bearer re_key",
    ]);
    expect(await requests[1].json()).toMatchObject({
      from: "offers@shop.example",
      to: [OWNER],
      subject: "Test Appliances: a test message",
    });
  });
});

describe("by webhook", () => {
  it("keeps a product's title as text, and the address a secret", async () => {
    const posts: Json[] = [];
    const server = createServer(async (request, response) => {
      posts.push(await json(request));
      response.end("ok");
    });
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const webhook_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/T0/hidden`;
    const products = PRODUCTS.map((product) => ({ ...product, title: HOSTILE }));
    const store = await testStore({ listen: true, settings: REVIEWING, products });
    expect((await store.merchant("/notices", { webhook_url })).text).not.toContain("hidden");
    await haggle(store);
    await jobsAfter(store, 0);
    const [{ text, blocks }] = posts;
    expect(text).toContain("&lt;!channel&gt;");
    expect(text).not.toMatch(/<|@here|\]\(/);
    expect(blocks.map((block: Json) => block.text.type)).toEqual([
      "plain_text",
      "plain_text",
      "mrkdwn",
    ]);

    await store.merchant("/notices", { webhook_url: null });
    await haggle(store);
    await jobsAfter(store, HOUR);
    expect(posts).toHaveLength(1);
    expect(await store.gateway.current().jobs.find("notices:webhook")).toBeUndefined();
  });

  it("takes no address on a private network or without https, and no email without a server", async () => {
    const store = await testStore({ fetchPublic: () => Promise.reject(new Error("not dialled")) });
    for (const webhook_url of [
      "http://hooks.example/x",
      "https://printer.local/x",
      "https://localhost/x",
      "hooks",
    ])
      expect((await store.merchant("/notices", { webhook_url })).status, webhook_url).toBe(400);
    expect((await store.merchant("/notices", { email: [OWNER] })).status).toBe(400);
    expect((await store.merchant("/notices/test")).status).toBe(404);
  });
});

it("opens the overview and Health while a shop's own catalog is failing", async () => {
  const fail = () => Promise.reject(new Error("down"));
  const merchant = await signedIn(
    await testStore({ products: [], catalog: { get: fail, search: fail } }),
  );
  for (const path of ["", "/health"])
    expect((await merchant.get(path)).text).toContain("Your catalog does not answer.");
  const { status, text } = await merchant.get("/negotiations?q=vacuum");
  expect([status, text]).toEqual([503, expect.stringContaining("<h1>Something went wrong")]);
});

it("ticks the checklist from what has really happened, and takes it off the overview at the first sale", async () => {
  const { store } = await mailedStore({
    products: [],
    settings: { policy: { max_discount: "0%" } },
  });
  const merchant = await signedIn(store);
  const done = async () =>
    (await ask(store, "/checklist")).body.steps
      .flatMap(({ id, done }: Json) => (done ? [id] : []))
      .join();
  expect(await done()).toBe("");
  await store.setProducts(PRODUCTS);
  expect(await done()).toBe("products");
  await store.reconfigure({});
  const offer = await store.offer(HELMETS);
  expect(await done()).toBe("products,limits,address");
  await store.accept(offer);
  await store.merchant("/notices/test");
  expect(await done()).toBe("products,limits,address,checkout,notices");
  expect((await merchant.get("")).text).toContain("5 of 6 steps are done");
  await buy(store, offer);
  expect((await merchant.get("")).text).not.toContain("Going live");
});

it("keeps the checklist on the overview after a sale on the merchant's own computer", async () => {
  const store = await testStore({ listen: true });
  await buy(store, await store.offer(HELMETS));
  expect((await (await signedIn(store)).get("")).text).toContain("only you can reach it");
});
