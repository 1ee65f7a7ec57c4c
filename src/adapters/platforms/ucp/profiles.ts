// UCP's discovery: the shop's profile, which names its endpoint, and the gateway's own.

import type { JWK } from "jose";
import { z } from "zod";
import type { StoreConfig } from "../../../config/store.js";
import { routeUrl } from "../common/routes.js";
import { fetchDiscovery } from "../sessions/http.js";
import { chooseVersion, readDocument, Version, WebUrl } from "../sessions/session.js";

export const UCP_VERSIONS = ["2026-04-08", "2026-08-25"] as const;

const SHOPPING = "dev.ucp.shopping";
const CHECKOUT = `${SHOPPING}.checkout`;
const DISCOUNT = `${SHOPPING}.discount`;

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

interface UcpService {
  readonly version: string;
  readonly transport: "rest" | "mcp";
  readonly endpoint: string;
}

/** Chooses the version, transport and endpoint from the shop's profile. REST is preferred. */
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

/** A profile states one version, so the gateway has one for each version that a shop may speak. */
export function profileUrl(store: StoreConfig, version: string): string {
  return routeUrl(store, "ucp", `/profile/${version}`);
}

/** The shop fetches this, and turns on only the capabilities that both sides list. */
export function platformProfile(store: StoreConfig, version: string, keys: readonly JWK[]): object {
  const site = `https://ucp.dev/${version}`;
  const service = (transport: string, schema: string): object => ({
    version,
    transport,
    spec: `${site}/specification/overview`,
    schema: `${site}/services/shopping/${schema}`,
  });
  const capability = (name: string, more?: object): object[] => [
    {
      version,
      spec: `${site}/specification/${name}`,
      schema: `${site}/schemas/shopping/${name}.json`,
      ...more,
    },
  ];
  return {
    ucp: {
      version,
      services: {
        [SHOPPING]: [service("rest", "rest.openapi.json"), service("mcp", "mcp.openrpc.json")],
      },
      capabilities: {
        [CHECKOUT]: capability("checkout"),
        [DISCOUNT]: capability("discount", { extends: CHECKOUT }),
        [`${SHOPPING}.order`]: capability("order", {
          config: { webhook_url: routeUrl(store, "ucp", "/webhooks") },
        }),
      },
      payment_handlers: {},
    },
    [version > "2026-04-08" ? "keys" : "signing_keys"]: keys,
  };
}
