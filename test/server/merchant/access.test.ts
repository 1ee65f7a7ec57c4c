import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../../src/lib/time.js";
import { merchantApi } from "../../../src/server/merchant/api.js";
import { merchantConsole } from "../../../src/server/merchant/console/app.js";
import { type TestStore, TOKEN, testStore } from "../../support/gateway.js";
import { allRows } from "../../support/rows.js";
import { ask, idOf, signedIn, visitor } from "./support.js";

const withToken = (token: string) => testStore({ secrets: { AGENT_OFFERS_MERCHANT_TOKEN: token } });

function bearer(store: TestStore, token: string) {
  const headers = { authorization: `Bearer ${token}` };
  return store.send("GET", "/agent-offers/merchant/health", undefined, { agent: null, headers });
}

function routesOf(app: ReturnType<typeof merchantApi>) {
  const routes = app.routes.filter(
    ({ method, path }) => method !== "ALL" && !/sign-in$|\.css$/.test(path),
  );
  return routes.map(({ method, path }) => ({ method, path: path.replace(/:[^/]+/g, "1") }));
}

it("guards every route of the API and the console", async () => {
  const store = await testStore();
  const services = store.gateway.current();
  const [api, pages] = [routesOf(merchantApi(services)), routesOf(merchantConsole(services))];
  expect(Math.min(api.length, pages.length)).toBeGreaterThan(15);
  const merchant = await signedIn(store);
  const before = await allRows(store.database);
  for (const { method, path } of api) {
    expect([path, (await merchant.get(store.url + path, { method })).status]).toEqual([path, 401]);
  }
  for (const { method, path } of pages) {
    const { headers } = await visitor(store).get(store.url + path, { method });
    expect([path, headers.get("location")]).toEqual([path, expect.stringContaining("/sign-in")]);
    if (method === "POST")
      expect([path, (await merchant.post(store.url + path)).status]).toEqual([path, 403]);
  }
  expect(await allRows(store.database)).toEqual(before);
});

it("leads from the address of every form back to a page, and changes nothing", async () => {
  const store = await testStore();
  const id = idOf(await store.offer());
  await store.gateway.current().reports.catchUp();
  const merchant = await signedIn(store);
  // The Health page stores the time, to learn whether the database takes writes.
  const stored = async () => {
    const { settings, ...tables } = await allRows(store.database);
    return { ...tables, settings: settings?.filter(({ name }) => name !== "write_probe") };
  };
  const before = await stored();
  const landing = async (path: string) => (await merchant.get(path)).headers.get("location");
  for (const { method, path } of routesOf(merchantConsole(store.gateway.current()))) {
    if (method !== "POST") continue;
    const location = await landing(store.url + path.replace("/1/", `/${id}/`));
    expect(location, path).toMatch(/^[^?]+$/);
    expect((await merchant.get(store.url + location)).status, path).toBe(200);
  }
  expect(await stored()).toEqual(before);

  const price = `/reviews/${id}/price`;
  expect(await landing(price)).toBe(`/agent-offers/console/negotiations/${id}`);
  expect(await landing("/agents/block")).toBe("/agent-offers/console/agents");
  expect(await landing("/reviews/..%2Fx/price")).toBe("/agent-offers/console/negotiations/..%2Fx");
  const signedInAgain = await visitor(store).post("/sign-in", { token: TOKEN, next: price });
  expect(signedInAgain.headers.get("location")).toBe(`/agent-offers/console${price}`);
});

it("is off without a token", async () => {
  const store = await withToken("");
  const { status, text } = await visitor(store).signIn("");
  expect([status, text]).toEqual([404, expect.stringContaining("AGENT_OFFERS_MERCHANT_TOKEN")]);
});

it("sets safe cookies, and headers that allow no script, frame or other origin", async () => {
  const merchant = visitor(await testStore());
  const cookies = (await merchant.signIn()).headers.getSetCookie();
  expect(cookies).toHaveLength(1);
  for (const cookie of cookies) {
    expect(cookie).toMatch(
      /^__Secure-.*; Path=\/agent-offers\/console; HttpOnly; Secure; SameSite=Lax$/,
    );
    expect(cookie).not.toContain(TOKEN);
  }
  for (const path of ["", "/sign-in", "/export", "/nothing"]) {
    const { headers } = await merchant.get(path);
    expect(headers.get("content-security-policy")).toMatch(
      /^default-src 'none'.*frame-ancestors 'none'/,
    );
    expect([headers.get("cache-control"), headers.get("access-control-allow-origin")]).toEqual([
      "no-store",
      null,
    ]);
  }
});

it("refuses a form from another session or another site, and one that is too large", async () => {
  const store = await testStore();
  const [merchant, other] = [await signedIn(store), await signedIn(store)];
  const csrf = await merchant.csrf();
  expect((await other.post("/pause", { csrf })).status).toBe(403);
  // A script of the shop sends a form from the same origin, with the cookie, but cannot read the token.
  for (const forged of [{}, { csrf: "1.a.b" }])
    expect((await merchant.post("/pause", forged)).status).toBe(403);
  expect((await merchant.post("/pause", { csrf }, { "sec-fetch-site": "same-site" })).status).toBe(
    403,
  );
  expect((await merchant.post("/pause", { csrf, more: "x".repeat(9000) })).status).toBe(413);
  expect((await ask(store, "/health")).body.paused).toBe(false);
  expect((await merchant.post("/pause", { csrf })).status).toBe(303);
  expect((await ask(store, "/health")).body.paused).toBe(true);
});

describe("a session", () => {
  it("outlives a restart, but not twelve hours", async () => {
    const store = await testStore();
    const merchant = await signedIn(store);
    await store.restart();
    expect((await merchant.get("")).status).toBe(200);
    store.advance(12 * HOUR);
    expect((await merchant.get("")).status).toBe(303);
  });

  it("ends with a new token", async () => {
    const secrets = { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN };
    const store = await testStore({ secrets });
    const merchant = await signedIn(store);
    secrets.AGENT_OFFERS_MERCHANT_TOKEN = `${TOKEN}-2`;
    await store.restart();
    expect((await merchant.get("")).status).toBe(303);
  });

  it("ends for every copy of its cookie on signing out", async () => {
    const store = await testStore();
    const [merchant, copy] = [await signedIn(store), visitor(store)];
    for (const [name, value] of merchant.cookies) copy.cookies.set(name, value);
    expect((await copy.get("")).status).toBe(200);
    await merchant.submit("/sign-out");
    expect((await copy.get("")).status).toBe(303);
  });

  it("cannot be lengthened", async () => {
    const merchant = await signedIn(await testStore());
    const [[name, session]] = [...merchant.cookies];
    merchant.cookies.set(name, `9${session}`);
    expect((await merchant.get("")).status).toBe(303);
  });

  it("is not renewed by a link that is no good", async () => {
    const store = await testStore();
    const merchant = await signedIn(store);
    store.advance(11 * HOUR);
    const { headers } = await merchant.get("/sign-in?link=stale&next=/reviews");
    expect(headers.get("location")).toBe("/agent-offers/console/reviews");
    store.advance(HOUR);
    expect((await merchant.get("")).status).toBe(303);
  });

  it("begins from a link that holds no token and lasts fifteen minutes", async () => {
    const store = await testStore();
    const { url } = (await store.merchant("/sign-in-links")).body;
    expect(url).not.toContain(TOKEN);
    const merchant = visitor(store);
    await merchant.get(url);
    expect((await merchant.get("")).status).toBe(200);
    store.advance(15 * MINUTE);
    expect((await visitor(store).get(url)).status).toBe(401);
  });

  it("leads on to the page that was asked for, and never to another site", async () => {
    const merchant = visitor(await testStore());
    const landing = async (next: string) =>
      (await merchant.post("/sign-in", { token: TOKEN, next })).headers.get("location");
    expect(await landing("/reviews")).toBe("/agent-offers/console/reviews");
    for (const next of ["//other.example", "/../..", "https://other.example"])
      expect(await landing(next)).toBe("/agent-offers/console");
  });
});

describe("after a session has ended", () => {
  it("comes back to the search that was asked for", async () => {
    const merchant = visitor(await testStore());
    const asked = await merchant.get("/negotiations?q=TEE-1+%26&stage=redeemed&done=approved");
    const next = new URL(asked.headers.get("location") ?? "", "https://x").searchParams.get("next");
    const { headers } = await merchant.post("/sign-in", { token: TOKEN, next: next ?? "" });
    expect(headers.get("location")).toMatch(/console\/negotiations\?q=TEE-1\+%26&stage=redeemed$/);
  });

  it("says that a form was not sent, and sends it with the token", async () => {
    const store = await testStore();
    const merchant = await signedIn(store);
    const csrf = await merchant.csrf();
    store.advance(12 * HOUR);
    expect((await merchant.post("/pause", { csrf })).text).toContain("offers are not paused yet");
    const wrong = await merchant.post("/agents/block", { csrf, agent: "a.example", token: "typo" });
    expect([wrong.status, wrong.text]).toEqual([401, expect.stringContaining('"a.example"')]);
    expect(wrong.text).not.toContain("typo");
    expect((await ask(store, "/health")).body.paused).toBe(false);
    await merchant.post("/pause", { csrf, token: TOKEN });
    expect((await ask(store, "/health")).body.paused).toBe(true);
    expect((await merchant.get("")).status).toBe(200);
  });

  it("never carries a forged form through the sign-in", async () => {
    const store = await testStore();
    const merchant = visitor(store);
    const { headers } = await merchant.post("/pause", { csrf: "1.a.b", token: TOKEN });
    const { text } = await merchant.get(store.url + headers.get("location"));
    expect(text).toMatch(/nothing was changed.*action="[^"]*\/sign-in"/s);
    expect((await ask(store, "/health")).body.paused).toBe(false);
  });
});

it("gives no session to a browser that sends no fetch metadata", async () => {
  const merchant = visitor(await testStore());
  const old = { "user-agent": "Mozilla/5.0 (iPhone) Version/15.0" };
  expect((await merchant.post("/sign-in", { token: TOKEN }, old)).status).toBe(403);
  expect(merchant.cookies.size).toBe(0);
});

describe("wrong tokens", () => {
  async function guess(store: TestStore) {
    const statuses = [];
    for (let n = 0; n < 6; n++)
      statuses.push(
        (await visitor(store).signIn(`${n}`)).status,
        (await bearer(store, `${n}`)).status,
      );
    expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);
  }

  it("share one limit, and never hold up the right one", async () => {
    const store = await testStore();
    await guess(store);
    expect((await bearer(store, TOKEN)).status).toBe(200);
    expect((await visitor(store).signIn()).status).toBe(303);
  });
});

it("keeps the prefix of the public URL in every link, form and cookie", async () => {
  const url = "https://shop.example/deals";
  const { fetch } = await testStore({ settings: { store: { gateway_url: url } } });
  const merchant = visitor({ url, fetch });
  const { headers } = await merchant.signIn();
  expect(headers.get("location")).toBe("/deals/agent-offers/console");
  expect(headers.get("set-cookie")).toContain("Path=/deals/agent-offers/console;");
  for (const path of [
    "",
    "/negotiations",
    "/reviews",
    "/policy",
    "/agents",
    "/health",
    "/sign-in",
  ]) {
    const links = [...(await merchant.get(path)).text.matchAll(/(?:href|action)="(\/[^"]*)"/g)];
    expect(links.length).toBeGreaterThan(1);
    for (const [, link] of links) expect(link).toMatch(/^\/deals\/agent-offers\/console/);
  }
});
