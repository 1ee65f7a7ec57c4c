import { base64url, type JWK } from "jose";
import {
  type BareItem,
  type InnerList,
  type Item,
  serializeDictionary,
  serializeItem,
} from "structured-headers";
import { type Clock, type Instant, SECOND } from "../../lib/time.js";
import { agentName, directoryUrl } from "../agent-url.js";
import { DEFAULT_LABEL, MAX_AGE_SECONDS, TAG } from "../signature-requirements.js";
import { algorithmOf, bareKey, keyFault, thumbprintOf } from "./keys.js";
import { contentDigest, signatureBase } from "./signature-base.js";

const encoder = new TextEncoder();

/** Departures from a bound, fresh signature, for testing a verifier. */
export interface SignatureOverrides {
  /** Plain names. In the dictionary form, `signature-agent` gets its `;key=` by itself. */
  readonly components?: readonly string[];
  /** `string` is the older form: a quoted URL alone. */
  readonly agentForm?: "dictionary" | "string";
  readonly label?: string;
  readonly created?: Instant;
  readonly expires?: Instant;
  /** Null for none. */
  readonly nonce?: string | null;
}

/** Gives the headers to add to this request, with lower-case names. Sign each attempt afresh. */
export type Signer = (
  request: { method: string; url: string; body?: string | Uint8Array },
  overrides?: SignatureOverrides,
) => Promise<Record<string, string>>;

/** `key` is a private JWK, and `agent` the origin or URL at which its public half is hosted. */
export async function createSigner(options: {
  key: JWK;
  agent: string;
  now?: Clock;
}): Promise<Signer> {
  const { key, now = Date.now } = options;
  const agent = directoryUrl(options.agent);
  if (!agent) {
    throw new TypeError("The agent must be a URL, such as https://agent.example.");
  }
  const privateKey = await importPrivateKey(key);
  const algorithm = algorithmOf(key);
  const keyid = thumbprintOf(key);

  return async (request, overrides = {}) => {
    const url = new URL(request.url);
    url.hash = "";
    const body = typeof request.body === "string" ? encoder.encode(request.body) : request.body;
    const {
      components = boundComponents(url, body),
      agentForm = "dictionary",
      label = DEFAULT_LABEL,
      created = now(),
      expires = created + MAX_AGE_SECONDS * SECOND,
      nonce = base64url.encode(crypto.getRandomValues(new Uint8Array(32))),
    } = overrides;

    const keyed = agentForm === "dictionary";
    const headers: Record<string, string> = {
      "signature-agent": keyed
        ? serializeDictionary({ [label]: agent })
        : serializeItem(agentName(agent)),
    };
    if (components.includes("content-digest")) {
      headers["content-digest"] = contentDigest(body ?? new Uint8Array());
    }
    const parameters = new Map<string, BareItem>([
      ["created", Math.floor(created / SECOND)],
      ["expires", Math.floor(expires / SECOND)],
      ["keyid", keyid],
      ["alg", algorithm.name],
      ["tag", TAG],
    ]);
    if (nonce !== null) parameters.set("nonce", nonce);
    const item = (name: string): Item => [
      name,
      new Map(keyed && name === "signature-agent" ? [["key", label]] : []),
    ];
    const input: InnerList = [components.map(item), parameters];

    const message = { method: request.method, url, headers: new Headers(headers) };
    const base = signatureBase(input, message);
    if (!base.ok) throw new TypeError(base.problem.detail);
    const signature = await crypto.subtle.sign(
      algorithm.webCrypto,
      privateKey,
      encoder.encode(base.value),
    );
    return {
      ...headers,
      "signature-input": serializeDictionary({ [label]: input }),
      signature: serializeDictionary({ [label]: signature }),
    };
  };
}

/** The fewest that bind a signature to this request. */
function boundComponents(url: URL, body: Uint8Array | undefined): string[] {
  const digest = body?.length ? ["content-digest"] : [];
  const query = url.search ? ["@query"] : [];
  return ["@authority", "@method", "@path", ...digest, "signature-agent", ...query];
}

/** Throws a TypeError that says what is wrong with the key, and quotes none of it. */
export async function importPrivateKey(key: JWK): Promise<CryptoKey> {
  const { webCrypto } = algorithmOf(key);
  const fault = keyFault(bareKey(key, "public"));
  if (fault) throw new TypeError(`The key ${fault}.`);
  if (!key.d) throw new TypeError('The key is public: signing needs the private part "d".');
  try {
    return await crypto.subtle.importKey("jwk", bareKey(key, "private"), webCrypto, false, [
      "sign",
    ]);
  } catch {
    throw new TypeError("The key's private part is damaged.");
  }
}

/** A `fetch` that signs every request that it sends. */
export function signedFetch(
  signer: Signer,
  fetch: typeof globalThis.fetch,
): typeof globalThis.fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const { method, url, redirect } = request;
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    const signature = await signer({ method, url, body });
    const headers = { ...Object.fromEntries(request.headers), ...signature };
    // The caller's own signal: a Request's copy stops following it once the Request is collected.
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    return fetch(url, { ...init, method, headers, body, redirect, signal });
  };
}

/**
 * A `fetch` that signs each request as this agent, such as for an MCP client's `fetch` option.
 * `key` is the private JWK, and `agent` is the origin or URL at which its public half is hosted.
 *
 * @example
 * ```ts
 * import { readFile } from "node:fs/promises";
 * import { signingFetch } from "agent-offers/client";
 *
 * const key = JSON.parse(await readFile("agent-key.json", "utf8"));
 * const fetchAsAgent = await signingFetch({ key, agent: "https://agent.example" });
 * await fetchAsAgent("https://shop.example/agent-offers/catalog");
 * ```
 */
export async function signingFetch(identity: { key: JWK; agent: string }): Promise<typeof fetch> {
  return signedFetch(await createSigner(identity), (...args) => fetch(...args));
}
