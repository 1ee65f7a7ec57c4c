import { describe, expect, it, vi } from "vitest";
import {
  AGENT,
  BODY,
  BOUND,
  bytes,
  digestOf,
  expectCaller,
  expectInvalid,
  expectRefusal,
  IDENTITY,
  KEY,
  LINE,
  makeKey,
  NOW,
  NOW_SECONDS,
  OFFERS,
  post,
  signLines,
  verifier,
} from "../../support/signatures.js";

const verify = verifier();
const LOOSE = [LINE.authority, LINE.agent];
const nonce = '"n1"';
const stranger = await makeKey();
const without = (line: string) => BOUND.filter((other) => other !== line);
const together = (...signatures) => ({
  "signature-input": signatures.map((headers) => headers["signature-input"]).join(", "),
  signature: signatures.map((headers) => headers.signature).join(", "),
});

describe("an unsigned request", () => {
  it.each([
    ["no signature", {}],
    ["an older scheme", { signature: 'keyId="a",algorithm="rsa-sha256",signature="AAAA"' }],
    ["only a claim", { "signature-agent": `"${AGENT}"` }],
  ])("has %s", async (_, headers) => {
    const result = await verify({ ...post({}), headers: new Headers(headers) });
    expect(result).toEqual({ ok: true, value: { strength: "unsigned" } });
  });

  it.each(['"agent-browser-auth"', undefined])("has the tag %s, and is told so", async (tag) => {
    const { value } = await verify(post(signLines(BOUND, { parameters: { tag } })));
    const shortfall = expect.stringContaining('tag="web-bot-auth"');
    expect(value).toEqual({ strength: "unsigned", shortfall });
  });
});

describe("strength", () => {
  it.each([
    [LINE.method, "@method"],
    [LINE.path, "@path"],
    [LINE.digest, "content-digest"],
  ])("without %s is weak, or single-use with a nonce", async (line, name) => {
    expect(await verify(post(signLines(without(line))))).toMatchObject({
      value: { strength: "weak", shortfall: expect.stringContaining(name) },
    });
    const request = post(signLines(without(line), { parameters: { nonce } }));
    expect(await verify(request)).toEqual({
      ok: true,
      value: { strength: "single-use", agent: IDENTITY, nonce: "n1", staleAt: NOW + 300_000 },
    });
    expectCaller(await verifier({ require_body_digest: true })(request), "weak");
  });

  it("is bound only if a query is covered", async () => {
    const url = `${OFFERS}?a=1`;
    const strength = (lines) => verify(post(signLines(lines), { url }));
    expectCaller(await strength(BOUND), "weak");
    expectCaller(await strength([...BOUND, '"@query-param";name="a": 1']), "weak");
    expectCaller(await strength([...BOUND, '"@query": ?a=1']), "bound");
    expectCaller(
      await strength([`"@target-uri": ${url}`, LINE.method, LINE.digest, LINE.agent]),
      "bound",
    );
  });

  it("needs no digest where there is no body", async () => {
    const headers = signLines([LINE.authority, '"@method": GET', LINE.path, LINE.agent]);
    const request = { ...post(headers), method: "GET", body: bytes("") };
    expectCaller(await verifier({ require_body_digest: true })(request), "bound");
  });

  it("is not bound by a digest that we cannot compute, or by part of the header", async () => {
    const md5 = digestOf(BODY, "md5");
    const check = (header, line = `"content-digest": ${header}`) =>
      verify(post({ ...signLines([...without(LINE.digest), line]), "content-digest": header }));
    expectCaller(await check(md5), "weak");
    expectCaller(
      await check(`${md5}, ${digestOf(BODY)}`, `"content-digest";key="md5": ${md5.slice(4)}`),
      "weak",
    );
    expectCaller(await check(`${md5}, ${digestOf(BODY, "sha-512")}`), "bound");
    expectInvalid(await check(`${digestOf(BODY)}, ${digestOf("x", "sha-512")}`), "Content-Digest");
  });

  it("lasts five minutes, or until the signature expires", async () => {
    const at = (elapsed) => verifier({}, { now: () => NOW + elapsed })(post(signLines(BOUND)));
    expectCaller(await at(299_999), "bound");
    expectCaller(await at(300_000), "weak");
    const brief = post(signLines(LOOSE, { parameters: { nonce, expires: NOW_SECONDS + 60 } }));
    expect(await verify(brief)).toMatchObject({ value: { staleAt: NOW + 60_000 } });
  });

  it("takes an empty nonce for none", async () => {
    expectCaller(await verify(post(signLines(LOOSE, { parameters: { nonce: '""' } }))), "weak");
  });
});

describe("several signatures", () => {
  const good = signLines(BOUND, { label: "good" });
  const weak = signLines(LOOSE, { label: "weak" });
  const bad = (label) => signLines(BOUND, { label, key: { ...stranger, keyid: KEY.keyid } });

  it("are each judged alone, and the first strong one counts", async () => {
    expectCaller(await verify(post(together(bad("a"), weak, good))), "bound");
    expectCaller(await verify(post(together(good, bad("a")))), "bound");
    expectCaller(await verify(post(together(bad("a"), weak))), "weak");
    const once = signLines(LOOSE, { parameters: { nonce } });
    expectCaller(await verify(post(together(once, good))), "single-use");
  });

  it("are tried four at most, not counting other tags", async () => {
    const other = signLines(BOUND, { label: "o", parameters: { tag: '"other"' } });
    expectCaller(await verify(post(together(other, ...["a", "b", "c"].map(bad), good))), "bound");
    expectInvalid(
      await verify(post(together(...["a", "b", "c", "d"].map(bad), good))),
      "not match",
    );
  });

  it("may cover one another, input and components included", async () => {
    const value = `"signature";key="weak": ${weak.signature.slice(5)}`;
    const input = `"signature-input";key="weak": ${weak["signature-input"].slice(5)}`;
    const outer = (...lines) => post(together(weak, signLines([...BOUND, ...lines])));
    expectCaller(await verify(outer(value, input)), "bound");
    expectCaller(await verify(outer(value)), "weak");
  });
});

describe("the agent that a signature speaks for", () => {
  const OTHER = "https://other.example";
  const both = verifier({
    agents: [
      { url: AGENT, keys: [KEY.publicKey] },
      { url: OTHER, keys: [stranger.publicKey] },
    ],
  });
  const members = { a: AGENT, sig1: OTHER };
  const header = `a="${AGENT}", sig1="${OTHER}"`;
  const covering = (keys, options = {}) => {
    const lines = keys.map((key) => `"signature-agent";key="${key}": "${members[key]}"`);
    return both(
      post({ ...signLines([LINE.authority, ...lines], options), "signature-agent": header }),
    );
  };

  it("is the covered member, though an uncovered one bears the label", async () => {
    expectCaller(await covering(["a"]), "weak");
  });

  it("is the member named like the label, of several that are covered", async () => {
    expectCaller(await covering(["sig1", "a"], { label: "a" }), "weak");
    expectInvalid(await covering(["sig1", "a"], { label: "b" }), "member b");
  });

  it("must itself hold the key", async () => {
    expectInvalid(await covering(["sig1"]), `no key of ${OTHER}`);
  });

  it.each([
    '"data:application/json,{}"',
    `"${AGENT}/keys#1"`,
    '"https://me:pw@agent.example"',
    `"${AGENT}";x=1`,
    `"${AGENT}/keys";type=directory`,
  ])("cannot be %s", async (value) => {
    const headers = signLines([LINE.authority, `"signature-agent": ${value}`]);
    expectInvalid(await verify(post({ ...headers, "signature-agent": value })), "Signature-Agent");
  });
});

describe("a refusal names the check", () => {
  it.each([
    [{ created: undefined }, "needs created"],
    [{ keyid: undefined }, "needs a keyid"],
    [{ keyid: '"unknown"' }, "no key"],
    [{ alg: '"hmac-sha256"' }, "must be ed25519"],
    [{ nonce: `"${"n".repeat(257)}"` }, "at most 256"],
    [{ created: NOW_SECONDS + 20, expires: NOW_SECONDS + 10 }, "before it is created"],
  ])("for parameters, case %#", async (parameters, detail) => {
    expectInvalid(await verify(post(signLines(BOUND, { parameters }))), detail);
  });

  it.each([
    [LINE.method, "twice"],
    ['"x-absent": 1', "lacks"],
    ['"@status": 200', "lacks"],
    ['"@method";req: POST', "lacks"],
    ['"@signature-params": x', "lacks"],
    ['"x-name": Zoë', "ASCII"],
  ])("for the further component %s", async (line, detail) => {
    expectInvalid(await verify(post({ ...signLines([...BOUND, line]), "x-name": "Zoë" })), detail);
  });

  it.each([
    [{ "signature-input": "sig1=(((" }, "Signature-Input must"],
    [{ "signature-input": "" }, "Signature-Input is missing"],
    [{ "signature-input": 'sig1=(date);tag="web-bot-auth"' }, "quoted component"],
    [{ "signature-input": `sig1=(${'"a" '.repeat(33)});tag="web-bot-auth"` }, "at most 32"],
    [{ "signature-input": `a="${"a".repeat(8192)}"` }, "at most 8192"],
    [
      { "signature-input": 'sig1=("signature";key=%"%c3%a9");tag="web-bot-auth"' },
      "quoted component",
    ],
    [{ signature: "sig1=:a-b_:" }, "Signature must"],
    [{ signature: "sig2=:AAAA:" }, "sig1=:"],
  ])("for malformed headers, case %#", async (headers, detail) => {
    const result = await verify(post({ ...signLines(BOUND), ...headers }));
    expectRefusal(result, "signature_malformed", detail);
  });
});

it("honours a key's nbf and exp, in seconds or in milliseconds", async () => {
  const check = (times) =>
    verifier({ agents: [{ url: AGENT, keys: [{ ...KEY.publicKey, ...times }] }] })(
      post(signLines(BOUND)),
    );
  expectCaller(await check({ nbf: NOW_SECONDS, exp: NOW_SECONDS + 1 }), "bound");
  expectCaller(await check({ nbf: NOW - 1000, exp: NOW + 1000 }), "bound");
  expectInvalid(await check({ nbf: NOW_SECONDS + 31 }), "not yet valid");
  expectInvalid(await check({ exp: NOW_SECONDS }), "key has expired");
});

it("fetches nothing for configured keys, or for a signature that fails without its key", async () => {
  const fetchPublic = vi.fn(async () => Response.json({ keys: [KEY.publicKey] }));
  await verifier({}, { fetchPublic })(post(signLines(BOUND, { key: stranger })));
  const unlisted = verifier({ agents: [] }, { fetchPublic });
  await unlisted(post(signLines(BOUND, { parameters: { expires: 1 } })));
  await unlisted(post(signLines(BOUND), { body: "{}" }));
  expect(fetchPublic).not.toHaveBeenCalled();
  expectCaller(await unlisted(post(signLines(BOUND))), "bound");
});
