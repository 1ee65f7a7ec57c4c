import { constants, createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { calculateJwkThumbprint, type JWK } from "jose";
import { expect, onTestFinished } from "vitest";
import { IdentitySection } from "../../src/config/identity.js";
import { createDirectories } from "../../src/core/agents/key-directories.js";
import { createVerifier } from "../../src/core/agents/verify-signature.js";
import type { FetchPublic } from "../../src/lib/fetch-public.js";
import { DIRECTORY_PATH } from "../../src/protocol/agent-url.js";
import type { Result } from "../../src/protocol/problems.js";

export const NOW = Date.UTC(2027, 0, 4);
export const NOW_SECONDS = NOW / 1000;
export const AGENT = "https://agent.example";
export const IDENTITY = AGENT + DIRECTORY_PATH;
export const OFFERS = "https://shop.example/agent-offers/offers";
export const BODY = '{"items":[{"sku":"V15","quantity":1}]}';

export const bytes = (text: string) => new TextEncoder().encode(text);

export function digestOf(body: string, hash = "sha-256") {
  return `${hash}=:${createHash(hash.replace("-", "")).update(body).digest("base64")}:`;
}

/** A key that signs with node:crypto, so that no test leans on the signer under test. */
export async function makeKey(type: "ed25519" | "p256" | "rsa" = "ed25519", bits = 2048) {
  const pair =
    type === "rsa"
      ? generateKeyPairSync("rsa", { modulusLength: bits })
      : type === "p256"
        ? generateKeyPairSync("ec", { namedCurve: "P-256" })
        : generateKeyPairSync("ed25519");
  const publicKey = pair.publicKey.export({ format: "jwk" }) as JWK;
  const hash = { ed25519: null, p256: "sha256", rsa: "sha512" }[type];
  const pss = type === "rsa" ? { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 64 } : {};
  return {
    publicKey,
    privateKey: pair.privateKey.export({ format: "jwk" }) as JWK,
    keyid: await calculateJwkThumbprint(publicKey),
    sign: (base: string, dsaEncoding: "der" | "ieee-p1363" = "ieee-p1363") =>
      sign(hash, bytes(base), { key: pair.privateKey, dsaEncoding, ...pss }).toString("base64"),
  };
}

export const KEY = await makeKey();

/** Lines of a signature base, for the request that `post` makes by default. */
export const LINE = {
  authority: '"@authority": shop.example',
  method: '"@method": POST',
  path: '"@path": /agent-offers/offers',
  digest: `"content-digest": ${digestOf(BODY)}`,
  agent: `"signature-agent": "${AGENT}"`,
};
export const BOUND = Object.values(LINE);

/** Signs a base that is spelled out line by line. A parameter set to undefined is left out. */
export function signLines(
  lines: string[],
  options: {
    key?: Pick<typeof KEY, "keyid" | "sign">;
    label?: string;
    parameters?: Record<string, string | number | undefined>;
  } = {},
) {
  const { key = KEY, label = "sig1" } = options;
  const parameters = Object.entries({
    ...options.parameters,
    created: NOW_SECONDS,
    expires: NOW_SECONDS + 3600,
    keyid: `"${key.keyid}"`,
    tag: '"web-bot-auth"',
    ...options.parameters,
  }).flatMap(([name, value]) => (value === undefined ? [] : `;${name}=${value}`));
  const input = `(${lines.map((line) => line.split(": ")[0]).join(" ")})${parameters.join("")}`;
  const signature = key.sign([...lines, `"@signature-params": ${input}`].join("\n"));
  return { "signature-input": `${label}=${input}`, signature: `${label}=:${signature}:` };
}

export function post(headers: Record<string, string>, { url = OFFERS, body = BODY } = {}) {
  const usual = { "signature-agent": `"${AGENT}"`, "content-digest": digestOf(BODY) };
  return { method: "POST", url, headers: new Headers({ ...usual, ...headers }), body: bytes(body) };
}

/** A verifier that knows KEY as AGENT's, and reaches no network unless it is given a way. */
export function verifier(
  identity: object = {},
  { now = () => NOW, fetchPublic }: { now?: () => number; fetchPublic?: FetchPublic } = {},
) {
  const offline = () => Promise.reject(new Error("offline"));
  return createVerifier({
    identity: IdentitySection.parse({
      agents: [{ url: AGENT, keys: [KEY.publicKey] }],
      ...identity,
    }),
    directories: createDirectories({ fetchPublic: fetchPublic ?? offline, now }),
    now,
  });
}

export function expectRefusal(result: Result<unknown>, code: string, detail: string) {
  expect(result).toMatchObject({ problem: { code, detail: expect.stringContaining(detail) } });
}

export function expectInvalid(result: Result<unknown>, detail: string) {
  expectRefusal(result, "signature_invalid", detail);
}

export function expectCaller(result: Result<unknown>, strength: string, agent = IDENTITY) {
  expect(result).toMatchObject({ ok: true, value: { strength, agent } });
}

/** A loopback server that lasts for one test. Set `answer` to change what it does. */
export async function serve(answer: RequestListener) {
  const server = createServer((request, response) => {
    site.paths.push(request.url ?? "");
    site.answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const origin = `http://127.0.0.1:${port}`;
  const site = { answer, port, origin, paths: [] as string[], connections: 0 };
  server.on("connection", () => site.connections++);
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return site;
}

export function json(document: unknown, headers = {}, status = 200): RequestListener {
  return (_, response) => response.writeHead(status, headers).end(JSON.stringify(document));
}
