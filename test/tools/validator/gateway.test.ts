import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { FIXTURE_CATALOG } from "../../../src/tools/validator/node/conformance.js";
import { scratch, TOKEN } from "../../support/gateway.js";
import { POSTGRES, usePostgres } from "../../support/postgres.js";
import { CLI, freePort, runNode } from "../../support/process.js";
import { serve } from "../../support/served.js";
import { testWorker } from "../../support/worker.js";
import {
  expectAllHeld,
  FIXTURE_PRODUCTS,
  fixtureConfig,
  fixtureStore,
  runOnFixture,
  testOutage,
  through,
} from "./run.js";

describe("the gateway passes every case, over HTTP and MCP", { timeout: 300_000 }, () => {
  test("on Node", async () => {
    const outage = await testOutage();
    const store = await fixtureStore({ listen: true }, outage.url);
    expectAllHeld(await runOnFixture({ ...through(store), outage }));
  });

  test("on workerd", async () => {
    const outage = await testOutage();
    const { url, now, advance } = await testWorker({
      config: (address) => JSON.stringify(fixtureConfig(address, outage.url)),
      products: FIXTURE_PRODUCTS,
    });
    expectAllHeld(await runOnFixture({ url, now, sleep: advance, outage }));
  });

  describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
    const database = usePostgres();

    test("as two processes that take requests in turn, by the command and the real clock", async () => {
      const instances: string[] = [];
      const balancer = await roundRobin(instances);
      const [folder, outagePort] = [scratch(), await freePort()];
      const config = fixtureConfig(balancer.url, `http://127.0.0.1:${outagePort}`);
      writeFileSync(
        join(folder, "agent-offers.yaml"),
        JSON.stringify({ ...config, catalog: FIXTURE_CATALOG }),
      );
      const env = { DATABASE_URL: await database.create() };
      const both = await Promise.all([serve(folder, { env }), serve(folder, { env })]);
      instances.push(...both.map(({ url }) => url));

      const flags = ["--fixture", "--merchant", "--json", "--outage-port", String(outagePort)];
      const { code, stdout, stderr } = await runNode([CLI, "validate", balancer.url, ...flags], {
        env: { AGENT_OFFERS_MERCHANT_TOKEN: TOKEN },
      });
      expect(stdout, stderr).not.toBe("");
      expectAllHeld(JSON.parse(stdout));
      expect([code, balancer.answered.size]).toEqual([0, 2]);
    });
  });
});

/** A load balancer that sends each request to the next instance. */
async function roundRobin(instances: readonly string[]) {
  const answered = new Set<string | undefined>();
  let count = 0;
  const server = createServer((incoming, outgoing) => {
    const instance = instances[count++ % instances.length];
    const { method, headers, url } = incoming;
    const forwarded = request(`${instance}${url}`, { method, headers, agent: false }, (answer) => {
      answered.add(instance);
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, answered };
}
