import { Hono } from "hono";
import type { StoreConfig } from "../config/store.js";
import { errorText } from "../lib/errors.js";
import type { Log } from "../lib/log.js";
import { PATHS } from "../protocol/constants.js";
import { refuse } from "../protocol/problems.js";
import { CROSS_ORIGIN, type HeaderSet, preflight, problemResponse } from "../protocol/respond.js";
import type { Metrics, RequestRecord } from "./metrics.js";
import { addressOf } from "./shared/request.js";

export interface App {
  fetch(request: Request): Promise<Response>;
  /** For a server that adds the request id's header itself, which is cheaper than changing a Response. */
  answer(request: Request, requestId: string): Promise<Response>;
  /** Whether a URL is the gateway's to answer, or the shop's. */
  handles(url: string): boolean;
}

export const REQUEST_ID = "x-request-id";
const NO_ROUTE = "none";

function isForAgents(path: string): boolean {
  return !path.startsWith(PATHS.merchant) && !path.startsWith(PATHS.console);
}

function headersFor(path: string): HeaderSet | undefined {
  return isForAgents(path) ? CROSS_ORIGIN : undefined;
}

/** Joins the routes, and answers whatever none of them does. */
export function createApp(
  store: StoreConfig,
  parts: readonly Hono[],
  log: Log,
  metrics: Metrics,
): App {
  const { pathOf } = addressOf(store);
  const app = new Hono<{ Bindings: Pick<RequestRecord, "request_id" | "route"> }>({
    getPath: (request) => pathOf(request.url),
  });
  for (const part of parts) app.route("/", part);

  function methodsAt(path: string): string[] {
    return ["GET", "POST", "PUT", "DELETE"].filter((method) =>
      app.router.match(method, path)[0].some(([[, route]]) => route.method === method),
    );
  }

  app.notFound(({ req: { method, path } }) => {
    const allow = methodsAt(path).join(", ");
    if (!allow) {
      return problemResponse(
        refuse("not_found", `Read ${PATHS.discovery} for the routes.`),
        headersFor(path),
      );
    }
    if (method === "OPTIONS" && isForAgents(path)) return preflight();
    return problemResponse(refuse("method_not_allowed", `Use ${allow}.`), {
      ...headersFor(path),
      allow,
    });
  });

  app.onError((error, { req, env }) => {
    // The agent is told nothing.
    log("error", "request_failed", { ...env, cause: errorText(error) });
    const refusal = refuse("unavailable", "Send the same message again shortly.");
    return problemResponse(refusal, headersFor(req.path));
  });

  /** The route's pattern and not its path, which may hold an offer id. */
  function routeOf({ method, url }: Request): string {
    const [matches] = app.router.match(method === "HEAD" ? "GET" : method, pathOf(url));
    const routes = matches.map(([[, route]]) => route);
    return (routes.find((route) => route.method !== "ALL") ?? routes.at(-1))?.path ?? NO_ROUTE;
  }

  async function answer(request: Request, request_id: string): Promise<Response> {
    const began = performance.now();
    const route = routeOf(request);
    metrics.inFlight++;
    try {
      const response = await app.fetch(request, { request_id, route });
      const ms = Math.round((performance.now() - began) * 100) / 100;
      metrics.record({ request_id, method: request.method, route, status: response.status, ms });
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
      return path.startsWith(`${PATHS.root}/`) || methodsAt(path).length > 0;
    },
  };
}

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
