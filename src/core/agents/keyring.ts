import type { IdentityConfig } from "../../config/identity.js";
import { SetupError } from "../../lib/errors.js";
import type { Clock } from "../../lib/time.js";
import { agentName } from "../../protocol/agent-url.js";
import { ok, type Result } from "../../protocol/problems.js";
import { invalid, type SignatureParameters } from "../../protocol/signatures/headers.js";
import { findKey, keyFault, type PublicKey, publicKeyOf } from "../../protocol/signatures/keys.js";
import type { Directories } from "./directories.js";

/** Keys are found by agent and keyid together, so one party's key never speaks for another. */
export type Keyring = (agent: string, wanted: SignatureParameters) => Promise<Result<PublicKey>>;

export function createKeyring(options: {
  identity: IdentityConfig;
  directories: Directories;
  now: Clock;
}): Keyring {
  const { identity, directories, now } = options;
  const listed = new Map(
    identity.agents.map(({ url, keys }) => [url, keys && configuredKeys(url, keys)]),
  );

  function lookUp(agent: string, keyid: string): Result<PublicKey> | Promise<Result<PublicKey>> {
    const configured = listed.get(agent);
    if (!configured) {
      const allowPrivate = identity.allow_private_hosts;
      return directories.key({ agent, keyid, listed: listed.has(agent), allowPrivate });
    }
    const key = findKey(configured, keyid);
    return key ? ok(key) : invalid(`The store knows no key of ${agentName(agent)} by this keyid.`);
  }

  return async (agent, { keyid, alg }) => {
    const found = await lookUp(agent, keyid);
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
