// `npm run faults`: the tests in this folder that take a size, at full size.
import { startVitest } from "vitest/node";

Object.assign(process.env, { KILLS: "50", SEEDS: "100", FUZZ_RUNS: "3000", ...process.env });
await startVitest("test", ["faults/kill", "faults/simulation", "faults/fuzz"], {
  run: true,
  maxWorkers: 1,
  testTimeout: 600_000,
});
