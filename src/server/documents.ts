import { Hono } from "hono";
import type { Config } from "../config/schema.js";
import { publicUrl } from "../config/store.js";
import { featuresOf } from "../core/negotiation/follow-up.js";
import { PATHS, VERSION } from "../protocol/constants.js";
import type { Discovery } from "../protocol/discovery.js";
import type { HandoffKind } from "../protocol/fields.js";
import { openApi } from "../protocol/openapi.js";
import { CROSS_ORIGIN, json } from "../protocol/respond.js";
import {
  ALGORITHMS,
  BOUND_COMPONENTS,
  MAX_AGE_SECONDS,
  TAG,
} from "../protocol/signatures/requirements.js";
import { llmsText } from "./llms.js";

const CACHED = { ...CROSS_ORIGIN, "cache-control": "public, max-age=300" };

function discoveryOf(config: Config, handoffs: readonly HandoffKind[]): Discovery {
  const { store, policy, identity } = config;
  const base = publicUrl(store);
  return {
    protocol: "agent-offers",
    versions: [VERSION],
    features: featuresOf(config),
    store: { name: store.name, url: store.url },
    offer_endpoint: base + PATHS.offers,
    catalog_endpoint: base + PATHS.catalog,
    mcp_endpoint: base + PATHS.mcp,
    form_endpoint: base + PATHS.form,
    openapi_uri: base + PATHS.openapi,
    jwks_uri: base + PATHS.jwks,
    identity: {
      scheme: TAG,
      algorithms: ALGORITHMS,
      components: BOUND_COMPONENTS,
      max_age: MAX_AGE_SECONDS,
      require_body_digest: identity.require_body_digest,
    },
    currencies: [store.currency],
    handoffs: [...new Set(handoffs)],
    policy: {
      pricing: "rule-based",
      max_counter_offers: policy.max_counter_offers,
      summary: policy.summary,
    },
  };
}

/** What a stranger reads first. None of it needs storage. */
export function documents(config: Config, handoffs: readonly HandoffKind[], jwks: object): Hono {
  const discovery = discoveryOf(config, handoffs);
  let api: object | undefined;
  return new Hono()
    .get(PATHS.discovery, () => json(discovery, 200, CACHED))
    .get(PATHS.jwks, () => json(jwks, 200, CACHED))
    .get(PATHS.openapi, () => {
      api ??= openApi(publicUrl(config.store));
      return json(api, 200, CACHED);
    })
    .get(PATHS.llms, (c) => c.text(llmsText(config), 200, CACHED));
}
