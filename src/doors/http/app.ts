import { Hono } from "hono";
import type { StoreConfig } from "../../config/store.js";
import { errorText, type Log } from "../../log.js";
import { PATHS } from "../../protocol/constants.js";
import { refuse } from "../../protocol/problems.js";
import { addressOf } from "./address.js";
import { CROSS_ORIGIN, type HeaderSet, preflight, problemResponse } from "./respond.js";

export interface App {
  fetch(request: Request): Promise<Response>;
  /** Whether a URL is the gateway's to answer, or the shop's. */
  handles(url: string): boolean;
}

function isForAgents(path: string): boolean {
  return !path.startsWith(PATHS.merchant) && !path.startsWith(PATHS.console);
}

function headersFor(path: string): HeaderSet | undefined {
  return isForAgents(path) ? CROSS_ORIGIN : undefined;
}

/** Joins the routes, and answers whatever none of them does. */
export function createApp(store: StoreConfig, parts: readonly Hono[], log: Log): App {
  const { pathOf } = addressOf(store);
  const app = new Hono({ getPath: (request) => pathOf(request.url) });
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

  app.onError((error, { req }) => {
    // The route's pattern and not its path, which may hold an offer id. The agent is told nothing.
    log("error", "request_failed", { route: req.routePath, cause: errorText(error) });
    const refusal = refuse("unavailable", "Send the same message again shortly.");
    return problemResponse(refusal, headersFor(req.path));
  });

  return {
    fetch: async (request) => app.fetch(request),
    handles(url) {
      const path = pathOf(url);
      return path.startsWith(`${PATHS.root}/`) || methodsAt(path).length > 0;
    },
  };
}
