import { describe, expect, it } from "vitest";
import {
  AGENT,
  BODY,
  BOUND,
  digestOf,
  expectCaller,
  expectInvalid,
  expectRefusal,
  IDENTITY,
  KEY,
  LINE,
  makeKey,
  NOW_SECONDS,
  OFFERS,
  post,
  signLines,
  verifier,
} from "../../support/signatures.js";

const verify = verifier();
const [, ...afterAuthority] = BOUND;
const signedFor = (authority: string) =>
  signLines([`"@authority": ${authority}`, ...afterAuthority]);
const withParameters = (parameters) => post(signLines(BOUND, { parameters }));

describe("faults that other verifiers have had", () => {
  it("httpwg/http-extensions#1196: a proxy's internal Host does not break the signature", async () => {
    expectCaller(await verify(post({ ...signLines(BOUND), host: "10.0.0.7:8787" })), "bound");
  });

  it("wimse-s2s-protocol#172: a signature for another shop fails, whatever the headers say", async () => {
    const headers = { host: "other.example", "x-forwarded-host": "other.example" };
    const result = await verify(post({ ...signedFor("other.example"), ...headers }));
    expectInvalid(result, "@authority shop.example");
  });

  it("Letterbook#216: the public path is verified, prefix and all", async () => {
    const url = "https://shop.example/deals/agent-offers/offers";
    const lines = BOUND.map((line) => line.replace(": /agent", ": /deals/agent"));
    expectCaller(await verify(post(signLines(lines), { url })), "bound");
    expectInvalid(await verify(post(signLines(BOUND), { url })), "@path /deals/");
  });

  it.each([
    ["http://localhost:8787", "localhost:8787", "localhost:8787:8787"],
    ["https://SHOP.Example:443", "shop.example", "shop.example:443"],
    ["http://shop.example:80", "shop.example", "shop.example:80"],
    ["https://shop.example:80", "shop.example:80", "shop.example"],
    ["http://[::1]:8787", "[::1]:8787", "::1:8787"],
  ])(
    "node-http-message-signatures#54, vouch#342: the authority of %s is %s",
    async (origin, right, wrong) => {
      const url = origin + new URL(OFFERS).pathname;
      expectCaller(await verify(post(signedFor(right), { url })), "bound");
      expectInvalid(await verify(post(signedFor(wrong), { url })), "does not match");
    },
  );

  it.each([
    [{}, 30],
    [{ clock_skew: "0s" }, 0],
    [{ clock_skew: "2min" }, 120],
  ])(
    "pyauth/http-message-signatures#10: with %o, created may be %i s ahead",
    async (identity, skew) => {
      const ahead = (seconds) =>
        verifier(identity)(withParameters({ created: NOW_SECONDS + seconds }));
      expectCaller(await ahead(skew), "bound");
      expectInvalid(await ahead(skew + 1), "in the future");
    },
  );

  it("cloudflare/web-bot-auth#125: expires is enforced, and must be an integer", async () => {
    expectCaller(await verify(withParameters({ expires: NOW_SECONDS + 1 })), "bound");
    expectInvalid(await verify(withParameters({ expires: NOW_SECONDS })), "has expired");
    for (const expires of ['"never"', NOW_SECONDS + 60.5, "?1", undefined]) {
      expectInvalid(await verify(withParameters({ expires })), "needs expires");
    }
  });

  it("cloudflare/web-bot-auth#114: the required components must be covered", async () => {
    expectInvalid(await verify(post(signLines([]))), "must cover");
    expectInvalid(await verify(post(signLines(afterAuthority))), '"@authority"');
    expectInvalid(await verify(post(signLines(BOUND.slice(0, -1)))), '"signature-agent"');
  });

  const keyed = (value: string, header = `sig1=${value}`) =>
    post({
      ...signLines([...BOUND.slice(0, -1), `"signature-agent";key="sig1": ${value}`]),
      "signature-agent": header,
    });

  it("cloudflare-docs#30968: every spelling is one agent, and an unquoted URL is malformed", async () => {
    expectCaller(await verify(post(signLines(BOUND))), "bound");
    for (const value of [
      `"${AGENT}"`,
      `"${AGENT}/";type=directory`,
      `"${IDENTITY}"`,
      '"https://Agent.Example.:443"',
    ]) {
      expectCaller(await verify(keyed(value)), "bound");
    }
    expectRefusal(await verify(keyed(AGENT)), "signature_malformed", "quoted URL");
    expectRefusal(await verify(keyed(AGENT, AGENT)), "signature_malformed", "quoted URL");
  });

  it("cloudflare/web-bot-auth#64: with ;key= the base holds the member's value alone", async () => {
    const header = `sig1="${AGENT}"`;
    expectCaller(await verify(keyed(`"${AGENT}"`, `a="https://a.example", ${header}`)), "bound");
    expectInvalid(await verify(keyed(header, header)), "does not match");
  });

  it("common-fate/httpsig#14: parameters keep the sender's order, unknown ones too", async () => {
    const parameters = { tag: '"web-bot-auth"', mood: "keen", keyid: `"${KEY.keyid}"`, x: 1.5 };
    expectCaller(await verify(withParameters(parameters)), "bound");
  });

  it("trusted-agent-protocol#21: any label serves", async () => {
    for (const label of ["g", "sig-b21", "*a.b_c", "constructor"]) {
      expectCaller(await verify(post(signLines(BOUND, { label }))), "bound");
    }
  });

  it("httpsig-org#20: a covered digest is recomputed from the body", async () => {
    for (const body of [BODY.replace("1}", "9}"), ""]) {
      expectInvalid(await verify(post(signLines(BOUND), { body })), "Content-Digest");
    }
  });

  it("godaddy/javascript#1373: the digest is of the bytes received", async () => {
    const body = '\uFEFF{\r\n\t"items" : [ ]  }\n';
    const lines = BOUND.map((line) =>
      line === LINE.digest ? `"content-digest": ${digestOf(body)}` : line,
    );
    const headers = { ...signLines(lines), "content-digest": digestOf(body) };
    expectCaller(await verify(post(headers, { body })), "bound");
    expectInvalid(await verify(post(headers, { body: body.trimEnd() })), "Content-Digest");
  });

  it("node-http-message-signatures#162: a P-256 signature is 64 raw bytes, not DER", async () => {
    const key = await makeKey("p256");
    const check = verifier({ agents: [{ url: AGENT, keys: [key.publicKey] }] });
    expectCaller(await check(post(signLines(BOUND, { key }))), "bound");
    const der = { ...key, sign: (base) => key.sign(base, "der") };
    expect((await check(post(signLines(BOUND, { key: der })))).ok).toBe(false);
  });
});
