import { readdir, readFile } from "node:fs/promises";
import { parse } from "yaml";
import { Case, type Identity, StorePromise, type Suite } from "../suite.js";

export const SUITE_FOLDER: URL = new URL("../../../../conformance/", import.meta.url);

async function read(path: string): Promise<unknown> {
  return parse(await readFile(new URL(path, SUITE_FOLDER), "utf8"), {
    merge: true,
    maxAliasCount: -1,
  });
}

async function identity(agent: string, name: string): Promise<Identity> {
  return { agent, key: (await read(`fixture/keys/${name}.json`)) as Identity["key"] };
}

/** The suite that ships in the package. */
export async function loadSuite(): Promise<Suite> {
  const files = (await readdir(new URL("cases/", SUITE_FOLDER))).filter((name) =>
    name.endsWith(".yaml"),
  );
  const cases = await Promise.all(files.sort().map((name) => read(`cases/${name}`)));
  return {
    cases: Case.array().parse(cases.flat()),
    promises: StorePromise.array().parse(await read("promises.yaml")),
    keys: {
      agent: await identity("https://agent.example", "agent"),
      p256: await identity("https://agent.example", "agent-p256"),
      rsa: await identity("https://agent.example", "agent-rsa"),
      other_agent: await identity("https://other.example", "other-agent"),
    },
  };
}
