// Bundles each src/browser/NAME.ts and embeds it in the source as a string, because a Worker cannot
// read files. Folders under src/browser hold what those scripts import. With --check it fails
// instead of writing.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { emit } from "./emit.js";

const entries = readdirSync("src/browser").filter((file) => /(?<!\.d)\.ts$/.test(file));

for (const file of entries) {
  const source = `src/browser/${file}`;
  const { outputFiles } = await build({
    entryPoints: [source],
    bundle: true,
    format: "iife",
    target: "es2022",
    // This also drops the comments that name each module's path, which differs between machines.
    minifyWhitespace: true,
    write: false,
  });
  emit(
    `src/browser-scripts/${basename(file, ".ts")}.generated.ts`,
    `// Generated from ${source} by \`npm run generate\`.\n` +
      `export const script: string = ${JSON.stringify(outputFiles[0].text)};\n`,
  );
}
