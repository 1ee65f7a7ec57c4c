import { createHash, randomUUID } from "node:crypto";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, test } from "vitest";
import { signatureHeaders } from "web-bot-auth";
import { signerFromJWK } from "web-bot-auth/crypto";
import { MINUTE } from "../../../src/lib/time.js";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { AGENT, type Json, read, testStore } from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";

const OFFERS = "/agent-offers/offers";
const items = [{ sku: "V15", quantity: 1 }];
const message = () => JSON.stringify({ id: randomUUID(), items });

describe("Cloudflare's signer", () => {
  test.each([
    ["its default components", undefined],
    ["a signed body", ["@authority", "@method", "@path", "content-digest", "signature-agent"]],
  ])("gets an Offer with %s", async (_, components) => {
    const store = await testStore({ listen: true });
    const body = `${JSON.stringify(JSON.parse(message()), null, 3)}\n`;
    const request = {
      method: "POST",
      url: store.url + OFFERS,
      headers: {
        "signature-agent": `"${AGENT.url}"`,
        "content-digest": `sha-256=:${createHash("sha256").update(body).digest("base64")}:`,
      },
    };
    const times = { created: new Date(), expires: new Date(Date.now() + MINUTE) };
    const signature = await signatureHeaders(request, await signerFromJWK(AGENT.key as Json), {
      ...times,
      components,
    });
    const answer = await read(
      await fetch(request.url, {
        method: "POST",
        headers: { ...request.headers, ...signature },
        body,
      }),
    );
    expect([answer.status, answer.body.pricing]).toEqual([201, "rule-based"]);
  });
});

describe("a request that is not strong and admitted", () => {
  const stale = () => ({ created: Date.now() - 6 * MINUTE, expires: Date.now() + MINUTE });
  const loose = { components: ["@authority", "signature-agent"] };

  test.each([
    ["unsigned", {}, { agent: null }, "signature_required"],
    ["signed too long ago", {}, { signature: stale() }, "signature_weak"],
    [
      "neither bound nor single-use",
      {},
      { signature: { ...loose, nonce: null } },
      "signature_weak",
    ],
    [
      "single-use where bodies must be signed",
      { require_body_digest: true },
      { signature: loose },
      "signature_weak",
    ],
  ])("%s gets list prices, stores nothing and may do no more", async (_, identity, how, code) => {
    const store = await testStore({ settings: { identity } });
    const offer = await store.offer();
    const before = await allRows(store.database);
    const { status, body, headers } = await store.request({}, how);
    expect([status, body.total, body.offer_id, body.reasons[0].code]).toEqual([
      200,
      "649.00",
      undefined,
      code,
    ]);
    expect(headers.get("accept-signature")).toContain('tag="web-bot-auth"');
    for (const refused of [
      await store.get(offer, how),
      await store.accept(offer, {}, how),
      await store.counter(offer, { total: 1 }, how),
    ]) {
      expect([refused.status, refused.body.code, refused.headers.has("accept-signature")]).toEqual([
        403,
        "signature_required",
        true,
      ]);
    }
    expect(await allRows(store.database)).toEqual(before);
  });
});

describe("behind a proxy", () => {
  async function through(signedFor: string, received: string) {
    const store = await testStore({ settings: { store: { url: "https://shop.example/de" } } });
    const body = message();
    const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });
    const headers = {
      ...(await sign({ method: "POST", url: signedFor + OFFERS, body })),
      "x-forwarded-host": new URL(signedFor).host,
    };
    return (await store.fetch(received + OFFERS, { method: "POST", headers, body })).status;
  }

  test("the public URL verifies, whether or not the proxy strips its prefix", async () => {
    expect(await through("https://shop.example/de", "http://10.0.0.5:8787")).toBe(201);
    expect(await through("https://shop.example/de", "http://10.0.0.5:8787/de")).toBe(201);
  });

  test("a signature for another shop or path does not, whatever the headers say", async () => {
    expect(await through("https://rival.example/de", "https://rival.example/de")).toBe(403);
    expect(await through("https://shop.example", "https://shop.example")).toBe(403);
  });
});

describe("a bad message", () => {
  const withLine = (line: object) => ({ items: [{ ...items[0], ...line }] });

  test.each([
    [{ id: undefined }, 400, "invalid_message", "id: is required"],
    [{ id: "short" }, 400, "invalid_message", "id:"],
    [{ type: "Accept" }, 400, "invalid_message", "type:"],
    [{ items: [] }, 400, "invalid_message", "items:"],
    [{ items: Array(251).fill(items[0]) }, 400, "invalid_message", "250"],
    [withLine({ quantity: 0 }), 400, "invalid_message", "items[0].quantity"],
    [withLine({ quantity: 1.5 }), 400, "invalid_message", "items[0].quantity"],
    [withLine({ quantity: "1" }), 400, "invalid_message", "items[0].quantity"],
    [withLine({ sku: "a\u0000b" }), 400, "invalid_message", "items[0].sku"],
    [
      { items: Array(2).fill({ sku: "HELMET", quantity: 600_000 }) },
      400,
      "invalid_message",
      "items[1].quantity",
    ],
    [{ buyer_type: "reseller" }, 400, "invalid_message", "buyer_type"],
    [{ market: "New York" }, 400, "invalid_message", "market"],
    [
      { delivery_window: { latest: "2027-02-30" } },
      400,
      "invalid_message",
      "delivery_window.latest",
    ],
    [
      { delivery_window: { earliest: "2027-02-02", latest: "2027-02-01" } },
      400,
      "invalid_message",
      "delivery_window.latest",
    ],
    [{ version: "0.2", items: 7 }, 400, "unsupported_version", "0.1"],
    [{ padding: "x".repeat(65_536) }, 413, "too_large", "64 KiB"],
    [withLine({ sku: "__proto__" }), 422, "unknown_item", "__proto__"],
    [withLine({ sku: "GONE" }), 422, "item_unavailable", "GONE"],
    [{ currency: "EUR" }, 422, "unsupported_currency", "USD"],
    [{ requires: ["escrow"] }, 422, "unsupported_feature", "escrow"],
  ])("%#: gets %i %s, names the cause and changes nothing", async (fields, status, code, cause) => {
    const store = await testStore();
    const before = await allRows(store.database);
    for (const how of [{}, { agent: null }]) {
      const { body, headers } = await store.request(fields, how);
      expect(body).toMatchObject({ status, code, detail: expect.stringContaining(cause) });
      expect(headers.get("content-type")).toBe("application/problem+json");
    }
    expect(await allRows(store.database)).toEqual(before);
  });

  test.each(["", "{", "null", "[]", "[".repeat(30_000)])(
    "with the body %#, which is no message, gets 400",
    async (body) => {
      const store = await testStore();
      expect((await store.send("POST", OFFERS, body)).body).toMatchObject({
        code: "invalid_message",
        errors: [{ field: "body" }],
      });
    },
  );

  test.each(["590.001", 590.001, "-1", -1, "1e3", 1e21, "1,000", "", null, "9".repeat(20)])(
    "with the bid %j spends no round",
    async (total) => {
      const store = await testStore();
      const offer = await store.offer();
      expect((await store.counter(offer, { total })).body).toMatchObject({
        status: 400,
        errors: [{ field: "total" }],
      });
      expect((await store.get(offer)).body.status).toBe("open");
    },
  );

  test("whose total passes a safe integer is refused", async () => {
    const store = await testStore({
      products: [{ sku: "V15", title: "Yacht", price: 10_000_000_000 }],
    });
    expect((await store.request(withLine({ quantity: 1_000_000 }))).body.detail).toContain(
      "too large",
    );
  });

  test("streamed past the limit is cut off", async () => {
    const store = await testStore();
    const body = new ReadableStream({
      pull: (controller) => controller.enqueue(new Uint8Array(8192)),
    });
    expect(
      (await store.fetch(store.url + OFFERS, { method: "POST", body, duplex: "half" } as Json))
        .status,
    ).toBe(413);
  });
});

test("broken storage gives 503, and the agent learns nothing of why", async () => {
  const store = await testStore();
  await store.database.close();
  for (const answer of [await store.request(), await store.send("GET", "/agent-offers/health")]) {
    expect([answer.status, answer.body.code, answer.headers.has("retry-after")]).toEqual([
      503,
      "unavailable",
      true,
    ]);
    expect(answer.text).not.toMatch(/database|sql/i);
  }
  expect((await store.send("GET", "/.well-known/agent-offers.json")).status).toBe(200);
});

test("the catalog pages, searches and shows nothing private", async () => {
  const store = await testStore();
  const page = async (query: string) =>
    (await store.send("GET", `/agent-offers/catalog?${query}`)).body;
  const first = await page("limit=3&query=&cursor=");
  const second = await page(`limit=3&cursor=${encodeURIComponent(first.next_cursor)}`);
  expect([first.products.length, second.products.length, second.next_cursor]).toEqual([
    3,
    1,
    undefined,
  ]);
  expect((await page("query=VACUUM")).products).toEqual([
    {
      sku: "V15",
      title: "Cordless vacuum",
      list_price: "649.00",
      currency: "USD",
      tax: "excluded",
      available: true,
    },
  ]);
  expect((await page("limit=many")).errors).toMatchObject([{ field: "limit" }]);
});

test("an offer's proof verifies against the store's published keys", async () => {
  const store = await testStore();
  const { offer_id, lines, total, currency, terms, proof } = await store.offer();
  const keys = (await store.send("GET", "/agent-offers/jwks.json")).body;
  expect(keys.keys[0].d).toBeUndefined();
  const { payload } = await jwtVerify(proof, createLocalJWKSet(keys), {
    issuer: store.url,
    typ: "agent-offer+jwt",
  });
  expect(payload).toMatchObject({ offer_id, lines, total, currency, terms, agent: AGENT.url });
});

test("every answer fits its schema in the OpenAPI document", async () => {
  const store = await testStore();
  const api = (await store.send("GET", "/agent-offers/openapi.json")).body;
  const ajv = new Ajv2020();
  addFormats.default(ajv);
  const offer = await store.offer();
  const handoff = (await store.accept(offer)).body;
  const answers = {
    Discovery: (await store.send("GET", "/.well-known/agent-offers.json")).body,
    CatalogPage: (await store.send("GET", "/agent-offers/catalog")).body,
    ListPrices: (await store.request({}, { agent: null })).body,
    Offer: offer,
    Handoff: handoff,
    Redemption: (await store.redeem(handoff)).body,
    Closed: (await store.expire(offer)).body,
    Problem: (await store.accept(offer)).body,
  };
  for (const [name, answer] of Object.entries(answers)) {
    const schema = api.components.schemas[name];
    expect(
      ajv.validate(schema, { ...answer, from_a_later_version: 1 }),
      `${name}: ${ajv.errorsText()}`,
    ).toBe(true);
    expect(ajv.validate(schema, {})).toBe(false);
  }
});
