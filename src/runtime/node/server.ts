// The standalone HTTP server of `agent-offers serve`.

import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import { getRequestListener } from "@hono/node-server";
import { errorCode, errorText, SetupError } from "../../lib/errors.js";
import { SECOND } from "../../lib/time.js";
import { waitAtMost } from "../../lib/timeout.js";
import { refuse } from "../../protocol/problems.js";
import { CROSS_ORIGIN, problemResponse } from "../../protocol/respond.js";
import { REQUEST_ID } from "../../server/app.js";

export interface Listening {
  readonly url: string;
  /** Finishes the requests in flight, and takes no more. */
  close(): Promise<void>;
}

/** A request that arrives while the gateway starts waits this long, and then gets 503. */
const START_WAIT_MS = 5 * SECOND;
const DRAIN_MS = 30 * SECOND;
/** Large, so that a burst of connections gets answers, if only 503, instead of waiting for TCP retries. */
const BACKLOG = 4096;

type Answer = (request: Request, requestId: string) => Response | Promise<Response>;

/** Lets a server take its port before it has anything to answer with. */
export function waitingRoom(): { answer: Answer; open(answer: Answer): void; close(): void } {
  let ready: Answer | undefined;
  let endWait: () => void;
  const ended = new Promise<void>((resolve) => {
    endWait = resolve;
  });

  const wait: Answer = async (request, id) => {
    await waitAtMost(START_WAIT_MS, ended);
    if (ready) return ready(request, id);
    const refusal = refuse(
      "unavailable",
      "The store is starting. Send the same message again shortly.",
    );
    return problemResponse(refusal, CROSS_ORIGIN);
  };

  return {
    answer: (request, id) => (ready ?? wait)(request, id),
    open(answer) {
      ready = answer;
      endWait();
    },
    close: () => endWait(),
  };
}

/** Serves HTTP, and gives each request an id. Throws a SetupError if the address cannot be used. */
export async function listen(
  answer: (request: Request, requestId: string, peer: string) => ReturnType<Answer>,
  { host, port }: { readonly host: string; readonly port: number },
): Promise<Listening> {
  const limits = {
    headersTimeout: 10 * SECOND,
    requestTimeout: 15 * SECOND,
    connectionsCheckingInterval: SECOND,
    // Longer than a load balancer's usual minute, or it would reuse a connection as we close it.
    keepAliveTimeout: 75 * SECOND,
  };
  const listener = getRequestListener((request, { incoming, outgoing }) => {
    const id = crypto.randomUUID();
    outgoing.setHeader(REQUEST_ID, id);
    return answer(request, id, incoming.socket.remoteAddress ?? "");
  });
  const server = createServer(limits, listener);
  try {
    await new Promise<void>((resolve, reject) =>
      server.once("error", reject).listen({ port, host, backlog: BACKLOG }, resolve),
    );
  } catch (error) {
    const isTaken = errorCode(error) === "EADDRINUSE";
    throw new SetupError(
      isTaken
        ? `Port ${port} is in use. Choose another with --port.`
        : `Cannot listen on ${host}:${port}: ${errorText(error)}`,
      { cause: error },
    );
  }
  const name = host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    close: () => drain(server),
  };
}

async function drain(server: Server): Promise<void> {
  // A client that never pauses would otherwise keep its connection until the cut-off.
  server.prependListener("request", (_, response) => response.setHeader("connection", "close"));
  // A kept-alive connection becomes idle only after its answer, so look more than once.
  const sweep = setInterval(() => server.closeIdleConnections(), 20);
  const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(cutOff);
}

/** Sets V8's garbage collector for a server. It affects the whole process, so the middleware does not. */
export function tuneHeap(): void {
  // On a large machine V8 lets the heap reach four times what is live before it collects, and a
  // flood of new identities fills it.
  setFlagsFromString("--heap-growing-percent=50");
}
