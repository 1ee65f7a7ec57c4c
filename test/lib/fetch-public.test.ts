import { text } from "node:stream/consumers";
import { describe, expect, it, vi } from "vitest";
import { webFetchPublic } from "../../src/lib/fetch-public.js";
import { readBounded } from "../../src/lib/read-body.js";
import { nodeFetchPublic } from "../../src/runtime/node/fetch-public.js";
import { json, serve } from "../support/signatures.js";

const options = () => ({ allowPrivate: true, signal: AbortSignal.timeout(10_000) });

describe.each([
  ["nodeFetchPublic", nodeFetchPublic()],
  ["webFetchPublic", webFetchPublic(fetch)],
])("%s", (_, fetchPublic) => {
  it("sends the headers, and hands back a redirect unfollowed", async () => {
    const site = await serve((request, response) =>
      response.writeHead(302, { location: "/next" }).end(request.headers.accept),
    );
    const response = await fetchPublic(site.origin, { ...options(), headers: { accept: "a/b" } });
    expect([response.status, response.headers.get("location"), await response.text()]).toEqual([
      302,
      "/next",
      "a/b",
    ]);
    expect(site.paths).toEqual(["/"]);
  });

  it("posts a body, with its length", async () => {
    const site = await serve(async (request, response) => {
      const { method, headers } = request;
      response.end(
        `${method} ${headers.accept} ${headers["content-length"]} ${await text(request)}`,
      );
    });
    const init = { method: "POST", headers: new Headers({ accept: "a/b" }), body: "é" };
    const response = await fetchPublic(site.origin, { ...options(), ...init });
    expect(await response.text()).toBe("POST a/b 2 é");
  });

  it("closes the connection when a body that never ends is too large", async () => {
    const closed = vi.fn();
    const site = await serve((_, response) => response.on("close", closed).write("x".repeat(5000)));
    expect(
      await readBounded((await fetchPublic(site.origin, options())).body, 100),
    ).toBeUndefined();
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 5000);
  });

  it("fails the body when the signal aborts", async () => {
    const site = await serve((_, response) => response.write("{"));
    const stop = new AbortController();
    const response = await fetchPublic(site.origin, { allowPrivate: true, signal: stop.signal });
    stop.abort();
    await expect(response.text()).rejects.toThrow();
  });
});

it("checks the address that a real socket would use, and resolves only once", async () => {
  const site = await serve(json({}));
  const lookup = vi.fn(async () => [{ address: "127.0.0.1", family: 4 }]);
  const fetchPublic = nodeFetchPublic({ lookup });
  const refused = fetchPublic(`https://agent.example:${site.port}`, {
    ...options(),
    allowPrivate: false,
  });
  await expect(refused).rejects.toThrow("public addresses");
  expect(site.connections).toBe(0);
  expect((await fetchPublic(`http://agent.localhost:${site.port}`, options())).status).toBe(200);
  expect(lookup).toHaveBeenCalledTimes(2);
});

it.each([
  "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
  "HTTP/1.1 999 Odd\r\nContent-Length: 0\r\n\r\n",
  "not HTTP",
])("rejects the answer %j", async (answer) => {
  const site = await serve((request) => request.socket.end(answer));
  await expect(nodeFetchPublic()(site.origin, options())).rejects.toThrow();
});

it("reads a body of exactly the limit, across chunks", async () => {
  const body = () => ReadableStream.from([Uint8Array.of(1, 2), Uint8Array.of(3)]);
  expect(await readBounded(body(), 3)).toEqual(Uint8Array.of(1, 2, 3));
  expect(await readBounded(body(), 2)).toBeUndefined();
  expect(await readBounded(null, 0)).toEqual(new Uint8Array());
});
