import { describe, expect, it } from "vitest";
import { signatureHeaders } from "web-bot-auth";
import { signerFromJWK } from "web-bot-auth/crypto";
import { DIRECTORY_PATH } from "../../../src/protocol/agent-url.js";
import {
  AGENT,
  BODY,
  digestOf,
  expectCaller,
  expectInvalid,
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
    async ({ origin, member, lines = [], parameters, directory = set, strength }) => {
      const fetchPublic = async (url) =>
        url === origin + DIRECTORY_PATH
          ? Response.json(directory)
          : new Response(null, { status: 404 });
      const agent = `"signature-agent"${member ? `;key="${member}"` : ""}: "${origin}"`;
      const request = post({
        ...signLines([LINE.authority, ...lines, agent], { parameters, label: member }),
        "signature-agent": `${member ? `${member}=` : ""}"${origin}"`,
      });
      expectCaller(await verifier({}, { fetchPublic })(request), strength, origin + DIRECTORY_PATH);
    },
  );

  it("Visa's Trusted Agent Protocol is unsigned", async () => {
    const parameters = { nonce, tag: '"agent-payer-auth"' };
    const result = await verifier()(post(signLines([LINE.authority, LINE.path], { parameters })));
    expect(result).toEqual({ ok: true, value: { strength: "unsigned" } });
  });
});
