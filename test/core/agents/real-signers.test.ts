import { describe, expect, it, vi } from "vitest";
import { signatureHeaders } from "web-bot-auth";
import { signerFromJWK } from "web-bot-auth/crypto";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import { PATHS } from "../../../src/protocol/constants.js";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { AGENT as LISTED, read, testConfig, testStore } from "../../support/gateway.js";
import {
  AGENT,
  BODY,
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

describe.each([
  ["Ed25519", KEY, {}],
  ["RSA-PSS", await makeKey("rsa"), { alg: "PS512" }],
])("Cloudflare's web-bot-auth package, with %s", (_, key, extra) => {
  const verify = verifier({ agents: [{ url: AGENT, keys: [key.publicKey] }] });
  const bound = ["@authority", "@method", "@path", "content-digest"];

  async function signed(components?) {
    const headers = { "signature-agent": `"${AGENT}"`, "content-digest": digestOf(BODY) };
    const signer = await signerFromJWK({ ...key.privateKey, ...extra });
    const times = { created: new Date(NOW), expires: new Date(NOW + 3_600_000) };
    const message = { method: "POST", url: OFFERS, headers };
    return { ...(await signatureHeaders(message, signer, { ...times, components })) };
  }

  it("is single-use with its default components", async () => {
    expectCaller(await verify(post(await signed())), "single-use");
  });

  it("is bound with a signed body", async () => {
    const headers = await signed([...bound, "signature-agent"]);
    expectCaller(await verify(post(headers)), "bound");
    expectInvalid(await verify(post(headers, { body: "{}" })), "Content-Digest");
  });

  it("is bound in the dictionary form", async () => {
    const member = { name: "signature-agent", parameters: new Map([["key", "sig1"]]) };
    const headers = { ...(await signed([...bound, member])), "signature-agent": `sig1="${AGENT}"` };
    expectCaller(await verify(post(headers)), "bound");
  });
});

// The shapes are the signers' own, as published or captured. The keys and directories are doubles.
describe("a request shaped like", () => {
  const nonce = '"bm9uY2U="';
  const set = { keys: [KEY.publicKey] };
  const days = (count) => NOW_SECONDS + count * 86_400;

  it.each([
    {
      name: "ChatGPT agent",
      origin: "https://chatgpt.com",
      lines: [LINE.method, LINE.path],
      parameters: { nonce, alg: '"ed25519"' },
      directory: { keys: [{ ...KEY.publicKey, use: "sig", exp: days(7) }], purpose: "ai" },
      strength: "single-use",
    },
    {
      name: "ChatGPT's cloud browser",
      origin: "https://chatgpt.com",
      lines: [LINE.method],
      parameters: { nonce },
      strength: "single-use",
    },
    {
      name: "Google-Agent",
      origin: "https://agent.bot.goog",
      member: "g",
      target: `"@target-uri": ${OFFERS}`,
      lines: [LINE.method],
      parameters: { nonce, keyid: '"Ab3xYz"' },
      directory: { keys: [{ ...KEY.publicKey, kid: "Ab3xYz", alg: "EdDSA" }] },
      strength: "single-use",
    },
    {
      name: "Shopify's crawler access",
      origin: "https://shopify.com",
      parameters: { nonce, created: days(-30), expires: days(60) },
      directory: KEY.publicKey,
      strength: "weak",
    },
    {
      name: "Kernel's extension",
      origin: "https://www.kernel.sh",
      parameters: { nonce },
      directory: {
        keys: [{ ...KEY.publicKey, alg: "ed25519", kid: "main", exp: NOW_SECONDS + 3600 }],
      },
      strength: "single-use",
    },
    {
      name: "Browserbase",
      origin: "https://www.browserbase.com",
      parameters: { nonce },
      strength: "single-use",
    },
    {
      name: "AgentCore Browser",
      origin: "https://a1.keydirectory.signer.us-east-1.on.aws",
      parameters: { nonce },
      strength: "single-use",
    },
  ])(
    "$name is $strength",
    async ({
      origin,
      member,
      target = LINE.authority,
      lines = [],
      parameters,
      directory = set,
      strength,
    }) => {
      const fetchPublic = async (url) =>
        url === origin + DIRECTORY_PATH
          ? Response.json(directory)
          : new Response(null, { status: 404 });
      const agent = `"signature-agent"${member ? `;key="${member}"` : ""}: "${origin}"`;
      const request = post({
        ...signLines([target, ...lines, agent], { parameters, label: member }),
        "signature-agent": `${member ? `${member}=` : ""}"${origin}"`,
      });
      expectCaller(await verifier({}, { fetchPublic })(request), strength, origin + DIRECTORY_PATH);
    },
  );

  it("Visa's Trusted Agent Protocol is unsigned", async () => {
    const parameters = { nonce, tag: '"agent-payer-auth"' };
    const result = await verifier()(post(signLines([LINE.authority, LINE.path], { parameters })));
    expect(result).toEqual({
      ok: true,
      value: { strength: "unsigned", shortfall: expect.any(String) },
    });
  });

  it("Google-Agent with no nonce is bound on a GET, and told what its POST lacks", async () => {
    const url = `${OFFERS}?sku=V15`;
    const send = (method, body) => {
      const lines = [
        `"@target-uri": ${url}`,
        `"@method": ${method}`,
        `"signature-agent";key="g": "${AGENT}"`,
      ];
      const headers = new Headers({
        ...signLines(lines, { label: "g" }),
        "signature-agent": `g="${AGENT}"`,
      });
      return verifier()({ method, url, headers, body: bytes(body) });
    };
    expectCaller(await send("GET", ""), "bound");
    expect((await send("POST", BODY)).value).toMatchObject({
      strength: "weak",
      shortfall: expect.stringMatching(/content-digest.*nonce/),
    });
  });
});

async function verifyAs(agent, fetchPublic) {
  const sign = await createSigner({ key: KEY.privateKey, agent, now: () => NOW });
  const request = post(await sign({ method: "POST", url: OFFERS, body: BODY }));
  return verifier({ agents: [] }, { fetchPublic })(request);
}

describe("a directory's URL with a query", () => {
  const keys = `${AGENT}/keys`;
  const directory = async () => Response.json({ keys: [KEY.publicKey] });

  it.each([
    [`${keys}?v=2&t=a%20b`, `${keys}?v=2&t=a%20b`, keys],
    // Otherwise whatever a home page can be made to answer would speak for the whole site.
    [`${AGENT}/?file=1`, `${IDENTITY}?file=1`, IDENTITY],
  ])("%s is fetched as %s, and is the agent %s", async (sent, fetched, identity) => {
    const fetchPublic = vi.fn(directory);
    expectCaller(await verifyAs(sent, fetchPublic), "bound", identity);
    expect(fetchPublic.mock.calls.map(([url]) => url)).toEqual([fetched]);
  });

  it("lends its keys to no other query, and gets round no limit by naming a listed agent", async () => {
    const fetchPublic = vi.fn((url) =>
      url.endsWith("?v=0") ? directory() : Response.json({ keys: [] }),
    );
    const verify = verifier({ agents: [{ url: keys }] }, { fetchPublic });
    const send = (url) =>
      verify(
        post({
          ...signLines([LINE.authority, `"signature-agent": "${url}"`]),
          "signature-agent": `"${url}"`,
        }),
      );
    expectCaller(await send(`${keys}?v=0`), "weak", keys);
    expectInvalid(await send(`${keys}?v=1`), `${keys} has no key`);
    for (let n = 2; n < 50; n++) await send(`${keys}?v=${n}`);
    expect(fetchPublic).toHaveBeenCalledTimes(30);
    expectInvalid(await send(keys), `${keys} has no key`);
  });

  it("is refused in the configuration, where it would name more agents than it seems to", () => {
    const config = testConfig("https://shop.example", {
      identity: { agents: [{ url: `${keys}?tenant=1` }] },
    });
    expect(() => checkConfig(config)).toThrow("no part of its identity");
  });
});

describe("a refusal for a directory says what to do", () => {
  const answer = (status) => async () => new Response(null, { status });
  it.each([
    ["http://127.0.0.1:8000", answer(200), "signature_invalid", "allow_private_hosts"],
    ["https://10.1.2.3", answer(200), "signature_invalid", "at a public https URL"],
    ["http://agent.example", answer(200), "signature_invalid", "at a public https URL"],
    [AGENT, answer(404), "signature_invalid", "ask the store to list your keys"],
    [AGENT, answer(301), "signature_invalid", "with status 200"],
    [AGENT, () => Promise.reject(new Error()), "identity_unavailable", "at a public https URL"],
  ])("%s, case %#", async (agent, fetchPublic, code, advice) => {
    expectRefusal(await verifyAs(agent, fetchPublic), code, advice);
  });
});

describe("at the gateway", () => {
  it("discovery's components, signed by Cloudflare's package, bind every request", async () => {
    const settings = { identity: { require_body_digest: true } };
    const store = await testStore({ settings });
    const { components } = (await store.send("GET", "/.well-known/agent-offers.json")).body
      .identity;
    const signer = await signerFromJWK(LISTED.key);
    async function send(method, path, body?, added?) {
      const url = store.url + path;
      const own = {
        "signature-agent": `"${LISTED.url}"`,
        ...(body && { "content-digest": digestOf(body) }),
      };
      const times = { created: new Date(), expires: new Date(Date.now() + 60_000) };
      const signature = await signatureHeaders({ method, url, headers: own }, signer, {
        ...times,
        components,
      });
      return read(
        await store.fetch(url, { method, headers: { ...own, ...signature }, body: body ?? added }),
      );
    }
    const message = JSON.stringify({ id: crypto.randomUUID(), ...JSON.parse(BODY) });
    const offer = await send("POST", "/agent-offers/offers", message);
    expect(offer.status).toBe(201);
    const path = `/agent-offers/offers/${offer.body.offer_id}`;
    expect((await send("GET", path)).status).toBe(200);
    expect((await send("GET", `${path}?fresh=1`)).status).toBe(200);
    // A signature made for no body does not carry one.
    expect((await send("POST", "/agent-offers/offers", undefined, message)).status).toBe(403);
  });

  it("a UCP signature gets list prices, and is told what to add on each channel", async () => {
    const store = await testStore();
    const parameters = { tag: undefined, created: undefined, expires: undefined };
    const headers = {
      "ucp-agent": `profile="${AGENT}/.well-known/ucp"`,
      ...signLines([LINE.method, LINE.authority, LINE.path], { parameters }),
    };
    const how = { agent: null, headers };
    const advice = /web-bot-auth.*created and expires.*Signature-Agent/;
    expect((await store.request({}, how)).body).toMatchObject({
      type: "ListPrices",
      reasons: [{ code: "signature_required", message: expect.stringMatching(advice) }],
    });
    expect((await store.get(await store.offer(), how)).body.detail).toMatch(advice);
    expect((await store.send("GET", `${PATHS.form}?sku=V15`, undefined, how)).text).toMatch(advice);
  });
});
