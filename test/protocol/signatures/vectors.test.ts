import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDictionary } from "structured-headers";
import { describe, expect, it } from "vitest";
import { agentIdentity } from "../../../src/protocol/agent-url.js";
import { claimedAgent } from "../../../src/protocol/signatures/headers.js";
import { publicKeyOf, thumbprintOf } from "../../../src/protocol/signatures/keys.js";
import {
  checkDigest,
  contentDigest,
  signatureBase,
} from "../../../src/protocol/signatures/signature-base.js";
import { sharedData } from "../../support/needs.js";
import { bytes, expectCaller, expectInvalid, verifier } from "../../support/signatures.js";

const folder = sharedData("signatures");
const read = (name) =>
  folder
    ? JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"))
    : { vectors: [], signatureAgentParsing: [] };
const vectorsOf = (name) => {
  const { keys, vectors } = read(name);
  return vectors.map((vector) => ({ ...vector, jwk: keys[vector.key].jwk }));
};
const headersOf = ({ headers }) =>
  new Headers(
    Object.entries(headers).flatMap(([name, value]) => [value].flat().map((one) => [name, one])),
  );

const webBotAuth = ["web-bot-auth-draft", "web-bot-auth-cloudflare"].flatMap(vectorsOf);
const AGENT = "https://signature-agent.test";

describe.skipIf(!folder)("published vectors", () => {
  it.each([...vectorsOf("rfc9421-appendix-b"), ...webBotAuth])(
    "$name gives its stated result",
    async (vector) => {
      const { message, label, jwk, alg, signatureValid } = vector;
      const headers = headersOf(message);
      const member = (name) => parseDictionary(headers.get(name)).get(label);
      // The gateway never verifies a response, so those vectors check the key with the printed base.
      const base = message.status
        ? vector.signatureBase
        : signatureBase(member("signature-input"), {
            ...message,
            url: new URL(message.url),
            headers,
          }).value;
      if (signatureValid) expect(base).toBe(vector.signatureBase);
      const key = publicKeyOf(jwk);
      expect(base).toBeDefined();
      expect(key.algorithm).toBe(alg);
      expect(await key.verify(member("signature")[0], base)).toBe(signatureValid);
    },
  );

  const requests = webBotAuth.filter(({ message }) => message.method);
  const check = ({ message, verifyAt }, identity, fetchPublic?) =>
    verifier(identity, { now: () => verifyAt * 1000, fetchPublic })({
      ...message,
      headers: headersOf(message),
      body: bytes(""),
    });

  it.each(requests)("$name passes the whole verifier if it names its agent", async (vector) => {
    const result = await check(vector, { agents: [{ url: AGENT, keys: [vector.jwk] }] });
    if (vector.message.headers["signature-agent"])
      expectCaller(result, "single-use", agentIdentity(AGENT));
    else expectInvalid(result, "Send Signature-Agent");
  });

  it.each(requests.filter(({ message }) => message.headers["signature-agent"]))(
    "$name is refused when a public directory serves its test key",
    async (vector) => {
      const result = await check(vector, {}, async () => Response.json({ keys: [vector.jwk] }));
      expectInvalid(result, "published test key");
    },
  );

  it.each(read("web-bot-auth-cloudflare").signatureAgentParsing)(
    "Signature-Agent: $name",
    ({ header, entries: [{ label, uri, type }] }) => {
      const input = [[["signature-agent", new Map([["key", label]])]], new Map()];
      const result = claimedAgent({ label, input }, header);
      // The current draft has withdrawn client metadata documents.
      if (type === "cimd") expectInvalid(result, "no parameter but");
      else expect(result).toEqual({ ok: true, value: agentIdentity(uri) });
    },
  );

  it.each(read("rfc9530-digests").vectors)("digest: $name", ({ body, contentDigest: header }) => {
    expect(checkDigest(header, bytes(body))).toBe("matches");
    expect(checkDigest(header, bytes(`${body} `))).toBe("differs");
    if (header.startsWith("sha-256")) expect(contentDigest(bytes(body))).toBe(header);
  });

  it.each(read("jwk-thumbprints").vectors)("thumbprint: $name", ({ jwk, thumbprint }) => {
    expect(thumbprintOf(jwk)).toBe(thumbprint);
  });
});
