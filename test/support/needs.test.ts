import { cpSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { scratch } from "./gateway.js";

/** Loads needs.ts from a clone that has these folders beside it. */
async function cloneBeside(...folders: string[]) {
  const parent = realpathSync(scratch());
  for (const folder of folders) mkdirSync(join(parent, folder), { recursive: true });
  const copy = join(parent, "clone/test/support/needs.ts");
  cpSync(new URL("./needs.ts", import.meta.url), copy);
  return { parent, ...(await import(copy)) };
}

describe("under .ci/run", () => {
  beforeEach(() => {
    vi.stubEnv("REQUIRE_ALL_TESTS", "1");
    vi.spyOn(console, "warn").mockImplementation(() => {});
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
  });

  it("a clone with no ../shared skips the tests of that data, and no others", async () => {
    const { needs, sharedData } = await cloneBeside();
    expect(sharedData("specs")).toBeUndefined();
    expect(console.warn).toHaveBeenCalledWith("Skipping tests that need ../shared/data/specs.");
    expect(() => needs("Chromium", undefined)).toThrow("These tests need Chromium.");
  });

  it("a clone beside ../shared skips nothing", async () => {
    const { parent, sharedData } = await cloneBeside("shared/data/specs");
    expect(sharedData("specs")).toBe(join(parent, "shared/data/specs"));
    expect(() => sharedData("catalogs")).toThrow("These tests need ../shared/data/catalogs.");
  });
});
