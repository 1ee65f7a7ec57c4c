import fc from "fast-check";
import { expect, it } from "vitest";
import { keyFault, publicKeyOf } from "../../../src/protocol/signatures/keys.js";
import {
  AGENT,
  BODY,
  BOUND,
  digestOf,
  IDENTITY,
  KEY,
  NOW_SECONDS,
  post,
  signLines,
  verifier,
} from "../../support/signatures.js";

const verify = verifier();
const REFUSALS = ["signature_malformed", "signature_invalid", "identity_unavailable"];
const genuine = {
  ...signLines([...BOUND.slice(0, -1), `"signature-agent";key="sig1": "${AGENT}"`]),
  "signature-agent": `sig1="${AGENT}"`,
  "content-digest": digestOf(BODY),
};
const VALUES = [
  "1",
  "-1",
  "1.5",
  "999999999999999",
  "@1",
  "@999999999999999",
  "?0",
  "a",
  '"a"',
  '"sig1"',
  '"%"',
  '""',
  ":AA==:",
  "::",
  '%"%c3%a9"',
  "(1)",
  "()",
];

it("never throws on damaged headers, and never credits anyone else", async () => {
  const edit = fc.record({
    name: fc.constantFrom(...Object.keys(genuine)),
    at: fc.nat(250),
    cut: fc.nat(6),
    text: fc.oneof(fc.string({ maxLength: 4 }), fc.constantFrom(...'"();=:, \t\\é', ...VALUES)),
  });
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const headers = { ...genuine };
      for (const { name, at, cut, text } of edits) {
        const start = at % (headers[name].length + 1);
        headers[name] = headers[name].slice(0, start) + text + headers[name].slice(start + cut);
      }
      const result = await verify(post(headers));
      seen.add(result.ok ? result.value.strength : result.problem.code);
      if (!result.ok) expect(REFUSALS).toContain(result.problem.code);
      else if (result.value.strength !== "unsigned") expect(result.value.agent).toBe(IDENTITY);
    }),
    { numRuns: 3000 },
  );
  expect([...seen]).toEqual(expect.arrayContaining(["unsigned", ...REFUSALS.slice(0, 2)]));
});

it("refuses well-formed nonsense without throwing", async () => {
  const value = fc.oneof(fc.constantFrom(...VALUES.slice(0, -2)), fc.constantFrom('"sig1"', "?1"));
  const parameters = (...names) =>
    fc
      .array(fc.tuple(fc.constantFrom(...names), value), {
        maxLength: 2,
      })
      .map((pairs) => pairs.map(([name, value]) => `;${name}=${value}`).join(""));
  const names = fc.constantFrom(
    "@query-param",
    "@query",
    "@scheme",
    "@status",
    "@",
    "",
    "a b",
    "__proto__",
    "Host",
    "signature",
    "signature-input",
    "signature-agent",
    "content-digest",
  );
  const component = fc
    .tuple(names, parameters("key", "name", "sf", "bs", "req", "tr"))
    .map(([name, flags]) => ` "${name}"${flags}`);
  const usual = `created=${NOW_SECONDS};expires=${NOW_SECONDS + 60};keyid="${KEY.keyid}";tag="web-bot-auth"`;
  await fc.assert(
    fc.asyncProperty(
      fc.array(component, { maxLength: 3 }),
      parameters("created", "expires", "keyid", "alg", "nonce", "x"),
      async (components, more) => {
        const input = `sig1=("@authority" "signature-agent"${components.join("")});${usual}${more}`;
        const result = await verify(post({ ...genuine, "signature-input": input }));
        expect(REFUSALS).toContain(result.problem?.code);
      },
    ),
    { numRuns: 2000 },
  );
});

it("finds a fault in any damaged key, or else can use it", async () => {
  const names = fc.constantFrom("kty", "crv", "x", "y", "n", "e", "d", "kid", "use", "nbf", "exp");
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom("EC", "RSA", "P-256", KEY.publicKey.x),
  );
  await fc.assert(
    fc.asyncProperty(fc.dictionary(names, values, { maxKeys: 3 }), async (damage) => {
      const jwk = { ...KEY.publicKey, ...damage };
      if (keyFault(jwk)) return;
      expect(await publicKeyOf(jwk).verify(new ArrayBuffer(64), "base")).toBe(false);
    }),
    { numRuns: 1000 },
  );
});
