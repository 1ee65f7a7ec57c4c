import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Redemptions } from "../../core/negotiation/redemptions.js";
import type { OrderReports } from "../../core/orders/wire.js";
import { PATHS } from "../../protocol/constants.js";
import type { Result } from "../../protocol/problems.js";
import type { Redemption, RedemptionRequest } from "../../protocol/redemptions.js";
import { addressOf } from "../../server/shared/request.js";
import { addLlmsLink } from "./llms.js";
import { openGateway } from "./open.js";
import { checkOptions, type NodeOptions } from "./options.js";
import { readSecretsFile } from "./secrets-file.js";

/**
 * Middleware for Express and Connect. It answers the gateway's own paths, and passes the rest on.
 *
 * @example
 * ```ts
 * import type { AgentOffers } from "agent-offers/node";
 *
 * // Reserves an agent's discount code for an order, just before it is charged.
 * export async function discountFor(offers: AgentOffers, orderId: string, code: string) {
 *   const lines = [{ sku: "V15", quantity: 1, unit_price: "649.00" }];
 *   const held = await offers.redemptions.hold({ code, order_id: orderId, currency: "USD", lines });
 *   return held.ok ? held.value.discount : undefined;
 * }
 * ```
 */
export interface AgentOffers {
  (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void): void;
  /** For web-standard servers such as Hono: send it the requests for which `handles` is true. */
  fetch(request: Request): Promise<Response>;
  /** Whether the gateway answers this absolute URL. */
  handles(url: string): boolean;
  /** For the shop's checkout: hold a code, then confirm or release it. */
  readonly redemptions: HoldWithId & Redemptions;
  /** For every paid order of the shop, with or without a code, and for its refunds. */
  readonly orders: OrderReports;
  /** Stops the timers and closes the database. Stop the server first. */
  close(): Promise<void>;
}

/** An overload: unless it is a dry run, a hold always has a `redemption_id`. */
interface HoldWithId {
  hold(request: RedemptionRequest & { dry_run?: false }): Promise<Result<Required<Redemption>>>;
}

/** Express adds `originalUrl`, and a body parser may be told to keep `rawBody`. */
type AppRequest = IncomingMessage & { originalUrl?: string; rawBody?: unknown };

/**
 * Starts the gateway inside a Node server. Mount it before any body parser, because a signature covers
 * the body's exact bytes. Rejects with a `SetupError` if the options or the configuration are wrong.
 *
 * @example
 * ```ts
 * import { agentOffers } from "agent-offers/node";
 * import express from "express";
 *
 * const app = express();
 * app.use(await agentOffers({ config: "agent-offers.yaml", data: "./data" }));
 * app.use(express.json());
 * app.listen(3000);
 * ```
 */
export async function agentOffers(options: NodeOptions): Promise<AgentOffers> {
  checkOptions(options);
  const { gateway, close } = await openGateway({ ...options, env: await secretsFor(options) });
  const pathOf = (url: string): string => addressOf(gateway.current().config.store).pathOf(url);
  const listener = getRequestListener(
    (request) =>
      gateway.fetch(
        pathOf(request.url).startsWith(PATHS.checkout) ? nativeRequest(request) : request,
      ),
    { overrideGlobalObjects: false },
  );

  function middleware(
    request: AppRequest,
    response: ServerResponse,
    next: (error?: unknown) => void,
  ): void {
    // A mount point is stripped from `url`, but the agent signed the whole path.
    const target = request.originalUrl ?? request.url ?? "";
    const url = `http://localhost${target}`;
    const { config } = gateway.current();
    if (!target.startsWith("/") || !gateway.handles(url)) {
      next();
    } else if (pathOf(url) === PATHS.llms) {
      if (request.method === "GET") addLlmsLink(config, request, response);
      next();
    } else if (isConsumed(request)) {
      next(
        bodyReadError(
          "Put app.use(await agentOffers(...)) before express.json() and other parsers, or have " +
            "the parser's `verify` hook keep the bytes in req.rawBody.",
        ),
      );
    } else {
      request.url = target;
      listener(request, response).catch(next);
    }
  }

  async function fetch(request: Request): Promise<Response> {
    if (request.bodyUsed)
      throw bodyReadError("Mount it before any middleware that reads the body.");
    return gateway.fetch(request);
  }

  const { handles, orders } = gateway;
  const redemptions = gateway.redemptions as AgentOffers["redemptions"];
  return Object.assign(middleware, { fetch, handles, redemptions, orders, close });
}

/** The file's secrets stay out of `process.env`, where the shop's child processes would get them. */
async function secretsFor({ config, env }: NodeOptions): Promise<NodeOptions["env"]> {
  if (env || typeof config !== "string") return env;
  return { ...process.env, ...(await readSecretsFile(config)) };
}

function isConsumed(request: AppRequest): boolean {
  return request.readableDidRead && !Buffer.isBuffer(request.rawBody);
}

function bodyReadError(advice: string): Error {
  return new Error(
    `agent-offers needs the request's body as it was signed, but a body parser has read it. ${advice}`,
  );
}

/** Hono's adapter passes a lighter imitation of Request, which a shop's checkout cannot copy or forward. */
function nativeRequest({ url, method, headers, body, signal }: Request): Request {
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}
