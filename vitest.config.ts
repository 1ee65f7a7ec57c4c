import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** `npm run test:quick` runs the tests of these layers, apart from two kinds of slow file. */
const QUICK_FOLDER = /^test\/(lib|protocol|config|core|server)\//;
/** Long runs of random cases. */
const SLOW_NAME = /(promises|fuzz)\.test\.ts$/;
/** Files that use the build, Chromium, PostgreSQL, workerd or a local chain. */
const SLOW_IMPORT =
  /\b(CLI|chromiumPath|Miniflare)\b|support\/(buyer|chain|postgres|runtimes|served|worker|wrangler)\.js/;
/** Files that replace a module or a global, which the next file in their process would meet. */
const NEEDS_ISOLATION = /\bvi\.(mock|resetModules|stubEnv|stubGlobal)\(/;

const TESTS = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((file) => `test/${file.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(".test.ts"))
  .map((file) => ({ file, text: readFileSync(file, "utf8") }));

const isQuick = ({ file, text }: (typeof TESTS)[number]) =>
  QUICK_FOLDER.test(file) && !SLOW_NAME.test(file) && !SLOW_IMPORT.test(text);

export default defineConfig(({ mode }) => ({
  test: {
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    // Loading the gateway takes longer than most files' tests, so files share a process where they can.
    projects: [false, true].map((isolate) => ({
      test: {
        name: isolate ? "isolated" : "shared",
        isolate,
        include: TESTS.filter((test) => mode !== "quick" || isQuick(test))
          .filter(({ text }) => NEEDS_ISOLATION.test(text) === isolate)
          .map(({ file }) => file),
        setupFiles: ["test/support/setup.ts"],
        // Many tests start real processes and servers. These only catch a hang.
        testTimeout: 60_000,
        hookTimeout: 120_000,
      },
    })),
  },
}));
