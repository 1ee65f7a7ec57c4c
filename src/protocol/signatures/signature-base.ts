import { sha256, sha512 } from "@noble/hashes/sha2.js";
// The package's root loads Node's crypto module, which a Worker lacks; hence the pinned version.
import { deriveComponent, extractHeader } from "http-message-signatures/lib/httpbis/index.js";
import { type InnerList, type Item, serializeItem, serializeParameters } from "structured-headers";
import { hashOf } from "../../lib/crypto.js";
import { ok, type Result } from "../problems.js";
import { dictionaryOf, invalid } from "./headers.js";

export interface Message {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
}

/** The text that is signed (RFC 9421, section 2.5). */
export function signatureBase(
  [components, parameters]: InnerList,
  message: Message,
): Result<string> {
  const identifiers: string[] = [];
  let base = "";
  for (const component of components) {
    const identifier = identifierOf(component);
    if (identifiers.includes(identifier)) {
      return invalid(`The signature covers ${identifier} twice.`);
    }
    identifiers.push(identifier);
    const values = valuesOf(component, message);
    if (!values) return invalid(`The signature covers ${identifier}, which this request lacks.`);
    for (const value of values) {
      if (/[^\t -~]/.test(value)) return invalid(`The value of ${identifier} must be ASCII.`);
      base += `${identifier}: ${value}\n`;
    }
  }
  base += `"@signature-params": (${identifiers.join(" ")})${serializeParameters(parameters)}`;
  return ok(base);
}

/** Nearly every component is a plain name, which needs no escapes. */
function identifierOf(component: Item): string {
  const [name, parameters] = component;
  const isPlain = parameters.size === 0 && typeof name === "string" && /^@?[a-z-]+$/.test(name);
  return isPlain ? `"${name}"` : serializeItem(component);
}

function valuesOf(
  [item, parameters]: Item,
  { method, url, headers }: Message,
): string[] | undefined {
  const name = String(item);
  if (name !== name.toLowerCase()) return undefined;
  const flags = parameters as Map<string, string | number | boolean>;
  try {
    if (name.startsWith("@")) {
      const understood = name === "@query-param" ? 1 : 0;
      if (flags.size !== understood) return undefined;
      return deriveComponent(name, flags, { method, url, headers: {} });
    }
    const value = headers.get(name);
    if (value === null) return undefined;
    if (flags.size === 0) return [value];
    if (![...flags.keys()].every((flag) => ["key", "sf", "bs"].includes(flag))) return undefined;
    return extractHeader(name, flags, { method, url, headers: { [name]: value } });
  } catch {
    // Both the library and Headers throw for a component that cannot be had.
    return undefined;
  }
}

const HASHES = [
  ["sha-256", sha256],
  ["sha-512", sha512],
] as const;

/** The RFC 9530 header for these bytes. */
export function contentDigest(body: Uint8Array): string {
  return `sha-256=:${hashOf(body).replaceAll("-", "+").replaceAll("_", "/")}=:`;
}

export type DigestCheck = "matches" | "differs" | "unsupported";

/** Every digest that we can compute must match. Others, such as MD5, prove nothing. */
export function checkDigest(header: string, body: Uint8Array): DigestCheck {
  if (header === contentDigest(body)) return "matches";
  const digests = dictionaryOf(header);
  if (!digests) return "differs";
  let check: DigestCheck = "unsupported";
  for (const [name, hash] of HASHES) {
    const sent = digests.get(name)?.[0];
    if (sent === undefined) continue;
    if (!(sent instanceof ArrayBuffer && same(new Uint8Array(sent), hash(body)))) return "differs";
    check = "matches";
  }
  return check;
}

function same(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
