import { createHash, generateKeyPairSync, randomBytes, randomUUID, sign } from "node:crypto";
import { thumbprintOf } from "../../src/protocol/signatures/keys.js";

const { privateKey, publicKey } = generateKeyPairSync("ed25519");

export const HOST = "shop.example";
export const AGENT = "https://agent.example";
export const PUBLIC_KEY = publicKey.export({ format: "jwk" });
export const OFFERS = "/agent-offers/offers";

export const PRODUCTS = Array.from({ length: 1000 }, (_, n) => ({
  sku: `SKU-${n}`,
  title: `Product number ${n}`,
  price: 10_000 + 50 * n,
  cost: 6000 + 25 * n,
}));

const KEY_ID = thumbprintOf(PUBLIC_KEY);
const COVERED = '("@authority" "@method" "@path" "content-digest" "signature-agent")';

export function offerRequest() {
  const sku = PRODUCTS[Math.floor(Math.random() * PRODUCTS.length)]?.sku;
  return { type: "OfferRequest", id: randomUUID(), items: [{ sku, quantity: 1 }] };
}

function bytesOf(path: string, body: string, headers: string[]) {
  const head = [
    `POST ${path} HTTP/1.1`,
    `host: ${HOST}`,
    "content-type: application/json",
    `content-length: ${body.length}`,
  ];
  return Buffer.from([...head, ...headers, "", body].join("\r\n"));
}

export function unsigned(path: string, message: object, headers: string[] = []) {
  return bytesOf(path, JSON.stringify(message), headers);
}

/** A bound signature, made synchronously, in the form of Signature-Agent that the baseline can read. */
export function signed(path: string, message: object, { agent = AGENT, at = Date.now() } = {}) {
  const body = JSON.stringify(message);
  const digest = `sha-256=:${createHash("sha256").update(body).digest("base64")}:`;
  const created = Math.floor(at / 1000);
  const nonce = randomBytes(64).toString("base64");
  const input = `${COVERED};created=${created};keyid="${KEY_ID}";alg="ed25519";expires=${created + 300};nonce="${nonce}";tag="web-bot-auth"`;
  const base = [
    `"@authority": ${HOST}`,
    '"@method": POST',
    `"@path": ${path}`,
    `"content-digest": ${digest}`,
    `"signature-agent": "${agent}"`,
    `"@signature-params": ${input}`,
  ].join("\n");
  return bytesOf(path, body, [
    `content-digest: ${digest}`,
    `signature-agent: "${agent}"`,
    `signature-input: sig1=${input}`,
    `signature: sig1=:${sign(null, Buffer.from(base), privateKey).toString("base64")}:`,
  ]);
}
