import { randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import { SECOND } from "../../../src/lib/time.js";
import { PRODUCTS, read } from "../../support/gateway.js";
import { type TestWorker, testWorker } from "../../support/worker.js";

const DISCOVERY = "/.well-known/agent-offers.json";
const get = async ({ url }: TestWorker, path: string) => read(await fetch(url + path));
const shop = (request: Request) => new Response(`shop ${new URL(request.url).pathname}`);

describe("in front of a shop", () => {
  it("passes the shop's requests and answers on untouched", async () => {
    const seen: Request[] = [];
    const headers = [
      ["location", "/thanks"],
      ["set-cookie", "a=1"],
      ["set-cookie", "b=2"],
    ];
    const worker = await testWorker({
      products: [],
      async shop(request) {
        seen.push(request);
        return new Response(await request.arrayBuffer(), { status: 303, headers });
      },
    });
    const body = randomBytes(300_000);
    for (const path of ["/cart?add=%2F1", "/agent-offers-explained", "/api/store/catalog"]) {
      const sent = { cookie: "cart=7", signature: "not ours to judge" };
      const answer = await fetch(worker.url + path, {
        method: "POST",
        body,
        headers: sent,
        redirect: "manual",
      });
      expect([answer.status, answer.headers.getSetCookie()]).toEqual([303, ["a=1", "b=2"]]);
      expect(body.equals(Buffer.from(await answer.arrayBuffer()))).toBe(true);
      expect(seen.at(-1).url).toBe(worker.url + path);
      expect(Object.fromEntries(seen.at(-1).headers)).toMatchObject(sent);
    }
    expect((await worker.usage()).requests).toBe(0);
  });

  it("streams the shop's answer", async () => {
    let page: ReadableStreamDefaultController;
    const stream = new ReadableStream({
      start(controller) {
        page = controller;
        page.enqueue(Buffer.from("first"));
      },
    });
    const worker = await testWorker({ products: [], shop: () => new Response(stream) });
    const answer = await fetch(`${worker.url}/slow`, {
      headers: { "accept-encoding": "identity" },
    });
    const reader = answer.body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe("first");
    page.close();
    expect((await reader.read()).done).toBe(true);
  });

  it("adds the link to the shop's llms.txt, or writes one", async () => {
    let own: () => Response;
    const worker = await testWorker({ products: [], shop: () => own() });
    async function llms(answer: () => Response) {
      own = answer;
      await worker.advance(11 * SECOND);
      return get(worker, "/llms.txt");
    }
    const link = `[Agent offers](${worker.url}${DISCOVERY})`;

    const { text } = await llms(() => new Response("# Küchen\n\n- [Ovens](/ovens)\n"));
    expect(text).toMatch(/^# Küchen\n\n- \[Ovens\]/);
    expect(text).toContain(link);
    expect((await llms(() => new Response(text))).text).toBe(text);
    const html = { headers: { "content-type": "text/html" } };
    for (const init of [{ status: 404 }, html]) {
      const written = await llms(() => new Response("<p>No</p>", init));
      expect(written.text).toMatch(/^# Test Appliances\n\n## Offers/);
    }
    expect((await llms(() => new Response("down", { status: 502 }))).status).toBe(502);
  });

  it("keeps apart the llms.txt of each path on its routes", async () => {
    const own = (request: Request) => new Response(`# ${request.url}`);
    const worker = await testWorker({
      settings: (url) => ({ store: { url: `${url}/de` } }),
      products: [],
      shop: own,
    });
    for (const path of ["/de/llms.txt", "/llms.txt"])
      expect((await get(worker, path)).text.split("\n")[0]).toBe(`# ${worker.url}${path}`);
  });

  it("with gateway_url on the shop's host, leaves the shop's other hosts alone", async () => {
    const store = { url: "https://shop.example", gateway_url: "https://shop.example/offers" };
    const worker = await testWorker({ settings: { store }, products: [], shop });
    expect((await get(worker, "/cart")).text).toBe("shop /cart");
  });

  it("answers 503 for a broken configuration, and leaves the shop alone", async () => {
    const worker = await testWorker({ config: () => "store:\n  nmae: x\n", products: [], shop });
    for (const path of [DISCOVERY, "/agent-offers/health"]) {
      const { status, body, text } = await get(worker, path);
      expect([status, body.code]).toEqual([503, "unavailable"]);
      expect(text).not.toContain("nmae");
    }
    for (const path of ["/", "/llms.txt"])
      expect((await get(worker, path)).text).toBe(`shop ${path}`);
    await expect
      .poll(() => JSON.stringify(worker.logs))
      .toContain("agent-offers.yaml:2: store.nmae");
  });

  it("answers 503 for storage that it cannot use, and recovers with it", async () => {
    const worker = await testWorker({ shop });
    await worker.sql("insert into schema_versions values (999)");
    await worker.restart();
    expect((await get(worker, "/agent-offers/catalog")).status).toBe(503);
    expect((await get(worker, "/")).text).toBe("shop /");
    expect(await worker.cron()).toBe(500);
    await expect.poll(() => JSON.stringify(worker.logs)).toContain("newer release");

    await worker.sql("delete from schema_versions where version = 999");
    expect((await get(worker, "/agent-offers/catalog")).body.products).toHaveLength(
      PRODUCTS.length,
    );
    expect(await worker.cron()).toBe(200);
  });

  it("works under a path prefix", async () => {
    const worker = await testWorker({
      settings: (url) => ({ store: { url: `${url}/de` } }),
      products: [],
      shop,
    });
    const { body } = await get(worker, `/de${DISCOVERY}`);
    expect(body.offer_endpoint).toBe(`${worker.url}/de/agent-offers/offers`);
    const asked = await worker.send("GET", "/de/agent-offers/offers/none");
    expect(asked.body.code).toBe("offer_not_found");
    expect((await get(worker, "/de/cart")).text).toBe("shop /de/cart");
    expect(await worker.cron()).toBe(200);
  });
});

it("runs on an origin of its own, with no shop behind it", async () => {
  const worker = await testWorker({
    settings: (url) => ({ store: { url: "https://shop.example", gateway_url: url } }),
    shop,
  });
  expect((await get(worker, "/llms.txt")).text).toMatch(/^# Test Appliances/);
  expect((await get(worker, "/cart")).body.code).toBe("not_found");
  expect((await worker.post("", { items: [{ sku: "V15", quantity: 1 }] })).body.type).toBe("Offer");
});

it("caches unsigned reads briefly, and nothing signed", async () => {
  const worker = await testWorker();
  const CATALOG = "/agent-offers/catalog";
  async function calls(action: () => Promise<unknown>) {
    const before = (await worker.usage()).requests;
    for (let count = 0; count < 3; count++) await action();
    return (await worker.usage()).requests - before;
  }

  expect(await calls(() => get(worker, DISCOVERY))).toBe(1);
  expect(await calls(() => get(worker, CATALOG))).toBe(1);
  expect(await calls(() => worker.send("GET", CATALOG))).toBe(3);
  expect(await calls(() => get(worker, "/agent-offers/health"))).toBe(3);
  expect(await calls(() => get(worker, `${CATALOG}?limit=0`))).toBe(3);
  expect((await get(worker, `${CATALOG}?query=filter`)).body.products).toHaveLength(1);
  await worker.advance(11 * SECOND);
  expect(await calls(() => get(worker, CATALOG))).toBe(1);
  await worker.setProducts(PRODUCTS.slice(0, 2));
  expect((await get(worker, CATALOG)).body.products).toHaveLength(2);
});
