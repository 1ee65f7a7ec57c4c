// What an agent reads first: discovery, the store's keys, OpenAPI and llms.txt. None needs storage.

import { Hono } from "hono";
import { currenciesOfStore } from "../config/currencies.js";
import { reputationSettings } from "../config/identity.js";
import type { Config } from "../config/schema.js";
import { publicUrl } from "../config/store.js";
import { featuresOf } from "../core/negotiation/follow-up.js";
import type { Services } from "../core/negotiation/services.js";
import { LLMS_LINK_TITLE, PATHS, VERSION } from "../protocol/constants.js";
import type { Discovery } from "../protocol/discovery.js";
import type { HandoffKind } from "../protocol/fields.js";
import { openApi } from "../protocol/openapi.js";
import { CROSS_ORIGIN, type HeaderSet, json } from "../protocol/respond.js";
import { BOUND_COMPONENTS, MAX_AGE_SECONDS, TAG } from "../protocol/signature-requirements.js";
import { ALGORITHMS } from "../protocol/signatures/keys.js";

const CACHED = { ...CROSS_ORIGIN, "cache-control": "public, max-age=300" };

export const LLMS_HEADERS: HeaderSet = {
  "content-type": "text/plain; charset=utf-8",
  ...CROSS_ORIGIN,
};

/**
 * @route GET /agent-offers/jwks.json
 * The public keys that verify an offer's proof.
 * @route GET /agent-offers/openapi.json
 * The protocol's routes, in OpenAPI.
 * @route GET /llms.txt
 * Links to discovery, for a shop that has no such file of its own.
 */
export function documents({ config, checkouts, prover }: Services): Hono {
  const handoffs = checkouts.flatMap(({ kinds }) => kinds);
  const discovery = discoveryOf(config, handoffs);
  let api: object | undefined;
  return new Hono()
    .get(PATHS.discovery, () => json(discovery, 200, CACHED))
    .get(PATHS.jwks, () => json(prover.jwks(), 200, CACHED))
    .get(PATHS.openapi, () => {
      api ??= openApi(publicUrl(config.store));
      return json(api, 200, CACHED);
    })
    .get(PATHS.llms, (c) => c.text(llmsText(config), 200, CACHED));
}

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
      counts_unpaid: [
        ...(policy.daily_discount_budget === undefined ? [] : ["offers"]),
        ...(reputationSettings(identity) ? ["orders"] : []),
      ],
    },
    currencies: currenciesOfStore(store),
    handoffs: [...new Set(handoffs)],
    policy: {
      pricing: "rule-based",
      max_counter_offers: policy.max_counter_offers,
      summary: policy.summary,
    },
  };
}

/** What the gateway adds to a shop's llms.txt. */
export function llmsSection({ store }: Config): string {
  const base = publicUrl(store);
  return (
    "## Offers for shopping agents\n\n" +
    `- [${LLMS_LINK_TITLE}](${base}${PATHS.discovery}): sign your requests with Web Bot Auth to ask for an offer and negotiate\n` +
    `- [Offer form](${base}${PATHS.form}): the same for agents that drive a browser\n`
  );
}

/** The shop's own llms.txt with the link in it, or a whole one if the shop has none. */
export function llmsText(config: Config, own?: string): string {
  if (own?.includes(`[${LLMS_LINK_TITLE}](`)) return own;
  const head = own?.trimEnd() || `# ${config.store.name.replace(/\s+/g, " ")}`;
  return `${head}\n\n${llmsSection(config)}`;
}

/**
 * Sorts the shop's own response for llms.txt: it has `text` to add the link to, it has `none`, or
 * it `stands` and is passed on unchanged. An error or a redirect to the real file stands, because a
 * generated file would hide the shop's from crawlers.
 */
export function shopAnswer(
  status: number,
  header: (name: string) => unknown,
): "text" | "none" | "stands" {
  const hasMoved = status >= 300 && String(header("location")).split("?")[0]?.endsWith(PATHS.llms);
  if (status >= 500 || status === 429 || hasMoved) return "stands";
  // A single-page app answers every unknown path with its HTML.
  return status === 200 && !String(header("content-type")).includes("html") ? "text" : "none";
}
