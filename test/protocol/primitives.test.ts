import { createHash } from "node:crypto";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { canonicalJson } from "../../src/lib/json.js";
import { memoize } from "../../src/lib/memoize.js";
import { dayOf, timestamp } from "../../src/lib/time.js";
import { agentIdentity, agentName, DIRECTORY_PATH } from "../../src/protocol/agent-url.js";

afterEach(() => vi.restoreAllMocks());

describe.each(["Node's own", "portable"])("%s cryptography", (kind) => {
  function load() {
    vi.resetModules();
    if (kind === "portable") vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined);
    return import("../../src/lib/crypto.js");
  }

  it("hashes any text as UTF-8", async () => {
    const { hashOf } = await load();
    const texts = fc.oneof(fc.string({ unit: "binary" }), fc.constant("half a pair: \ud800"));
    fc.assert(
      fc.property(texts, (text) => {
        const bytes = new TextEncoder().encode(text);
        const hash = createHash("sha256").update(bytes).digest("base64url");
        expect([hashOf(text), hashOf(bytes)]).toEqual([hash, hash]);
      }),
    );
  });

  it("verifies only what was signed", async () => {
    const { verifierOf } = await load();
    const keys = await crypto.subtle.generateKey("Ed25519", true, ["sign", "verify"]);
    const jwkOf = (key: CryptoKey) => crypto.subtle.exportKey("jwk", key);
    const signature = await crypto.subtle.sign("Ed25519", keys.privateKey, Buffer.from("tëxt"));
    const verify = await verifierOf(await jwkOf(keys.publicKey), { name: "Ed25519" });
    expect(await verify(signature, "tëxt")).toBe(true);
    expect(await verify(signature, "text")).toBe(false);
    expect(await verify(signature.slice(1), "tëxt")).toBe(false);
  });
});

it("takes every agent's identity for an identity again", () => {
  const identities = [10, 80, 81, 82, 400].map((length) =>
    agentIdentity(`https://agent.example/${"é".repeat(length)}`),
  );
  expect(identities.map((identity) => identity?.length)).toEqual([
    82,
    502,
    508,
    undefined,
    undefined,
  ]);
  for (const identity of identities.filter(Boolean)) expect(agentIdentity(identity)).toBe(identity);
});

it("never gives the same random bytes twice", async () => {
  const { randomBytes } = await import("../../src/lib/crypto.js");
  const drawn = Array.from({ length: 1000 }, () => Buffer.from(randomBytes(26)).toString("hex"));
  expect(new Set(drawn).size).toBe(1000);
  expect(drawn.every((hex) => hex.length === 52)).toBe(true);
  expect(randomBytes(5000)).toHaveLength(5000);
});

it("writes any instant as toISOString does", () => {
  const instants = fc.oneof(
    fc.date({ noInvalidDate: true }).map(Number),
    fc.double({ min: 0, max: 4e12, noNaN: true }),
  );
  fc.assert(
    fc.property(instants, (at) => {
      const iso = new Date(at).toISOString();
      expect([timestamp(at), dayOf(at)]).toEqual([iso, iso.split("T")[0]]);
    }),
    { numRuns: 1000 },
  );
});

it("sorts members by UTF-16 code unit, and leaves out the absent", () => {
  const value = {
    b: [1, { z: null, a: "x" }],
    "\u{1f600}": 1,
    "\ufb33": 2,
    10: 0,
    9: 0,
    a: undefined,
  };
  expect(canonicalJson(value)).toBe(
    '{"10":0,"9":0,"b":[1,{"a":"x","z":null}],"\u{1f600}":1,"\ufb33":2}',
  );
});

it("shortens only the well-known directory to its origin", () => {
  expect(agentName(`http://[::1]:8080${DIRECTORY_PATH}`)).toBe("http://[::1]:8080");
  const nested = `https://host.example/ann${DIRECTORY_PATH}`;
  expect(agentName(nested)).toBe(nested);
});

it("remembers answers, but not for ever and not for long keys", () => {
  const compute = vi.fn((key: string) => key.length);
  const lengthOf = memoize(2, compute);
  const long = "x".repeat(1000);
  const keys = ["a", "a", long, long, "b", "c", "d", "e", "a"];
  expect(keys.map((key) => lengthOf(key))).toEqual(keys.map((key) => key.length));
  expect(compute.mock.calls.flat()).toEqual(keys.slice(1));
});
