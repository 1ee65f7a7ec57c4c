import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { createSigner } from "../../src/protocol/signatures/sign.js";
import { atOnce } from "../adapters/storage/set-up.js";
import { serve as receive } from "../support/buyer.js";
import { AGENT, read } from "../support/gateway.js";
import { PASSWORD, POSTGRES, usePostgres } from "../support/postgres.js";
import { messageOn, offerRequest, type Served, serve, shopFolder } from "../support/served.js";

describe.skipIf(!POSTGRES)("gateway processes that share PostgreSQL", () => {
  const server = usePostgres();

  async function startTogether(count: number, folder = shopFolder()) {
    const env = {
      DATABASE_URL: await server.create(),
      AGENT_OFFERS_WEBHOOK_SECRET: `whsec_${"A".repeat(44)}`,
    };
    const all = await atOnce(count, () => serve(folder, { env }));
    return { all, folder, url: env.DATABASE_URL, at: (n: number) => all[n % count] as Served };
  }

  it("all come up together, with one catalog and one key", async () => {
    const { all, folder } = await startTogether(3, shopFolder({ moreProducts: 5000 }));
    const keys = await Promise.all(all.map((each) => each.get("/agent-offers/jwks.json")));
    expect(new Set(keys.map(({ text }) => text)).size).toBe(1);
    const added = all.map((each) => Number(/"added":(\d+)/.exec(each.output())?.[1]));
    expect(added.sort()).toEqual([0, 0, 5001]);
    expect(existsSync(join(folder, "data"))).toBe(false);
    expect(await Promise.all(all.map((each) => each.stop()))).toEqual([0, 0, 0]);
  });

  it("have one winner of racing duplicates, counters, Accepts and redemptions", async () => {
    const { at } = await startTogether(2);
    for (let round = 0; round < 10; round++) {
      const request = offerRequest();
      const offers = await atOnce(6, (n) => at(n).send(request));
      expect(new Set(offers.map(({ text }) => text)).size).toBe(1);

      const counters = await atOnce(6, (n) =>
        at(n).send(messageOn(offers[0]?.body, "counter", { total: 500 + n })),
      );
      expect(counters.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409, 409, 409]);

      const offer = counters.find(({ status }) => status === 201)?.body;
      const handoffs = await atOnce(6, (n) => at(n).send(messageOn(offer, "accept")));
      const codes = [...new Set(handoffs.map(({ body }) => body.handoff.code))];
      expect(codes).toHaveLength(1);

      const holds = await atOnce(6, (n) => at(n).hold(codes[0], `order-${round}-${n}`));
      expect(holds.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
    }
  });

  it("share the nonces, the console and the jobs", async () => {
    const delivered: (string | null)[] = [];
    const url = await receive((request) => {
      delivered.push(request.headers.get("webhook-id"));
      return new Response(null, { status: 204 });
    });
    const settings = { webhooks: [{ url, events: ["offer.created"] }] };
    const { all, at } = await startTogether(2, shopFolder({ settings }));

    // A signature that does not cover the body is good for one message.
    const sign = await createSigner({ key: AGENT.key, agent: AGENT.url });
    const { path } = offerRequest();
    const headers = await sign(
      { method: "POST", url: `https://shop.example${path}` },
      { components: ["@authority", "signature-agent"] },
    );
    const sent = await atOnce(6, async (n) =>
      read(await fetch(at(n).url + path, { method: "POST", headers, body: offerRequest().body })),
    );
    expect(sent.map(({ body }) => body.code ?? body.type).sort()).toEqual([
      "Offer",
      ...Array(5).fill("signature_reused"),
    ]);

    const link = new URL((await at(0).merchant("/sign-in-links")).body.url);
    const admitted = await fetch(at(1).url + link.pathname + link.search, { redirect: "manual" });
    const cookie = admitted.headers
      .getSetCookie()
      .map((each) => each.split(";")[0])
      .join("; ");
    const page = await fetch(`${at(0).url}/agent-offers/console`, {
      headers: { cookie },
      redirect: "manual",
    });
    expect(page.status).toBe(200);

    await atOnce(29, (n) => at(n).send(offerRequest()));
    await at(0).merchant("/pause");
    expect((await at(1).send(offerRequest())).body.type).toBe("ListPrices");
    await expect.poll(() => new Set(delivered).size, { timeout: 30_000 }).toBe(30);
    await Promise.all(all.map((each) => each.stop()));
    expect(delivered).toHaveLength(30);
  });

  it("answer 503 while it is down, and go on where they were", async () => {
    const { all, at } = await startTogether(2);
    const request = offerRequest();
    const offer = await at(0).send(request);
    await server.crash();
    try {
      for (const each of all) {
        const refused = await each.send(messageOn(offer.body, "accept"));
        expect([refused.status, refused.body.code, refused.headers.get("retry-after")]).toEqual([
          503,
          "unavailable",
          "1",
        ]);
        expect((await each.get("/agent-offers/health")).status).toBe(503);
        expect((await each.merchant("/metrics", undefined, "GET")).text).toContain(
          "\nagent_offers_database_up 0\n",
        );
      }
    } finally {
      await server.start();
    }
    for (const each of all) {
      expect((await each.send(request)).text).toBe(offer.text);
      expect((await each.send(messageOn(offer.body, "accept"))).status).toBe(200);
      expect(each.output()).not.toContain(PASSWORD);
    }
  });

  it("can be backed up with pg_dump, and restored", async () => {
    const { at, url, folder } = await startTogether(1);
    const request = offerRequest();
    const offer = await at(0).send(request);
    const [file, restored] = [join(folder, "dump"), await server.create()];
    await server.tool("pg_dump", "--schema=agent_offers", "-Fc", "--no-sync", "-f", file, url);
    await server.tool("pg_restore", "--no-owner", "--dbname", restored, file);
    const copy = await serve(folder, { env: { DATABASE_URL: restored } });
    expect((await copy.send(request)).text).toBe(offer.text);
  });
});
