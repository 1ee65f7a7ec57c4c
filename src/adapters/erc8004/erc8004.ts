// An agent's rating in an ERC-8004 registry, once the agent has shown that the identity is its own.

import { z } from "zod";
import type { Erc8004Config } from "../../config/identity.js";
import type { FetchPublic } from "../../lib/fetch-public.js";
import { readJson } from "../../lib/json.js";
import { SECOND } from "../../lib/time.js";
import { withTimeout } from "../../lib/timeout.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";
import type { Contracts } from "./contracts.js";

const DOMAIN_PROOF_PATH = "/.well-known/agent-registration.json";
const MAX_FILE_BYTES = 64 * 1024;
const TIMEOUT_MS = 3 * SECOND;

/** No segment begins with a dot, so a stranger's URI stays under the gateway's /ipfs/. */
const IPFS_URI = /^ipfs:\/\/([a-z\d]+(?:\/[\w-][\w.-]*)*)$/i;

const AgentId = z.union([z.int().min(0), z.string().regex(/^\d{1,77}$/)]).transform(BigInt);
const DomainProof = z.object({
  registrations: entries(z.object({ agentId: AgentId, agentRegistry: z.string() })),
});
const RegistrationFile = z.object({ services: entries(z.object({ endpoint: z.string() })) });

export interface RegistrationSources {
  /** For the addresses that the merchant configured. */
  readonly fetch: typeof fetch;
  readonly fetchPublic: FetchPublic;
  readonly allowPrivate: boolean;
}

/**
 * Gives an agent's score from 0 to 1, or undefined if it is not bound to a registered identity or
 * no named reviewer has rated it. Throws if the chain cannot be read.
 */
export function createRegistry(
  settings: Erc8004Config,
  { fetch, fetchPublic, allowPrivate }: RegistrationSources,
): (agent: string, signal: AbortSignal) => Promise<number | undefined> {
  const registry = `${settings.network}:${settings.identity_registry}`;
  let contracts: Contracts | undefined;

  async function open(uri: string, signal: AbortSignal): Promise<Response> {
    if (uri.startsWith("data:")) return new Response(dataOf(uri));
    const [, ipfsPath] = IPFS_URI.exec(uri) ?? [];
    return ipfsPath && settings.ipfs_gateway
      ? fetch(`${settings.ipfs_gateway}/ipfs/${ipfsPath}`, { signal })
      : fetchPublic(uri, { allowPrivate, signal });
  }

  /** A file that cannot be read proves nothing, and is not an error. */
  async function read<T>(
    uri: string,
    schema: z.ZodType<T>,
    stop: AbortSignal,
  ): Promise<T | undefined> {
    try {
      stop.throwIfAborted();
      const file = await withTimeout(TIMEOUT_MS, async (late) =>
        readJson(await open(uri, AbortSignal.any([late, stop])), MAX_FILE_BYTES),
      );
      return schema.parse(file);
    } catch {
      return undefined;
    }
  }

  // Any site can claim an id, and any id's file can claim a site. Only both together are proof.
  return async (agent, signal) => {
    const proof = await read(new URL(agent).origin + DOMAIN_PROOF_PATH, DomainProof, signal);
    const claim = proof?.registrations.find(
      (each) => each?.agentRegistry.toLowerCase() === registry,
    );
    if (!claim) return undefined;
    // Loaded late, so that stores without a registry start faster.
    contracts ??= (await import("./contracts.js")).connectContracts(settings, fetch);
    const uri = await contracts.registrationUri(claim.agentId);
    const file = uri ? await read(uri, RegistrationFile, signal) : undefined;
    const namesAgent = file?.services.some((service) => service && covers(service.endpoint, agent));
    return namesAgent ? contracts.rating(claim.agentId) : undefined;
  };
}

/** An agent under a path may share its host with others, so naming the host alone is not enough. */
function covers(endpoint: string, agent: string): boolean {
  if (agentIdentity(endpoint) === agent) return true;
  return URL.canParse(endpoint) && new URL(endpoint).origin === agentName(agent);
}

function dataOf(uri: string): string {
  const comma = uri.indexOf(",");
  const data = uri.slice(comma + 1);
  // Only URLs are read from the file, so text that is not ASCII need not be decoded well.
  if (uri.slice(0, comma).endsWith(";base64")) return atob(data);
  return data.startsWith('{"') ? data : decodeURIComponent(data);
}

/** Other people's files hold entries of many shapes. Those that do not fit are passed over. */
function entries<T>(entry: z.ZodType<T>): z.ZodType<(T | undefined)[]> {
  return z.array(entry.optional().catch(undefined));
}
