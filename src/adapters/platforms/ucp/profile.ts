import { publicUrl, type StoreConfig } from "../../../config/store.js";
import { PATHS } from "../../../protocol/constants.js";

export const UCP_VERSIONS = ["2026-04-08", "2026-08-25"] as const;

export const SHOPPING = "dev.ucp.shopping";
export const CHECKOUT = `${SHOPPING}.checkout`;
export const DISCOUNT = `${SHOPPING}.discount`;

function routeUrl(store: StoreConfig, path: string): string {
  return `${publicUrl(store)}${PATHS.checkout}/ucp/${path}`;
}

/** A profile states one version, so there is one for each version that a shop may speak. */
export function profileUrl(store: StoreConfig, version: string): string {
  return routeUrl(store, `profile/${version}`);
}

/** The shop fetches this, and turns on only the capabilities that both sides list. */
export function platformProfile(store: StoreConfig, version: string): object {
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
          config: { webhook_url: routeUrl(store, "webhooks") },
        }),
      },
      payment_handlers: {},
    },
  };
}
