import type { Erc8004Config } from "../../config/identity.js";
import { decodeString, decodeWord, encodeCall } from "../../lib/evm/abi.js";
import { createRpc, Reverted } from "../../lib/evm/rpc.js";
import { createRegistrations, type RegistrationSources } from "./registration.js";

/**
 * Gives an agent's score from 0 to 1, or undefined if it is not bound to a registered identity or
 * no named reviewer has rated it. Throws if the chain cannot be read.
 */
export function createRegistry(
  settings: Erc8004Config,
  sources: RegistrationSources,
): (agent: string) => Promise<number | undefined> {
  const rpc = createRpc({ url: settings.rpc_url, network: settings.network, fetch: sources.fetch });
  const registrations = createRegistrations(settings, sources);
  const reviewers = [...new Set(settings.reviewers)].map(BigInt);

  async function registrationUri(id: bigint): Promise<string | undefined> {
    const call = encodeCall("tokenURI(uint256)", [id]);
    try {
      return decodeString(await rpc.call(settings.identity_registry, call));
    } catch (error) {
      if (error instanceof Reverted) return undefined;
      throw error;
    }
  }

  async function rating(id: bigint): Promise<number | undefined> {
    const args = [id, reviewers, settings.tag, ""];
    const call = encodeCall("getSummary(uint256,address[],string,string)", args);
    const summary = await rpc.call(settings.reputation_registry, call);
    if (decodeWord(summary, 0) === 0n) return undefined;
    const value = Number(BigInt.asIntN(128, decodeWord(summary, 1)));
    const best = settings.best * 10 ** Number(decodeWord(summary, 2));
    return Math.min(1, Math.max(0, value / best));
  }

  // Anyone can claim an id on a site, or a site under an id. Only both together prove anything.
  return async (agent) => {
    const id = await registrations.idClaimedBy(agent);
    if (id === undefined) return undefined;
    const uri = await registrationUri(id);
    return uri && (await registrations.names(uri, agent)) ? rating(id) : undefined;
  };
}
