import { createPublicKey, verify as verifyBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { httpbis } from "http-message-signatures";
import { parseDictionary } from "structured-headers";
import { expect, it } from "vitest";
import { ACCEPT_SIGNATURE } from "../../../src/protocol/signature-requirements.js";
import { createSigner, signedFetch } from "../../../src/protocol/signatures/sign.js";
import {
  AGENT,
  BODY,
  expectCaller,
  expectInvalid,
  KEY,
  makeKey,
  NOW,
  OFFERS,
  post,
  serve,
  verifier,
} from "../../support/signatures.js";

const now = () => NOW;
const signer = await createSigner({ key: KEY.privateKey, agent: AGENT, now });
const request = { method: "POST", url: OFFERS, body: BODY };

it.each(["ed25519", "p256", "rsa"] as const)("makes a bound signature with %s", async (type) => {
  const { privateKey, publicKey } = await makeKey(type);
  const headers = await (await createSigner({ key: privateKey, agent: AGENT, now }))(request);
  expectCaller(
    await verifier({ agents: [{ url: AGENT, keys: [publicKey] }] })(post(headers)),
    "bound",
  );
});

it("makes signatures that another verifier accepts, each with a new nonce", async () => {
  const live = await createSigner({ key: KEY.privateKey, agent: AGENT });
  const headers = await live(request);
  const key = createPublicKey({ key: KEY.publicKey, format: "jwk" });
  const keyLookup = async () => ({
    verify: async (base, bytes) => verifyBytes(null, base, key, bytes),
  });
  expect(await httpbis.verifyMessage({ keyLookup }, { ...request, headers })).toBe(true);
  expect((await signer(request))["signature-input"]).not.toBe(
    (await signer(request))["signature-input"],
  );
});

it("covers what Accept-Signature asks for, but for @target-uri, which its other components imply", async () => {
  const components = (header) => parseDictionary(header).get("sig1")[0];
  expect(components((await signer(request))["signature-input"])).toEqual(
    components(ACCEPT_SIGNATURE).filter(([name]) => name !== "@target-uri"),
  );
});

it("departs from that as it is told", async () => {
  const check = async (overrides) => verifier()(post(await signer(request, overrides)));
  const components = ["@authority", "signature-agent"];
  expect(await check({ components, nonce: "mine", label: "g" })).toMatchObject({
    value: { nonce: "mine" },
  });
  expectCaller(await check({ components, nonce: null }), "weak");
  expectCaller(await check({ created: NOW - 600_000, expires: NOW + 1000 }), "weak");
  expectInvalid(await check({ created: NOW - 600_000 }), "expired");
  expectCaller(await check({ agentForm: "string" }), "bound");
  expect((await signer(request, { agentForm: "string" }))["signature-agent"]).toBe(`"${AGENT}"`);
});

it("signs whatever fetch is given", async () => {
  const site = await serve(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const received = {
      method,
      url: site.origin + url,
      headers: new Headers(headers),
      body: await buffer(incoming),
    };
    response.end(`${(await verifier()(received)).value?.strength} ${headers["content-type"]}`);
  });
  const send = async (...args) => (await signedFetch(signer, fetch)(...args)).text();
  const json = { method: "post", body: '"é"', headers: { "Content-Type": "application/json" } };
  expect(await send(`${site.origin}/a b?q=men's#top`)).toBe("bound undefined");
  expect(await send(new URL(site.origin), json)).toBe("bound application/json");
  expect(await send(new Request(site.origin, json))).toBe("bound application/json");
  expect(await send(site.origin, { method: "POST", body: new URLSearchParams("a=1") })).toMatch(
    /^bound .*urlencoded/,
  );
  await expect(send(site.origin, { signal: AbortSignal.abort() })).rejects.toThrow("abort");
});

it("says what is wrong with its key or agent", async () => {
  await expect(createSigner({ key: KEY.publicKey, agent: AGENT })).rejects.toThrow("is public");
  await expect(createSigner({ key: KEY.privateKey, agent: "agent.example" })).rejects.toThrow(
    "must be a URL",
  );
});
