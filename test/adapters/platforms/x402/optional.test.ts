import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, it } from "vitest";
import { scratch } from "../../../support/gateway.js";

const resolveDir = fileURLToPath(new URL("../../../../src", import.meta.url));

function bundle(contents: string, options: object) {
  return build({ stdin: { contents, resolveDir }, bundle: true, format: "esm", ...options });
}

/** Runs a program in a folder where the optional peers cannot be found. */
async function withoutPeers(program: string) {
  const outfile = join(scratch(), "program.mjs");
  await bundle(program, { outfile, external: ["@x402/*", "viem"] });
  return (await promisify(execFile)(process.execPath, [outfile])).stdout;
}

it("tells a merchant what to install", async () => {
  const program = `await import("./x402.js").catch((error) => console.log(String(error)));`;
  expect(await withoutPeers(program)).toMatch(/^SetupError: .* npm install @x402\/core\n$/);
});

it("tells a buyer what to install", async () => {
  const program = `import { openWallet } from "./buyer/x402/wallet.js";
    console.log((await openWallet({ AGENT_OFFERS_WALLET_KEY: "1".repeat(64) })).fault);`;
  expect(await withoutPeers(program)).toContain("npm install @x402/core @x402/evm viem");
});

it.each([
  ["gateway", []],
  ["client", []],
  ["x402", ["@x402/core"]],
])("bundles %s with no more of the peers than %j", async (entry, expected) => {
  const options = { write: false, metafile: true, external: ["prom-client"] };
  const { metafile } = await bundle(`export * from "./${entry}.js"`, options);
  const peers = Object.keys(metafile.inputs).flatMap(
    (path) => /@x402\/\w+|\bviem\b/.exec(path) ?? [],
  );
  expect([...new Set(peers)]).toEqual(expected);
});
