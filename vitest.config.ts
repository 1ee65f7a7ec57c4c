import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/seed.ts"],
    // Many tests start real processes and servers. These only catch a hang.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
