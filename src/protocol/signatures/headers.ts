import {
  type Dictionary,
  type InnerList,
  type Item,
  isInnerList,
  type Parameters,
  parseDictionary,
  serializeItem,
  Token,
} from "structured-headers";
import { memoize } from "../../lib/memoize.js";
import { type Instant, SECOND, timestamp } from "../../lib/time.js";
import { DIRECTORY_PATH, directoryUrl, identityAt } from "../agent-url.js";
import { ok, type Refusal, type Result, refuse } from "../problems.js";
import { TAG } from "../signature-requirements.js";

// Reads Signature, Signature-Input and Signature-Agent, and makes the checks that need no key.

const MAX_SIGNATURES = 4;
const MAX_HEADER_LENGTH = 8192;
const MAX_COMPONENTS = 32;
const MAX_NONCE_LENGTH = 256;
const AGENT_FORM =
  'Signature-Agent must be a quoted URL, or a dictionary such as sig1="https://…".';
const UNTAGGED =
  `The request's signature does not count, because it lacks tag="${TAG}". Add that tag, created and ` +
  "expires, and send and cover a Signature-Agent header with the URL of a JWK Set that holds your key.";

/** One Web Bot Auth signature as it was sent. Nothing in it has been checked. */
export interface Signature {
  readonly label: string;
  /** The covered components and the parameters, in the sender's order. */
  readonly input: InnerList;
  readonly bytes: ArrayBuffer;
  /** Every signature's input on this request, since one may cover another. */
  readonly inputs: Dictionary;
}

/** The signatures to try, in header order. Those with another tag are ignored. */
export function readSignatures(headers: Headers): Result<Signature[]> {
  const inputHeader = headers.get("signature-input");
  if (!inputHeader) {
    // A lone Signature header belongs to an older scheme.
    const incomplete = headers.has("signature") && headers.has("signature-agent");
    return incomplete ? malformed("Signature-Input is missing.") : ok([]);
  }
  const inputs = dictionaryOf(inputHeader);
  if (!inputs) return unreadable("Signature-Input");
  const tagged = [...inputs].filter(([, [, parameters]]) => parameters.get("tag") === TAG);
  if (tagged.length === 0) return ok([]);

  const values = dictionaryOf(headers.get("signature") ?? "");
  if (!values) return unreadable("Signature");
  const signatures: Signature[] = [];
  for (const [label, input] of tagged.slice(0, MAX_SIGNATURES)) {
    if (!isInnerList(input) || !input[0].every(isComponent)) {
      return malformed(`Signature-Input must give ${label} a list of quoted component names.`);
    }
    if (input[0].length > MAX_COMPONENTS) {
      return malformed(`A signature may cover at most ${MAX_COMPONENTS} components.`);
    }
    const bytes = values.get(label)?.[0];
    if (!(bytes instanceof ArrayBuffer)) {
      return malformed(`Signature must hold ${label}=:…:, in base64 between the colons.`);
    }
    signatures.push({ label, input, bytes, inputs });
  }
  return ok(signatures);
}

/** What a request with no signature to try must add, if it is signed in another way, as by UCP. */
export function untaggedShortfall(headers: Headers): string | undefined {
  return headers.get("signature-input") ? UNTAGGED : undefined;
}

/** RFC 9421 gives components only flags and quoted strings, and later steps rely on that. */
function isComponent([name, parameters]: Item): boolean {
  const values = [...parameters.values()];
  return typeof name === "string" && values.every((v) => v === true || typeof v === "string");
}

/** An RFC 9651 dictionary, or undefined if the text is none or is too long. */
export function dictionaryOf(header: string): Dictionary | undefined {
  if (header.length > MAX_HEADER_LENGTH) return undefined;
  try {
    return parseDictionary(header);
  } catch {
    return undefined;
  }
}

function unreadable(header: string): Refusal {
  return malformed(
    `${header} must be a structured-field dictionary of at most ${MAX_HEADER_LENGTH} characters.`,
  );
}

function malformed(detail: string): Refusal {
  return refuse("signature_malformed", detail);
}

export function invalid(detail: string): Refusal {
  return refuse("signature_invalid", detail);
}

export interface SignatureParameters {
  readonly created: Instant;
  readonly expires: Instant;
  readonly keyid: string;
  readonly alg: string | undefined;
  readonly nonce: string | undefined;
}

/** The parameters that Web Bot Auth requires, of a signature that is in force at `now`. */
export function checkParameters(
  parameters: Parameters,
  now: Instant,
  clockSkew: number,
): Result<SignatureParameters> {
  const created = instantOf(parameters.get("created"));
  const expires = instantOf(parameters.get("expires"));
  const keyid = parameters.get("keyid");
  const alg = parameters.get("alg");
  const nonce = parameters.get("nonce");
  if (created === undefined) return invalid("The signature needs created, in whole Unix seconds.");
  if (expires === undefined) return invalid("The signature needs expires, in whole Unix seconds.");
  if (typeof keyid !== "string") return invalid("The signature needs a keyid, in quotes.");
  if (alg !== undefined && typeof alg !== "string") return invalid("The alg must be in quotes.");
  if (nonce !== undefined && (typeof nonce !== "string" || nonce.length > MAX_NONCE_LENGTH)) {
    return invalid(`The nonce must be a quoted string of at most ${MAX_NONCE_LENGTH} characters.`);
  }
  if (expires <= now) {
    return invalid(`The signature has expired: the store's time is ${timestamp(now)}. Sign again.`);
  }
  if (created > now + clockSkew) {
    return invalid(
      `The signature is created in the future: the store's time is ${timestamp(now)}.`,
    );
  }
  if (expires < created) return invalid("The signature expires before it is created.");
  return ok({ created, expires, keyid, alg, nonce: nonce || undefined });
}

function instantOf(seconds: unknown): Instant | undefined {
  return typeof seconds === "number" && Number.isInteger(seconds) ? seconds * SECOND : undefined;
}

/** Memoised, because an agent sends the same header every time. */
const agentsIn = memoize(250, (header): ReadonlyMap<string, Result<string>> | undefined => {
  const members = dictionaryOf(header);
  return members && new Map([...members].map(([key, member]) => [key, directoryOf(member)]));
});

/** Every identity that a signature could claim with this header. */
export function namedAgents(header: string): string[] {
  const members = agentsIn(header.startsWith('"') ? `lone=${header}` : header);
  return [...(members?.values() ?? [])].flatMap((agent) =>
    agent.ok ? [identityAt(agent.value)] : [],
  );
}

/** The key directory that a signature names. It can only be one that the signature covers. */
export function claimedAgent({ label, input }: Signature, header: string | null): Result<string> {
  if (!header) return invalid("Send Signature-Agent with the URL of your keys, and cover it.");
  // The older form, a lone string, reads as a dictionary of one member.
  const lone = header.startsWith('"');
  const members = agentsIn(lone ? `${label}=${header}` : header);
  if (!members || (lone && members.size > 1)) return malformed(AGENT_FORM);

  const covered = new Set<unknown>();
  for (const [name, parameters] of input[0]) {
    if (name !== "signature-agent") continue;
    if (parameters.has("key")) covered.add(parameters.get("key"));
    else for (const key of members.keys()) covered.add(key);
  }
  if (covered.size === 0) return invalid('The signature must cover "signature-agent".');
  // A proxy may rename a label, but not the member's key, which is signed.
  const key = covered.has(label) || covered.size > 1 ? label : [...covered][0];
  const member = typeof key === "string" && covered.has(key) ? members.get(key) : undefined;
  if (!member) return invalid(`The signature must cover the Signature-Agent member ${label}.`);
  return member;
}

function directoryOf([url, parameters]: Item | InnerList): Result<string> {
  if (typeof url !== "string") return malformed(AGENT_FORM);
  const directory = directoryUrl(url);
  if (!directory) {
    return invalid(
      "Signature-Agent must be an https URL of at most 512 characters, with no fragment or password.",
    );
  }
  if (parameters.size === 0) return ok(directory);
  const sent = parameters.get("type");
  const type = sent instanceof Token ? sent.toString() : sent;
  const known =
    type === "jwks_uri" || (type === "directory" && identityAt(directory).endsWith(DIRECTORY_PATH));
  if (known && parameters.size === 1) return ok(directory);
  return invalid(
    "Signature-Agent may have no parameter but type=jwks_uri, or type=directory on an origin.",
  );
}

/** Whether the signature covers the whole of one of these. `;key=` leaves the rest unsigned. */
function covers({ input: [components] }: Signature, ...names: string[]): boolean {
  return components.some(([name, flags]) => names.includes(name as string) && !flags.has("key"));
}

/** What Web Bot Auth asks of every signature, and this one does not do. */
export function coverageFault(signature: Signature): string | undefined {
  if (!covers(signature, "@authority", "@target-uri")) {
    return 'The signature must cover "@authority" or "@target-uri".';
  }
  const [components] = signature.input;
  const others = components.filter(([name, flags]) => name === "signature" && flags.has("key"));
  if (others.length === 0) return undefined;
  const covered = new Set(components.map((component) => serializeItem(component)));
  for (const [, flags] of others) {
    const label = String(flags.get("key"));
    const other = signature.inputs.get(label);
    const itsInput: Item = ["signature-input", new Map([["key", label]])];
    const needed = [itsInput, ...(other && isInnerList(other) ? other[0] : [])];
    if (!needed.every((component) => covered.has(serializeItem(component)))) {
      return "A signature that covers another must also cover that one's input and components.";
    }
  }
  return undefined;
}

/** The components that the signature would have to cover as well, to fit this request alone. */
export function unboundParts(
  signature: Signature,
  request: { hasQuery: boolean; hasBody: boolean; digestMatches: boolean },
): string[] {
  const wholeTarget = covers(signature, "@target-uri", "@request-target");
  const parts: string[] = [];
  if (!covers(signature, "@method")) parts.push("@method");
  if (!wholeTarget && !covers(signature, "@path")) parts.push("@path");
  if (request.hasQuery && !wholeTarget && !covers(signature, "@query")) parts.push("@query");
  if (request.hasBody && !(request.digestMatches && covers(signature, "content-digest"))) {
    parts.push("content-digest (sha-256 or sha-512)");
  }
  return parts;
}
