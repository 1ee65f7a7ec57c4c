import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";
import { expect, it } from "vitest";

/** Each case is a file, and a file that it tries to import. */
const REFUSED = [
  ["lib/a.ts", "protocol/money.js"],
  ["protocol/signatures/a.ts", "config/store.js"],
  ["config/a.ts", "core/agents/caller.js"],
  ["core/pricing/a.ts", "adapters/storage/catalog/store.js"],
  ["core/pricing/b.ts", "gateway.js"],
  ["adapters/storage/a.ts", "server/merchant/state.js"],
  ["adapters/storage/b.ts", "gateway.js"],
  ["server/a.ts", "adapters/platforms/common/platform.js"],
  ["server/b.ts", "index.js"],
  ["server/channels/form/a.ts", "core/pricing/limits.js"],
  ["server/channels/a.ts", "core/catalog/catalog.js"],
  ["server/channels/b.ts", "server/merchant/policy.js"],
  ["gateway.ts", "runtime/node/open.js"],
  ["runtime/node/a.ts", "tools/demo/start.js"],
  ["buyer/client/a.ts", "config/store.js"],
  ["buyer/client/b.ts", "tools/demo/start.js"],
  ["tools/demo/a.ts", "cli/main.js"],
  ["tools/validator/a.ts", "core/pricing/pricing.js"],
  ["new-folder/a.ts", "lib/time.js"],
  ["cli/a.ts", "new-folder/a.js"],
  ["new-file.ts", "lib/time.js"],
];
const ALLOWED = [
  ["core/pricing/ok.ts", "config/store.js"],
  ["server/channels/form/ok.ts", "core/negotiation/operations.js"],
  ["runtime/node/ok.ts", "gateway.js"],
];

it("the linter refuses an import against the layers, even of a type", ({ onTestFinished }) => {
  const root = mkdtempSync(join(tmpdir(), "layers-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  cpSync("biome.json", join(root, "biome.json"));
  for (const [file, target] of [...REFUSED, ...ALLOWED]) {
    const specifier = posix.relative(dirname(file), target).replace(/^\w/, "./$&");
    mkdirSync(join(root, "src", dirname(file)), { recursive: true });
    writeFileSync(
      join(root, "src", file),
      `import type { A } from "${specifier}";\nexport type B = A;\n`,
    );
  }
  const { stdout } = spawnSync(
    resolve("node_modules/.bin/biome"),
    ["lint", "--vcs-enabled=false", "--reporter=github", "--max-diagnostics=none", "src"],
    { cwd: root, encoding: "utf8" },
  );
  const refused = [...stdout.matchAll(/noRestrictedImports,file=(?:[^,]*\/)?src\/([^,]+)/g)];
  expect(refused.map(([, file]) => file).sort()).toEqual(REFUSED.map(([file]) => file).sort());
});

/** Imports between folders, taken where two paths part: between siblings, or a folder and its child. */
function folderImports() {
  const imports = new Map<string, Set<string>>();
  for (const file of readdirSync("src", { recursive: true, encoding: "utf8" })) {
    if (!/\.tsx?$/.test(file)) continue;
    const text = readFileSync(join("src", file), "utf8");
    for (const [, specifier] of text.matchAll(/(?:from |import\(\s*)"(\.[^"]+)"/g)) {
      const from = dirname(file).split("/");
      const to = dirname(join(dirname(file), specifier)).split("/");
      // The entries and gateway.ts are layers of their own, which the linter checks.
      if (from[0] === "." || to[0] === "." || from.join() === to.join()) continue;
      const depth = [...from, ""].findIndex((name, index) => name !== to[index]) + 1;
      const [importer, imported] = [from, to].map((path) => path.slice(0, depth).join("/"));
      imports.set(importer, (imports.get(importer) ?? new Set()).add(imported));
    }
  }
  return imports;
}

it("no folder imports one that imports it", () => {
  const imports = folderImports();
  expect(imports.get("core/negotiation")).toContain("core/pricing");
  const inCycles = [...imports.keys()].filter((folder) => {
    const reached = new Set(imports.get(folder));
    for (const next of reached) for (const further of imports.get(next) ?? []) reached.add(further);
    return reached.has(folder);
  });
  expect(inCycles).toEqual([]);
});
