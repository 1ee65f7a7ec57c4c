import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Says what is missing, so that its tests can skip. Under `.ci/run` nothing may skip. */
export function needs<T>(what: string, found: T | undefined): T | undefined {
  if (found !== undefined) return found;
  if (process.env.REQUIRE_ALL_TESTS) throw new Error(`These tests need ${what}.`);
  console.warn(`Skipping tests that need ${what}.`);
  return undefined;
}

/** A path under the outside test data, which is not part of this repository. */
export function sharedData(path: string) {
  const full = fileURLToPath(new URL(`../../../shared/data/${path}`, import.meta.url));
  return needs(`../shared/data/${path}`, existsSync(full) ? full : undefined);
}

export function chromiumPath() {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  return needs("Chromium (on the PATH, or in CHROMIUM)", process.env.CHROMIUM ?? onPath);
}
