import type { IdentityConfig } from "../../config/identity.js";
import { SetupError } from "../../lib/errors.js";
import { type Clock, type Instant, SECOND } from "../../lib/time.js";
import { agentName, identityAt } from "../../protocol/agent-url.js";
import { ok, type Refusal, type Result } from "../../protocol/problems.js";
import { MAX_AGE_SECONDS } from "../../protocol/signature-requirements.js";
import {
  checkParameters,
  claimedAgent,
  coverageFault,
  invalid,
  readSignatures,
  type Signature,
  type SignatureParameters,
  unboundParts,
  untaggedShortfall,
} from "../../protocol/signatures/headers.js";
import { findKey, keyFault, type PublicKey, publicKeyOf } from "../../protocol/signatures/keys.js";
import {
  checkDigest,
  type Message,
  signatureBase,
} from "../../protocol/signatures/signature-base.js";
import { type Caller, isStrong } from "./caller.js";
import type { Directories } from "./key-directories.js";

/**
 * Checks a request's Web Bot Auth signatures (RFC 9421), and says who sent it. `url` is the public
 * URL: the configured origin and prefix, then the path and query received.
 */
export type Verify = (request: {
  method: string;
  url: string;
  headers: Headers;
  body: Uint8Array;
}) => Promise<Result<Caller>>;

/** What a signature that verifies has shown. */
interface Verified {
  readonly parameters: SignatureParameters;
  readonly agent: string;
  readonly unbound: readonly string[];
}

/** Throws a SetupError if a configured key is not a usable public key. */
export function createVerifier(options: {
  identity: IdentityConfig;
  directories: Directories;
  now: Clock;
}): Verify {
  const { identity, now } = options;
  const keyFor = createKeyring(options);

  /** The checks that cost nothing come first, so a request that fails them causes no fetch. */
  async function check(
    signature: Signature,
    message: Message,
    body: Uint8Array,
  ): Promise<Result<Verified>> {
    const { url, headers } = message;
    const directory = claimedAgent(signature, headers.get("signature-agent"));
    if (!directory.ok) return directory;
    const uncovered = coverageFault(signature);
    if (uncovered) return invalid(uncovered);
    const parameters = checkParameters(signature.input[1], now(), identity.clock_skew);
    if (!parameters.ok) return parameters;
    const coversDigest = signature.input[0].some(([name]) => name === "content-digest");
    const signed = coversDigest && body.length === 0 ? withDigestHeader(message) : message;
    const base = signatureBase(signature.input, signed);
    if (!base.ok) return base;
    const digest = coversDigest
      ? checkDigest(headers.get("content-digest") ?? "", body)
      : undefined;
    if (digest === "differs") return invalid("Content-Digest does not match the body as sent.");

    const key = await keyFor(directory.value, parameters.value);
    if (!key.ok) return key;
    if (!(await key.value.verify(signature.bytes, base.value))) {
      return invalid(
        `The signature does not match the key and this request, with @authority ${url.host} and @path ${url.pathname}.`,
      );
    }
    const unbound = unboundParts(signature, {
      hasQuery: url.search !== "",
      hasBody: body.length > 0,
      digestMatches: digest === "matches",
    });
    return ok({ parameters: parameters.value, agent: identityAt(directory.value), unbound });
  }

  return async ({ method, url, headers, body }) => {
    const signatures = readSignatures(headers);
    if (!signatures.ok) return signatures;
    let weak: Result<Caller> | undefined;
    let refusal: Refusal | undefined;
    for (const signature of signatures.value) {
      const verified = await check(signature, { method, url: new URL(url), headers }, body);
      if (verified.ok) {
        const caller = callerOf(verified.value, now(), identity.require_body_digest);
        if (isStrong(caller)) return ok(caller);
        weak ??= ok(caller);
      } else if (!refusal || verified.problem.code === "identity_unavailable") {
        // That one might yet verify, so the agent should retry rather than give up.
        refusal = verified;
      }
    }
    return weak ?? refusal ?? ok({ strength: "unsigned", shortfall: untaggedShortfall(headers) });
  };
}

/**
 * A signer with one list of components covers Content-Digest on a GET too. Some libraries then send
 * no such header, and sign it as empty. With no body, that leaves nothing unsigned.
 */
function withDigestHeader(message: Message): Message {
  if (message.headers.has("content-digest")) return message;
  const headers = new Headers(message.headers);
  headers.set("content-digest", "");
  return { ...message, headers };
}

function callerOf(verified: Verified, now: Instant, boundOnly: boolean): Caller {
  const { agent, unbound } = verified;
  const { created, expires, nonce } = verified.parameters;
  const weak = (shortfall: string): Caller => ({ strength: "weak", agent, shortfall });
  const staleAt = Math.min(created + MAX_AGE_SECONDS * SECOND, expires);
  if (now >= staleAt) {
    return weak(`The signature is too old. Send one made in the last ${MAX_AGE_SECONDS} seconds.`);
  }
  if (unbound.length === 0) return { strength: "bound", agent };
  const cover = `The signature must also cover ${unbound.join(", ")}`;
  if (boundOnly) return weak(`${cover}.`);
  if (nonce === undefined) return weak(`${cover}, or else have a nonce.`);
  return { strength: "single-use", agent, nonce, staleAt };
}

/** Keys are found by directory and keyid together, so one agent's key cannot verify another's request. */
type Keyring = (directory: string, wanted: SignatureParameters) => Promise<Result<PublicKey>>;

function createKeyring(options: {
  identity: IdentityConfig;
  directories: Directories;
  now: Clock;
}): Keyring {
  const { identity, directories, now } = options;
  const listed = new Map(
    identity.agents.map(({ url, keys }) => [url, keys && configuredKeys(url, keys)]),
  );

  function lookUp(
    directory: string,
    keyid: string,
  ): Result<PublicKey> | Promise<Result<PublicKey>> {
    const agent = identityAt(directory);
    const configured = listed.get(agent);
    if (!configured) {
      const allowPrivate = identity.allow_private_hosts;
      // Anyone can add a query to a listed agent's URL, so with one it is fetched as a stranger's.
      return directories.key({
        agent: directory,
        keyid,
        listed: listed.has(directory),
        allowPrivate,
      });
    }
    const key = findKey(configured, keyid);
    return key ? ok(key) : invalid(`The store knows no key of ${agentName(agent)} by this keyid.`);
  }

  return async (directory, { keyid, alg }) => {
    const found = await lookUp(directory, keyid);
    if (!found.ok) return found;
    const { algorithm, notBefore, expiresAt } = found.value;
    if (alg !== undefined && alg !== algorithm) {
      return invalid(`The signature's alg must be ${algorithm}, as its key is.`);
    }
    if (now() + identity.clock_skew < notBefore) return invalid("The key is not yet valid (nbf).");
    if (now() >= expiresAt) return invalid("The key has expired (exp).");
    return found;
  };
}

function configuredKeys(agent: string, jwks: readonly object[]): PublicKey[] {
  return jwks.map((jwk, index) => {
    const fault = keyFault(jwk);
    if (fault) {
      throw new SetupError(`identity.agents: key ${index + 1} of ${agentName(agent)} ${fault}`);
    }
    return publicKeyOf(jwk);
  });
}
