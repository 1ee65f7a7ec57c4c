import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare, Response } from "miniflare";
import { expect, it, onTestFinished } from "vitest";
import { createSigner } from "../../../src/protocol/signatures/sign.js";
import { AGENT, BODY, expectCaller, makeKey, OFFERS } from "../../support/signatures.js";

const WORKER = `
  import { createDirectories } from "./key-directories.js";
  import { webFetchPublic } from "../../lib/fetch-public.js";
  import { createVerifier } from "./verify-signature.js";
  const now = () => Date.now();
  const directories = createDirectories({ fetchPublic: webFetchPublic(fetch), now });
  const verify = createVerifier({ identity: { agents: [], clock_skew: 30000 }, directories, now });
  export default {
    async fetch(request) {
      const { method, url, headers } = request;
      const body = new Uint8Array(await request.arrayBuffer());
      return Response.json(await verify({ method, url, headers, body }));
    },
  };`;

it("verifies every algorithm on workerd, where simultaneous requests share one fetch", async () => {
  const keys = await Promise.all(
    (["ed25519", "p256", "rsa"] as const).map((type) => makeKey(type)),
  );
  const resolveDir = fileURLToPath(new URL("../../../src/core/agents", import.meta.url));
  const bundle = await build({
    stdin: { contents: WORKER, resolveDir },
    bundle: true,
    format: "esm",
    write: false,
  });
  let fetches = 0;
  const worker = new Miniflare({
    cf: false,
    modules: [{ type: "ESModule", path: "worker.js", contents: bundle.outputFiles[0].text }],
    compatibilityDate: "2026-04-01",
    async outboundService() {
      fetches++;
      await new Promise((resolve) => setTimeout(resolve, 200));
      return Response.json({ keys: keys.map(({ publicKey }) => ({ ...publicKey, alg: "odd" })) });
    },
  });
  onTestFinished(() => worker.dispose());

  const send = async ({ privateKey }) => {
    const request = { method: "POST", url: OFFERS, body: BODY };
    const headers = await (await createSigner({ key: privateKey, agent: AGENT }))(request);
    return (await worker.dispatchFetch(OFFERS, { ...request, headers })).json();
  };
  for (const result of await Promise.all([...keys, ...keys, ...keys].map(send)))
    expectCaller(result, "bound");
  expectCaller(await send(keys[0]), "bound");
  expect(fetches).toBe(1);
});
