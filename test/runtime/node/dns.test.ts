import { createSocket } from "node:dgram";
import { once } from "node:events";
import { afterAll, expect, it, vi } from "vitest";
import { UnknownHostError } from "../../../src/lib/fetch-public.js";
import { askNameServers } from "../../../src/runtime/node/dns.js";
import { nodeFetchPublic } from "../../../src/runtime/node/fetch-public.js";

// A name server on loopback. It gives "honest" one IPv4 address, ignores "slow", and knows no others.
const server = createSocket("udp4").bind(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close());
server.on("message", (query, { port, address }) => {
  if (query.includes("slow")) return;
  const end = query.indexOf(0, 12) + 5;
  const isKnown = query.includes("honest");
  const answers = isKnown && query.readUInt16BE(end - 4) === 1 ? 1 : 0;
  const header = [query[0], query[1], 0x81, isKnown ? 0x80 : 0x83, 0, 1, 0, answers, 0, 0, 0, 0];
  const record = answers ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1] : [];
  server.send(Buffer.from([...header, ...query.subarray(12, end), ...record]), port, address);
});

vi.mock("node:dns/promises", async (original) => {
  const dns = await original();
  class Resolver extends dns.Resolver {
    constructor(options) {
      super(options);
      this.setServers([`127.0.0.1:${server.address().port}`]);
    }
  }
  return { ...dns, Resolver };
});

it("resolves a name while others hang, and stops those when asked", async () => {
  const stops = Array.from({ length: 20 }, () => new AbortController());
  const slow = stops.map(({ signal }, n) => askNameServers(`slow-${n}.example`, signal));
  const honest = askNameServers("honest.example", new AbortController().signal);
  expect(await Promise.race([honest, ...slow])).toEqual([{ address: "127.0.0.1", family: 4 }]);
  for (const stop of stops) stop.abort();
  const later = askNameServers("honest.example", new AbortController().signal);
  expect(await Promise.race([Promise.all(slow), later])).toEqual(Array(20).fill([]));
});

it.each(["dead.example", "honest.example"])(
  "reports %s, which has no public address, as an unknown host",
  async (host) => {
    const options = { allowPrivate: false, signal: new AbortController().signal };
    const fetched = nodeFetchPublic({ lookup: askNameServers })(`https://${host}`, options);
    await expect(fetched).rejects.toBeInstanceOf(UnknownHostError);
  },
);
