// Loads the suite in conformance/, and provides what its fixture store expects of a runner.
import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { MINUTE } from "../../../lib/time.js";
import type { Outage } from "../runner.js";
import { type Identity, StorePromise, type Suite, TestCase } from "../suite.js";
import type { ValidatorOptions } from "../validate.js";

export const SUITE_FOLDER: URL = new URL("../../../../conformance/", import.meta.url);
export const FIXTURE_CATALOG = fileURLToPath(new URL("fixture/products.csv", SUITE_FOLDER));

export async function loadSuite(): Promise<Suite> {
  const files = await readdir(new URL("cases/", SUITE_FOLDER));
  const names = files.filter((name) => name.endsWith(".yaml")).sort();
  const cases = await Promise.all(names.map((name) => readYaml(`cases/${name}`)));
  return {
    cases: TestCase.array().parse(cases.flat()),
    promises: StorePromise.array().parse(await readYaml("promises.yaml")),
    keys: {
      agent: await readIdentity("https://agent.example", "agent"),
      p256: await readIdentity("https://agent.example", "agent-p256"),
      rsa: await readIdentity("https://agent.example", "agent-rsa"),
      other_agent: await readIdentity("https://other.example", "other-agent"),
    },
  };
}

/** The options for a run against the fixture store. The caller adds its floors and its token. */
export function fixtureOptions({ keys }: Suite): Partial<ValidatorOptions> {
  const { agent, other_agent: otherAgent } = keys;
  return { fixture: true, agent, otherAgent, accept: true, wait: 2 * MINUTE };
}

/** Serves the fixture's failing service on loopback. Port 0 takes a free one. */
export async function serveOutage(port: number): Promise<Outage & { close(): void }> {
  let delay = Promise.resolve();
  const server = createServer(async (_, response) => {
    await delay;
    response.writeHead(503, { "content-type": "text/plain" }).end("This service is always down.");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
    stall() {
      let end = (): void => {};
      delay = new Promise((resolve) => {
        end = resolve;
      });
      return { called: once(server, "request").then(() => {}), end };
    },
  };
}

async function readIdentity(agent: string, name: string): Promise<Identity> {
  return { agent, key: (await readYaml(`fixture/keys/${name}.json`)) as Identity["key"] };
}

async function readYaml(path: string): Promise<unknown> {
  const text = await readFile(new URL(path, SUITE_FOLDER), "utf8");
  return parse(text, { merge: true, maxAliasCount: -1 });
}
