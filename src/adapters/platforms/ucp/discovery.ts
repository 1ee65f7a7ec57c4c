import { z } from "zod";
import { fetchDiscovery } from "../sessions/http.js";
import { chooseVersion } from "../sessions/session.js";
import { readDocument, Version, WebUrl } from "../sessions/wire.js";
import { CHECKOUT, DISCOUNT, SHOPPING, UCP_VERSIONS } from "./profile.js";

/** Read first and alone, because another version may lay the rest out in another way. */
const Versions = z.object({
  ucp: z.object({ version: Version, supported_versions: z.record(Version, WebUrl).default({}) }),
});

const Service = z.object({
  version: z.string().optional(),
  transport: z.string(),
  endpoint: WebUrl.optional(),
});

const Profile = z.object({
  ucp: z.object({
    services: z.object({ [SHOPPING]: z.array(Service) }),
    capabilities: z.record(z.string(), z.unknown()),
  }),
});

export interface UcpService {
  readonly version: string;
  readonly transport: "rest" | "mcp";
  readonly endpoint: string;
}

export async function findService(
  send: typeof fetch,
  shopUrl: string,
  signal: AbortSignal,
): Promise<UcpService> {
  const current = await fetchDiscovery(send, `${shopUrl}/.well-known/ucp`, signal);
  const { version: newest, supported_versions } = readDocument(Versions, current, "profile").ucp;
  const version = chooseVersion(UCP_VERSIONS, [newest, ...Object.keys(supported_versions)]);
  const elsewhere = version === newest ? undefined : supported_versions[version];
  const document = elsewhere ? await fetchDiscovery(send, elsewhere, signal) : current;
  const { services, capabilities } = readDocument(Profile, document, "profile").ucp;

  const missing = [CHECKOUT, DISCOUNT].find((name) => !capabilities[name]);
  if (missing) throw new Error(`The shop lacks the capability ${missing}.`);
  const all = services[SHOPPING];
  const inVersion = all.filter((service) => service.version === version);
  for (const candidates of [inVersion, all]) {
    for (const transport of ["rest", "mcp"] as const) {
      const endpoint = candidates.find((service) => service.transport === transport)?.endpoint;
      if (endpoint) return { version, transport, endpoint };
    }
  }
  throw new Error("The shop serves checkout over neither REST nor MCP.");
}
