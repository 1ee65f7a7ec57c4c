import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** `npm run test:quick` runs the tests of these layers, apart from two kinds of slow file. */
const QUICK_FOLDERS = ["lib", "protocol", "config", "core", "server"];
/** Long runs of random cases. */
const SLOW_NAME = /(promises|fuzz)\.test\.ts$/;
/** Files that use the build, Chromium, PostgreSQL, workerd or a local chain. */
const SLOW_IMPORT =
  /\b(CLI|chromiumPath|Miniflare)\b|support\/(buyer|chain|postgres|runtimes|served|worker|wrangler)\.js/;

function quickTests(): string[] {
  return QUICK_FOLDERS.flatMap((folder) =>
    readdirSync(`test/${folder}`, { recursive: true, encoding: "utf8" })
      .map((file) => `test/${folder}/${file.replaceAll("\\", "/")}`)
      .filter((file) => file.endsWith(".test.ts") && !SLOW_NAME.test(file))
      .filter((file) => !SLOW_IMPORT.test(readFileSync(file, "utf8"))),
  );
}

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "quick" ? quickTests() : ["test/**/*.test.ts"],
    setupFiles: ["test/support/seed.ts"],
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    // Many tests start real processes and servers. These only catch a hang.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
}));
