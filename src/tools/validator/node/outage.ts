import { serveOnLoopback } from "../../../runtime/node/loopback.js";
import type { Outage } from "../options.js";

/** The fixture's failing service, on loopback. Port 0 takes a free one. */
export async function serveOutage(port: number): Promise<Outage & { close(): void }> {
  let stalled: (() => Promise<void>) | undefined;
  const { origin, close } = await serveOnLoopback(port, () => async () => {
    await stalled?.();
    return new Response("This service is always down.", { status: 503 });
  });
  return {
    url: origin,
    close,
    stall() {
      let end = (): void => {};
      const ended = new Promise<void>((resolve) => {
        end = resolve;
      });
      const called = new Promise<void>((resolve) => {
        stalled = () => {
          resolve();
          return ended;
        };
      });
      return { called, end };
    },
  };
}
