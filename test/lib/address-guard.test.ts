import { EventEmitter } from "node:events";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { webFetchPublic } from "../../src/lib/fetch-public.js";
import { nodeFetchPublic } from "../../src/runtime/node/fetch-public.js";

// Node's clients are replaced, so that even a broken guard dials nothing. The double does what a
// socket does: it skips the lookup for an IP literal, and connects to whatever the lookup gives.
const { dialled, client } = vi.hoisted(() => {
  const dialled: string[] = [];
  const send = (url, { lookup }) => {
    const request = Object.assign(new EventEmitter(), { end() {} });
    const connect = (error, addresses) => {
      if (!error) dialled.push(...addresses.map(({ address }) => address));
      setImmediate(() => request.emit("error", error ?? new Error("dialled")));
    };
    if (/^\[|^[\d.]+$/.test(url.hostname)) connect(null, [{ address: url.hostname }]);
    else lookup(url.hostname, { all: true }, connect);
    return request;
  };
  return { dialled, client: { request: send } };
});
vi.mock("node:http", () => client);
vi.mock("node:https", () => client);
beforeEach(() => void dialled.splice(0));

const PUBLIC = ["93.184.215.14", "2606:2800:21f:cb07::1"];
const LOOPBACK = ["127.0.0.1", "127.8.9.10", "::1"];
const PRIVATE =
  `0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192 198.18.0.1
  224.0.0.1 240.0.0.1 255.255.255.255 :: fe80::1 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1
  ::ffff:127.0.0.1 ::ffff:0:a00:1 ::a00:1 64:ff9b::a00:1 64:ff9b:1::a00:1 2002:a00:1:: 2001:0:a00:1::
  2001:db8::1`.split(/\s+/);

const options = (allowPrivate) => ({ allowPrivate, signal: new AbortController().signal });
const resolvingTo = (...addresses) =>
  nodeFetchPublic({
    lookup: async () =>
      addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 })),
  });

describe("on Node, a name that resolves to", () => {
  const URL = "https://agent.example/keys";

  it("public addresses is dialled at just those", async () => {
    await expect(resolvingTo(...PUBLIC)(URL, options(false))).rejects.toThrow("dialled");
    expect(dialled).toEqual(PUBLIC);
  });

  it.each(PRIVATE)("%s is never dialled, alone or among public ones", async (address) => {
    await expect(resolvingTo(address)(URL, options(true))).rejects.toThrow("public");
    await expect(resolvingTo(...PUBLIC, address)(URL, options(false))).rejects.toThrow("public");
    expect(dialled).toEqual([]);
  });

  it.each(LOOPBACK)("%s is dialled only with allowPrivate", async (address) => {
    await expect(resolvingTo(address)(URL, options(false))).rejects.toThrow("public");
    expect(dialled).toEqual([]);
    await expect(resolvingTo(address)(URL, options(true))).rejects.toThrow("dialled");
  });

  it("a public address is not dialled over http, though it looks local", async () => {
    await expect(resolvingTo(...PUBLIC)("http://a.localhost", options(true))).rejects.toThrow(
      "resolve",
    );
    expect(dialled).toEqual([]);
  });
});

describe.each([
  ["Node", resolvingTo(...PUBLIC)],
  ["Workers", webFetchPublic(async (url) => new Response(String(dialled.push(String(url)))))],
])("on %s, the URL alone", (_, fetchPublic) => {
  const literal = (address) => `https://${address.includes(":") ? `[${address}]` : address}/`;
  async function expectRefused(urls, allowPrivate) {
    for (const url of urls) {
      await expect(fetchPublic(url, options(allowPrivate)), url).rejects.toThrow("The URL");
    }
    expect(dialled).toEqual([]);
  }

  it("rules out private hosts and plain http, whatever is allowed", async () => {
    const hosts = [
      "0xa.1",
      "167772161",
      "012.0.0.1",
      "10.0.0.1.",
      "intranet",
      "db.internal",
      "nas.local.",
      "me:pw@agent.example",
    ];
    const schemes = ["http://agent.example", "ftp://localhost", "file:///keys", "data:,{}"];
    await expectRefused(
      [
        ...[...PRIVATE, ...hosts].map((host) =>
          host.includes("@") ? `https://${host}` : literal(host),
        ),
        ...schemes,
      ],
      true,
    );
  });

  it("rules out loopback in every spelling", async () => {
    const hosts = [...LOOPBACK, "127.1", "0x7f000001", "localhost", "LOCALHOST.", "a.localhost"];
    await expectRefused(hosts.map(literal), false);
  });
});
