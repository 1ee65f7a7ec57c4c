import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";

type Handler = (request: Request) => Response | Promise<Response>;

export interface Served {
  readonly origin: string;
  close(): void;
}

/** Serves on 127.0.0.1 alone. Port 0 takes a free one. */
export async function serveOnLoopback(
  port: number,
  handlerAt: (origin: string) => Handler,
): Promise<Served> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  const { origin } = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  server.on("request", getRequestListener(handlerAt(origin), { overrideGlobalObjects: false }));
  return {
    origin,
    close(): void {
      server.close().closeAllConnections();
    },
  };
}
