import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/seed.ts"],
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    // Many tests start real processes and servers. These only catch a hang.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
