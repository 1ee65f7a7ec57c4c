import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const typescript = dirname(createRequire(import.meta.url).resolve("typescript/package.json"));

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [join(typescript, "bin/tsc")], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
