import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Redemptions } from "../../core/negotiation/redemptions.js";
import { PATHS } from "../../protocol/constants.js";
import type { Result } from "../../protocol/problems.js";
import type { Redemption, RedemptionRequest } from "../../protocol/redemptions.js";
import { addressOf } from "../../server/shared/request.js";
import { addLlmsLink } from "./llms.js";
import { openGateway } from "./open.js";
import { checkOptions, type NodeOptions } from "./options.js";

/** Middleware for Express and Connect. It answers the gateway's own paths, and passes the rest on. */
export interface AgentOffers {
  (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void): void;
  /** For web-standard servers such as Hono: send it the requests that `handles` claims. */
  fetch(request: Request): Promise<Response>;
  handles(url: string): boolean;
  /** For the shop's checkout: hold a code, then confirm or release it. */
  readonly redemptions: RealHold & Redemptions;
  /** Stops the timers and closes the database. Stop the server first. */
  close(): Promise<void>;
}

/** Only a dry run has no `redemption_id`, so a checkout need not test for one. */
interface RealHold {
  hold(request: RedemptionRequest & { dry_run?: false }): Promise<Result<Required<Redemption>>>;
}

type Incoming = IncomingMessage & { originalUrl?: string; rawBody?: unknown };

export async function agentOffers(options: NodeOptions): Promise<AgentOffers> {
  checkOptions(options);
  const { gateway, close } = await openGateway(options);
  const pathOf = (url: string): string => addressOf(gateway.current().config.store).pathOf(url);
  const listener = getRequestListener(
    (request) =>
      gateway.fetch(pathOf(request.url).startsWith(PATHS.checkout) ? native(request) : request),
    { overrideGlobalObjects: false },
  );

  function middleware(
    request: Incoming,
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
        bodyWasRead(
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
    if (request.bodyUsed) throw bodyWasRead("Mount it before any middleware that reads the body.");
    return gateway.fetch(request);
  }

  const { handles } = gateway;
  const redemptions = gateway.redemptions as AgentOffers["redemptions"];
  return Object.assign(middleware, { fetch, handles, redemptions, close });
}

function isConsumed(request: Incoming): boolean {
  return request.readableDidRead && !Buffer.isBuffer(request.rawBody);
}

function bodyWasRead(advice: string): Error {
  return new Error(
    `agent-offers needs the request's body as it was signed, but a body parser has read it. ${advice}`,
  );
}

/** The adapter's light stand-in is faster, but a shop's own checkout could not copy or forward it. */
function native({ url, method, headers, body, signal }: Request): Request {
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}
