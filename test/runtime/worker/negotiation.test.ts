import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { AGENT, OTHER_AGENT, TOKEN } from "../../support/gateway.js";
import { type TestWorker, testWorker } from "../../support/worker.js";

const items = [{ sku: "V15", quantity: 1 }];

describe("negotiating on workerd", () => {
  let worker: TestWorker;
  beforeAll(async () => {
    worker = await testWorker({ keep: true });
  });
  afterAll(() => worker.close());
  const offer = async () => (await worker.post("", { items })).body;

  it("keeps offers, answers, codes and keys across a restart", async () => {
    const message = { id: randomUUID(), total: "560.00" };
    const counter = `/${(await offer()).offer_id}/counter`;
    const second = await worker.post(counter, message);
    const keys = await worker.send("GET", "/agent-offers/jwks.json");
    expect(second.status).toBe(201);

    await worker.restart();
    const replay = await worker.post(counter, message);
    expect([replay.text, replay.headers.get("idempotent-replayed")]).toEqual([second.text, "true"]);
    expect((await worker.send("GET", "/agent-offers/jwks.json")).text).toBe(keys.text);
    const { handoff, lines, total } = (await worker.post(`/${second.body.offer_id}/accept`)).body;

    await worker.restart();
    const held = await worker.send(
      "POST",
      "/agent-offers/merchant/redemptions",
      {
        code: handoff.code,
        order_id: "1",
        currency: "USD",
        lines: [{ ...lines[0], unit_price: "649.00" }],
      },
      { agent: null, headers: { authorization: `Bearer ${TOKEN}` } },
    );
    expect(Number(held.body.discount) + Number(total)).toBeCloseTo(649);
  });

  it("discloses one code to fifty simultaneous Accepts", async () => {
    const { offer_id } = await offer();
    const answers = await Promise.all(
      Array.from({ length: 50 }, () => worker.post(`/${offer_id}/accept`)),
    );
    expect(answers.map(({ status }) => status)).toEqual(Array(50).fill(200));
    expect(new Set(answers.map(({ body }) => body.handoff.code)).size).toBe(1);
  });

  it("believes no verdict that a client sends", async () => {
    const caller = { ok: true, value: { strength: "bound", agent: AGENT.url } };
    const headers = { "agent-offers-verdict": encodeURIComponent(JSON.stringify(caller)) };
    const path = `/agent-offers/offers/${(await offer()).offer_id}`;

    expect((await worker.post("", { items }, { agent: null, headers })).body.type).toBe(
      "ListPrices",
    );
    const unsigned = await worker.send("GET", path, undefined, { agent: null, headers });
    const other = await worker.send("GET", path, undefined, { agent: OTHER_AGENT, headers });
    expect([unsigned.body.code, other.body.code]).toEqual([
      "signature_required",
      "offer_not_found",
    ]);
    expect((await worker.send("GET", path)).status).toBe(200);
  });

  it("passes the Worker's refusals on in each channel's own form", async () => {
    const agent = { ...OTHER_AGENT, url: AGENT.url };
    const refused = await worker.post("", { items }, { agent });
    expect([refused.status, refused.body.code]).toEqual([403, "signature_invalid"]);
    expect(refused.headers.has("accept-signature")).toBe(true);
    const page = await worker.send("GET", "/agent-offers/offer", undefined, { agent });
    expect([page.status, page.headers.get("content-type")]).toEqual([
      403,
      expect.stringContaining("html"),
    ]);
    expect((await worker.post("", { items, pad: "x".repeat(70_000) })).body.code).toBe("too_large");
  });

  it("refuses a large body for the merchant API without a token, and carries on", async () => {
    const path = "/agent-offers/merchant/catalog/imports/1/batches/0";
    const options = { method: "PUT", agent: false, headers: { "content-length": 500_000 } };
    for (let round = 0; round < 3; round++) {
      // The body is never finished: writing the rest would race with the closing of the connection.
      const upload = request(new URL(path, await worker.directUrl()), options);
      upload.write("x".repeat(1000));
      const [response] = await once(upload, "response");
      expect(response.statusCode).toBe(401);
      upload.on("error", () => {}).destroy();
    }
    expect((await offer()).type).toBe("Offer");
    expect(worker.logs.filter(({ event }) => event === "workerd")).toEqual([]);
  });

  it("does not set the alarm for jobs that are due later than it", async () => {
    const jobs = async () => (await worker.sql("select id from jobs")).length;
    const [before, queued] = [await worker.usage(), await jobs()];
    for (let count = 0; count < 5; count++) {
      await worker.post(`/${(await offer()).offer_id}/counter`, { total: "500.00" });
    }
    const after = await worker.usage();
    expect([after.requests - before.requests, (await jobs()) - queued]).toEqual([10, 5]);
    expect(after.alarmsSet).toBe(before.alarmsSet);
  });
});

it("keeps the connection of a shop that sends a body which the route does not read", async () => {
  const worker = await testWorker();
  const url = new URL("/agent-offers/merchant/redemptions/x/confirm", await worker.directUrl());
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const options = { agent, method: "POST", headers: { authorization: `Bearer ${TOKEN}` } };
  const sockets = new Set();
  for (let n = 0; n < 20; n++) {
    const [response] = await once(request(url, options).end("{}"), "response");
    sockets.add(response.socket);
    expect(await json(response)).toMatchObject({ code: "redemption_not_found" });
  }
  agent.destroy();
  expect(sockets.size).toBe(1);
});
