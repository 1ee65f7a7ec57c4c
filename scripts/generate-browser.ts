// Bundles each page's script, OWNER/browser/main.ts, and embeds it in OWNER as a string, because a
// Worker cannot read files. With --check it fails instead of writing.
import { readdirSync } from "node:fs";
import { build } from "esbuild";
import { emit } from "./emit.js";

const ENTRY = "browser/main.ts";
const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => `src/${file.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(ENTRY));

for (const source of sources) {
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
    source.replace(ENTRY, "script.generated.ts"),
    `// Generated from ${source} by \`npm run generate\`.\n` +
      `export const script: string = ${JSON.stringify(outputFiles[0].text)};\n`,
  );
}
