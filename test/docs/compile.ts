import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/gateway.js";
import { ROOT, runNode } from "../support/process.js";

/** A Worker imports its configuration as text. */
const TEXT_MODULES = `declare module "*.yaml" { const text: string; export default text; }`;

/** Type-checks programs against the built package, in one run. Errors name a program's place. */
export function compile(programs: { place: string; code: string }[], declarations = "") {
  const folder = scratch();
  for (const [index, { place, code }] of programs.entries()) {
    // The index keeps apart names that differ only in case.
    writeFileSync(join(folder, `${place.replace(/\W/g, "-")}-${index}.mts`), `${code}export {};\n`);
  }
  writeFileSync(join(folder, "own.d.ts"), TEXT_MODULES + declarations);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    types: ["node"],
    paths: {
      "agent-offers": [join(ROOT, "dist/index.d.ts")],
      "agent-offers/*": [join(ROOT, "dist/*.d.ts")],
    },
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  return runNode([join(ROOT, "node_modules/typescript/bin/tsc")], { cwd: folder });
}
