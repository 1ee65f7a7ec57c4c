// Every route that the gateway answers.

import { Hono } from "hono";
import type { Verify } from "../core/agents/verify-signature.js";
import { createOperations } from "../core/negotiation/operations.js";
import { createPayments } from "../core/negotiation/payments.js";
import type { Services } from "../core/negotiation/services.js";
import { singleFlight } from "../lib/concurrency.js";
import { PATHS } from "../protocol/constants.js";
import { refuse } from "../protocol/problems.js";
import { CROSS_ORIGIN, json, problemResponse } from "../protocol/respond.js";
import type { Channel } from "./channels/channel.js";
import { chatChannel } from "./channels/chat/channel.js";
import { formChannel } from "./channels/form/channel.js";
import { httpChannel } from "./channels/http.js";
import { mcpChannel } from "./channels/mcp/channel.js";
import { webMcpChannel } from "./channels/webmcp/channel.js";
import { documents } from "./documents.js";
import type { LoadShedder, LoadShedders } from "./load-shedding.js";
import { boundedOperations, boundedVerify, withBoundedPayments } from "./load-shedding.js";
import { merchantApi } from "./merchant/api.js";
import { merchantConsole } from "./merchant/console/app.js";
import type { MerchantServices } from "./merchant/state.js";
import type { Metrics } from "./metrics.js";
import { identifyWith } from "./shared/request.js";

const CHANNELS: readonly Channel[] = [
  httpChannel,
  mcpChannel,
  formChannel,
  chatChannel,
  webMcpChannel,
];

const METRICS_HEADERS = {
  "content-type": "text/plain; version=0.0.4",
  "cache-control": "no-store",
};

export function createRoutes(
  services: MerchantServices,
  verify: Verify,
  shedders: LoadShedders,
  metrics: Metrics,
): Hono[] {
  const { config, now, random, log, chatModel } = services;
  const { identity, store } = config;
  const operations = boundedOperations(shedders.negotiate, createOperations(services), identity);
  const identify = identifyWith(
    services.refusedSignatures.watch(boundedVerify(shedders.verify, verify, identity)),
    store,
  );
  return [
    ...CHANNELS.map((channel) =>
      channel({ config, now, random, log, chatModel, operations, identify }),
    ),
    documents(services),
    healthRoute(services),
    checkoutRoutes(services, shedders.negotiate),
    // Added to the merchant API, so that it needs the token.
    merchantApi(services).get(
      /**
       * @route GET /agent-offers/merchant/metrics
       * Gives this instance's metrics, in Prometheus's text format.
       */
      "/metrics",
      async () =>
        new Response(await metrics.text(services, shedders), { headers: METRICS_HEADERS }),
    ),
    /**
     * @route GET /agent-offers/console
     * The console, where a person signs in with the merchant token. Its own pages may change.
     */
    merchantConsole(services),
  ];
}

/**
 * Only the merchant's health says what is wrong.
 *
 * @route GET /agent-offers/health
 * Answers 200 while the database can be read and written, and otherwise 503.
 */
function healthRoute({ databaseFault }: Services): Hono {
  // Health is never shed, so a flood of requests for it must cost one check at a time.
  const fault = singleFlight(databaseFault);
  return new Hono().get(PATHS.health, async () => {
    if ((await fault()) === undefined) return json({ status: "ok" }, 200, CROSS_ORIGIN);
    return problemResponse(refuse("unavailable", "Ask again shortly."), CROSS_ORIGIN);
  });
}

/** Gives each checkout the paths under its name, for webhooks and payment pages. */
function checkoutRoutes(services: Services, shedder: LoadShedder): Hono {
  const payments = createPayments(services);
  const routes = new Hono();
  for (const checkout of services.checkouts) {
    const root = `${PATHS.checkout}/${checkout.name}`;
    routes.all(`${root}/*`, async (c) => {
      const path = c.req.path.slice(root.length);
      const answer = await withBoundedPayments(shedder, checkout.name, payments, async (bounded) =>
        checkout.fetch?.(c.req.raw, { path, payments: bounded }),
      );
      return answer.ok ? (answer.value ?? c.notFound()) : problemResponse(answer, CROSS_ORIGIN);
    });
  }
  return routes;
}
