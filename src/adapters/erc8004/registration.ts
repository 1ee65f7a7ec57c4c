import { z } from "zod";
import type { Erc8004Config } from "../../config/identity.js";
import type { FetchPublic } from "../../lib/fetch-public.js";
import { readJson } from "../../lib/json.js";
import { SECOND } from "../../lib/time.js";
import { agentIdentity, agentName } from "../../protocol/agent-url.js";

const DOMAIN_PROOF_PATH = "/.well-known/agent-registration.json";
const MAX_FILE_BYTES = 64 * 1024;
const TIMEOUT = 3 * SECOND;

/** No segment begins with a dot, so a stranger's URI stays under the gateway's /ipfs/. */
const IPFS_URI = /^ipfs:\/\/([a-z\d]+(?:\/[\w-][\w.-]*)*)$/i;

/** Other people's files hold entries of many shapes. Those that do not fit are passed over. */
function entries<T>(entry: z.ZodType<T>): z.ZodType<(T | undefined)[]> {
  return z.array(entry.optional().catch(undefined));
}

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

/** The two halves of a binding. A file that cannot be read proves nothing, and is no error. */
export interface Registrations {
  /** The id in the store's registry that the agent's own origin claims. */
  idClaimedBy(agent: string): Promise<bigint | undefined>;
  /** Whether the registration file at this URI lists the agent among its services. */
  names(uri: string, agent: string): Promise<boolean>;
}

export function createRegistrations(
  settings: Erc8004Config,
  { fetch, fetchPublic, allowPrivate }: RegistrationSources,
): Registrations {
  const registry = `${settings.network}:${settings.identity_registry}`;

  async function open(uri: string): Promise<Response> {
    if (uri.startsWith("data:")) return new Response(dataOf(uri));
    const signal = AbortSignal.timeout(TIMEOUT);
    const [, ipfsPath] = IPFS_URI.exec(uri) ?? [];
    return ipfsPath && settings.ipfs_gateway
      ? fetch(`${settings.ipfs_gateway}/ipfs/${ipfsPath}`, { signal })
      : fetchPublic(uri, { allowPrivate, signal });
  }

  async function read<T>(uri: string, schema: z.ZodType<T>): Promise<T | undefined> {
    try {
      return schema.parse(await readJson(await open(uri), MAX_FILE_BYTES));
    } catch {
      return undefined;
    }
  }

  return {
    async idClaimedBy(agent) {
      const proof = await read(new URL(agent).origin + DOMAIN_PROOF_PATH, DomainProof);
      return proof?.registrations.find((entry) => entry?.agentRegistry.toLowerCase() === registry)
        ?.agentId;
    },
    async names(uri, agent) {
      const file = await read(uri, RegistrationFile);
      return file?.services.some((service) => service && covers(service.endpoint, agent)) ?? false;
    },
  };
}

/** A directory under a path may be one tenant's among many, so it must be named in full. */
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
