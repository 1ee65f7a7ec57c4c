// What every request goes through: its id, its metrics, and the answer if no route takes it.

import { Hono } from "hono";
import { methodNotAllowed } from "hono/method-not-allowed";
import type { Services } from "../core/negotiation/services.js";
import { errorText } from "../lib/errors.js";
import { PATHS } from "../protocol/constants.js";
import { refuse } from "../protocol/problems.js";
import { CROSS_ORIGIN, type HeaderSet, preflight, problemResponse } from "../protocol/respond.js";
import type { Metrics, RequestRecord } from "./metrics.js";
import { addressOf } from "./shared/request.js";

export const REQUEST_ID = "x-request-id";
const NO_ROUTE = "none";
const EVERY_PATH = "/*";

export interface App {
  fetch(request: Request): Promise<Response>;
  /** For a server that adds the request id's header itself, which is cheaper than changing a Response. */
  answer(request: Request, requestId: string): Promise<Response>;
  /** Whether a URL is the gateway's to answer, or the shop's. */
  handles(url: string): boolean;
}

export function createApp(
  { config, log }: Pick<Services, "config" | "log">,
  routes: readonly Hono[],
  metrics: Metrics,
): App {
  const { pathOf } = addressOf(config.store);
  const app = new Hono<{ Bindings: Pick<RequestRecord, "request_id" | "route"> }>({
    getPath: (request) => pathOf(request.url),
  });
  for (const group of routes) app.route("/", group);

  // Added last, so that it sees only the requests that no route has answered.
  app.use(
    EVERY_PATH,
    methodNotAllowed({
      app,
      onMethodNotAllowed(c, methods) {
        const { method, path } = c.req;
        // Otherwise Hono copies the headers of the 404 that this replaces.
        c.res = undefined;
        if (method === "OPTIONS" && isForAgents(path)) return preflight();
        // HEAD is left out, because the chat channel's GET routes refuse it.
        const allow = methods
          .filter((name) => name !== "HEAD")
          .sort()
          .join(", ");
        const refusal = refuse("method_not_allowed", `Use ${allow}.`);
        return problemResponse(refusal, { ...corsHeaders(path), allow });
      },
    }),
  );

  app.notFound(({ req }) => {
    const refusal = refuse("not_found", `Read ${PATHS.discovery} for the routes.`);
    return problemResponse(refusal, corsHeaders(req.path));
  });

  app.onError((error, { req, env }) => {
    // The cause goes only to the log, since it could quote a cost or a floor.
    log("error", "request_failed", { ...env, cause: errorText(error) });
    const refusal = refuse("unavailable", "Send the same message again shortly.");
    return problemResponse(refusal, corsHeaders(req.path));
  });

  /** The pattern that a path matches. Logs and metrics get this, as the path may hold an offer id. */
  function routeOf(method: string, path: string): string | undefined {
    const [matches] = app.router.match(method === "HEAD" ? "GET" : method, path);
    const found = matches.map(([[, route]]) => route).filter((route) => route.path !== EVERY_PATH);
    return (found.find((route) => route.method !== "ALL") ?? found.at(-1))?.path;
  }

  async function answer(request: Request, request_id: string): Promise<Response> {
    const began = performance.now();
    const { method, url } = request;
    const route = routeOf(method, pathOf(url)) ?? NO_ROUTE;
    metrics.inFlight++;
    try {
      const response = await app.fetch(request, { request_id, route });
      const ms = Math.round((performance.now() - began) * 100) / 100;
      metrics.record({ request_id, method, route, status: response.status, ms });
      return response;
    } finally {
      metrics.inFlight--;
    }
  }

  return {
    answer,
    async fetch(request) {
      const id = crypto.randomUUID();
      return withRequestId(await answer(request, id), id);
    },
    handles(url) {
      const path = pathOf(url);
      if (path.startsWith(`${PATHS.root}/`)) return true;
      return ["GET", "POST"].some((method) => routeOf(method, path) !== undefined);
    },
  };
}

function isForAgents(path: string): boolean {
  return !path.startsWith(PATHS.merchant) && !path.startsWith(PATHS.console);
}

function corsHeaders(path: string): HeaderSet | undefined {
  return isForAgents(path) ? CROSS_ORIGIN : undefined;
}

/** Hono's `requestId` sets its header before the handler runs, so a handler's own Response loses it. */
function withRequestId(response: Response, id: string): Response {
  try {
    response.headers.set(REQUEST_ID, id);
    return response;
  } catch {
    // A redirect's headers, or those of a fetched response, cannot be changed.
    const copy = new Response(response.body, response);
    copy.headers.set(REQUEST_ID, id);
    return copy;
  }
}
