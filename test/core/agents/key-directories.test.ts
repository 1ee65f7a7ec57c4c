import { describe, expect, it, vi } from "vitest";
import { createDirectories } from "../../../src/core/agents/key-directories.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/lib/time.js";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { nodeFetchPublic } from "../../../src/runtime/node/fetch-public.js";
import {
  expectInvalid,
  expectRefusal,
  IDENTITY,
  json,
  KEY,
  makeKey,
  NOW,
  serve,
} from "../../support/signatures.js";

const NEXT = await makeKey();
const setOf = (...keys) => ({ keys: keys.map((key) => key.publicKey) });
const expectUnavailable = (result, detail) => expectRefusal(result, "identity_unavailable", detail);

async function hosted(answer = json(setOf(KEY))) {
  const site = await serve(answer);
  const clock = { at: NOW };
  const directories = createDirectories({ fetchPublic: nodeFetchPublic(), now: () => clock.at });
  const query = { agent: site.origin + DIRECTORY_PATH, listed: false, allowPrivate: true };
  const find = ({ keyid } = KEY, more = {}) => directories.key({ ...query, keyid, ...more });
  return { site, clock, find };
}

describe("a directory on a loopback server", () => {
  it("is fetched once for fifty requests at a time", async () => {
    const { site, find } = await hosted();
    const results = await Promise.all(Array.from({ length: 50 }, () => find()));
    expect(results.map((result) => result.value.thumbprint)).toEqual(Array(50).fill(KEY.keyid));
    expect(site.paths).toEqual([DIRECTORY_PATH]);
  });

  it.each([
    [{}, 5 * MINUTE],
    [{ "cache-control": "no-store" }, MINUTE],
    [{ "cache-control": "max-age=0" }, MINUTE],
    [{ "cache-control": "public, max-age=600", age: "120" }, 8 * MINUTE],
    [{ "cache-control": "max-age=86400" }, HOUR],
    [{ expires: new Date(NOW + 20 * MINUTE).toUTCString() }, 20 * MINUTE],
  ])("with %o keeps a dropped key for %i ms", async (headers, lifetime) => {
    const { site, clock, find } = await hosted(json(setOf(KEY), headers));
    await find();
    site.answer = json(setOf());
    clock.at += lifetime - 1;
    expect((await find()).ok).toBe(true);
    clock.at += 1;
    expectInvalid(await find(), "no key");
  });

  it("has a new key found at once, but unknown keyids cause one fetch a minute", async () => {
    const { site, clock, find } = await hosted();
    await find();
    site.answer = json(setOf(KEY, NEXT));
    expect((await find(NEXT)).ok).toBe(true);
    for (const keyid of "abc") expectInvalid(await find({ keyid }), "no key");
    expect(site.paths).toHaveLength(2);
    clock.at += MINUTE;
    for (const keyid of "abc") await find({ keyid });
    expect(site.paths).toHaveLength(3);
  });

  it.each([503, 404])("keeps its keys for a day while it answers %i", async (status) => {
    const { site, clock, find } = await hosted();
    await find();
    site.answer = json({}, {}, status);
    clock.at += DAY - 1;
    expect((await find()).ok).toBe(true);
    expect(site.paths).toHaveLength(2);
    clock.at += 1;
    expect((await find()).problem.detail).toContain(`status ${status}`);
  });

  it("is tried again after longer and longer waits, and then recovers", async () => {
    const { site, clock, find } = await hosted(json({}, {}, 500));
    const waits = [];
    for (let attempt = 1; attempt <= 10; attempt++) {
      waits.push((await find()).problem.retry_after);
      clock.at += waits.at(-1) * SECOND - 1;
      expectUnavailable(await find(), "status 500");
      expect(site.paths).toHaveLength(attempt);
      clock.at += 1;
    }
    expect(waits).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300]);
    site.answer = json(setOf(KEY));
    expect((await find()).ok).toBe(true);
  });

  it("has its Retry-After obeyed", async () => {
    const { find } = await hosted(json({}, { "retry-after": "90" }, 429));
    expect((await find()).problem).toMatchObject({ status: 503, retry_after: 90 });
  });

  it.each([
    ["redirect", json({}, { location: "/elsewhere" }, 302)],
    ["status 404", json({}, {}, 404)],
    ["status 204", json({}, {}, 204)],
    ["not a JSON Web Key Set", (_, response) => response.end("<html>")],
    ["not a JSON Web Key Set", json(null)],
    ["more than 32 keys", json(setOf(...Array(33).fill(KEY)))],
    ["larger than 64 KiB", (_, response) => response.write(" ".repeat(200_000))],
    ["private part", json({ keys: [KEY.privateKey] })],
  ])("is refused: %s", async (cause, answer) => {
    const { site, find } = await hosted(answer);
    expectInvalid(await find(), cause);
    expect(site.paths).toEqual([DIRECTORY_PATH]);
  });

  it("is unavailable if it hangs, stalls in its body or drops the connection", async () => {
    const answers = [
      () => {},
      (_, response) => response.write("{"),
      (request) => request.destroy(),
    ];
    const results = await Promise.all(answers.map(async (answer) => (await hosted(answer)).find()));
    for (const result of results) expectUnavailable(result, "could not be reached");
  });

  it("may start with a byte-order mark, and hold keys that we cannot use", async () => {
    const keys = [
      null,
      { kty: "oct", k: "AAAA" },
      { ...NEXT.publicKey, kid: KEY.keyid },
      KEY.publicKey,
    ];
    const { find } = await hosted((_, response) =>
      response.end(`\uFEFF${JSON.stringify({ keys })}`),
    );
    expect((await find()).value.thumbprint).toBe(KEY.keyid);
  });

  it("may hold a published test key", async () => {
    const x = "JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs";
    const { find } = await hosted(json({ keys: [{ kty: "OKP", crv: "Ed25519", x, kid: "test" }] }));
    expect((await find({ keyid: "test" })).ok).toBe(true);
  });

  it("is neither fetched nor remembered without allow_private_hosts", async () => {
    const { site, find } = await hosted();
    await find();
    expectInvalid(await find(KEY, { allowPrivate: false }), "not on a public host");
    expect(site.connections).toBe(1);
  });
});

describe("a flood of new identities", () => {
  function flooded(answers = (url) => url === IDENTITY) {
    const clock = { at: NOW };
    const fetchPublic = vi.fn(async (url) =>
      Response.json(setOf(KEY), { status: answers(url) ? 200 : 404 }),
    );
    const directories = createDirectories({ fetchPublic, now: () => clock.at });
    const find = (agent, listed = false) =>
      directories.key({ agent, keyid: KEY.keyid, listed, allowPrivate: false });
    let serial = 0;
    const flood = (count, name = (n) => `https://h${n}.example/keys`) =>
      Promise.all(Array.from({ length: count }, () => find(name(serial++))));
    const fetchesOf = (agent) => fetchPublic.mock.calls.filter(([url]) => url === agent).length;
    return { clock, fetchPublic, find, flood, fetchesOf };
  }

  it("causes 30 fetches a minute from one host, and leaves that host's own agent alone", async () => {
    const { fetchPublic, find, flood } = flooded();
    const results = await flood(200, (n) => `https://agent.example:${1000 + n}/${n}`);
    expect(fetchPublic).toHaveBeenCalledTimes(30);
    expectUnavailable(results.at(-1), "too many");
    expect((await find(IDENTITY)).ok).toBe(true);
  });

  it.each([
    ["subdomains of one domain", (n) => `https://h${n}.agent.example${DIRECTORY_PATH}`],
    ["subdomains under a two-part suffix", (n) => `https://h${n}.junk.co.uk${DIRECTORY_PATH}`],
    ["addresses", (n) => `https://93.184.${n >> 8}.${n % 256}${DIRECTORY_PATH}`],
  ])("causes 60 fetches a minute from %s, and keeps nobody else out", async (_, name) => {
    const neighbour = `https://keys.honest.co.uk${DIRECTORY_PATH}`;
    const { fetchPublic, find, flood } = flooded((url) => [IDENTITY, neighbour].includes(url));
    await flood(1000, name);
    expect(fetchPublic).toHaveBeenCalledTimes(60);
    expect([(await find(IDENTITY)).ok, (await find(neighbour)).ok]).toEqual([true, true]);
  });

  it("of dead directories on many domains keeps no new agent out", async () => {
    const { find, flood } = flooded();
    for (let wave = 0; wave < 5; wave++) await flood(300);
    expect((await find(IDENTITY)).ok).toBe(true);
  });

  it("does not hold up a listed agent on the flooded host", async () => {
    const agent = "https://agent.example/keys";
    const { find, flood } = flooded((url) => url === agent);
    await flood(100, (n) => `${agent}/${n}`);
    expectUnavailable(await find(agent), "too many");
    expect((await find(agent, true)).ok).toBe(true);
  });

  it.each([
    ["failing directories", "an unlisted agent whose keys are held", false, false, true],
    ["working directories", "a listed agent", true, true, true],
    ["working directories", "unlisted agents, so memory is bounded", true, false, false],
  ])("of %s, and %s", async (_, __, working, listed, kept) => {
    let up = true;
    const { clock, find, flood } = flooded((url) => (url === IDENTITY ? up : working));
    await find(IDENTITY, listed);
    up = false;
    for (let minute = 0; minute < 8; minute++) {
      clock.at += MINUTE;
      await flood(150);
      await flood(150);
    }
    expect((await find(IDENTITY, listed)).ok).toBe(kept);
  });

  it("does not stop the refresh of a directory that has answered before", async () => {
    const { clock, find, flood, fetchesOf } = flooded();
    await find(IDENTITY);
    clock.at += HOUR;
    await flood(400);
    await find(IDENTITY);
    expect(fetchesOf(IDENTITY)).toBe(2);
  });
});

it("gives up on a fetch that never settles, as on Workers when its request is cancelled", async ({
  onTestFinished,
}) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fetchPublic = vi
    .fn(async () => Response.json(setOf(KEY)))
    .mockReturnValueOnce(new Promise(() => {}));
  const directories = createDirectories({ fetchPublic, now: () => Date.now() });
  const find = () =>
    directories.key({ agent: IDENTITY, keyid: KEY.keyid, listed: true, allowPrivate: false });
  const waiting = Promise.all([find(), find()]);
  await vi.advanceTimersByTimeAsync(4 * SECOND);
  for (const result of await waiting) expectUnavailable(result, "could not be reached");
  expect((await find()).ok).toBe(true);
});
