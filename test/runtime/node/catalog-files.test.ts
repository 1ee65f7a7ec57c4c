import {
  appendFileSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { catalogStore } from "../../../src/adapters/storage/catalog/store.js";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import { catalogGuard } from "../../../src/core/changes/catalog-guard.js";
import { randomBytes } from "../../../src/lib/crypto.js";
import { checkConfig } from "../../../src/runtime/config.js";
import { importCatalogFile } from "../../../src/runtime/node/catalog-file.js";
import { watchFiles } from "../../../src/runtime/node/watch-files.js";
import { scratch, testConfig } from "../../support/gateway.js";

describe("importing a file", () => {
  function shop(catalog: unknown = "products.csv", { isGuarded = false } = {}) {
    const baseDir = scratch();
    const database = openSqlite(":memory:");
    onTestFinished(() => database.close());
    const config = checkConfig(testConfig("https://shop.example", { catalog }));
    const services = { announce: () => [], random: randomBytes, now: () => 7, log() {} };
    const guard = isGuarded ? catalogGuard(config, services) : undefined;
    const store = catalogStore(database, "USD", guard);
    return {
      store,
      baseDir,
      write: (text: string, name = "products.csv") => writeFileSync(join(baseDir, name), text),
      run: (onProgress?: (products: number) => void) =>
        importCatalogFile({ config, baseDir, store, now: () => 7, onProgress }),
    };
  }

  it("shows its progress, and lets other work run meanwhile", async () => {
    const { write, run, store } = shop();
    write(`sku,title,price\n${Array.from({ length: 4500 }, (_, n) => `S${n},Hat,5\n`).join("")}`);
    const seen: number[] = [];
    const turns: number[] = [];
    const summary = await run((count) => {
      seen.push(count);
      setImmediate(() => turns.push(seen.length));
    });
    expect(seen).toEqual([2000, 4000, 4500]);
    expect(turns).toEqual([1, 2, 3]);
    expect(summary).toMatchObject({ at: 7, source: "products.csv", products: 4500, added: 4500 });
    expect(await store.status()).toEqual({ last: summary });
  });

  it("leaves the old catalog serving when the new one is at fault", async () => {
    const { write, run, store } = shop();
    write("sku,title,price\nA,Hat,5\n");
    await run();
    write("sku,title,price\nA,Hat,6\nB,Cap,€7\n");
    const cause = 'products.csv: row 3: the price "€7" is in EUR, but store.currency is USD';
    await expect(run()).rejects.toMatchObject({ name: "SetupError", message: cause });
    expect(await store.get(["A"])).toMatchObject([{ price: 500 }]);
    expect((await store.status()).failed).toEqual({ at: 7, source: "products.csv", cause });
  });

  it("applies a file with a bad row, holds one with many, and does not start from one", async () => {
    const { write, run, store } = shop("products.csv", { isGuarded: true });
    const withBad = (count: number) => {
      const rows = Array.from({ length: 100 }, (_, n) => `S${n},Hat,${n < count ? "ask" : 5}\n`);
      write(`sku,title,price\n${rows.join("")}`);
      return run();
    };
    await expect(withBad(60)).rejects.toThrow("most of its rows cannot be read");
    await withBad(0);
    const slip = await withBad(1);
    expect([slip.removed, slip.held]).toEqual([1, undefined]);
    const wreck = await withBad(60);
    expect([wreck.removed, wreck.held?.products]).toEqual([0, 59]);
    expect(wreck.notes?.[0]).toBe("products.csv: 60 rows are left out");
    expect(await store.get(["S30"])).toMatchObject([{ price: 500 }]);
  });

  it("refuses a file that breaks off in an amount, wherever that is", async () => {
    const { write, run, store } = shop({ file: "products.csv", costs: "costs.csv" });
    const files = {
      "products.csv": "sku,title,price\nA,Hat,129.95",
      "costs.csv": "sku,floor\nA,101.25",
    };
    for (const [name, text] of Object.entries(files)) write(text, name);
    await run();
    for (const [name, text] of Object.entries(files)) {
      for (let length = 0; length < text.length; length++) {
        write(text.slice(0, length), name);
        await expect(run()).rejects.toThrow(name);
      }
      write(text, name);
    }
    expect(await store.get(["A"])).toMatchObject([{ price: 12_995, floor: 10_125 }]);
    write("sku,title,price\nA,Hat,120.00");
    expect(await run()).toMatchObject({ changed: 1 });
    write("sku,title,price\nA,Hat,12\n");
    expect(await run()).toMatchObject({ changed: 1 });
  });

  it("lets two instances start together", async () => {
    const { write, run } = shop();
    write("sku,title,price\nA,Hat,5\n");
    expect(await Promise.all([run(), run()])).toMatchObject([{ products: 1 }, { products: 1 }]);
  });

  it("names a file that is missing or too large", async () => {
    const { write, run, baseDir } = shop();
    await expect(run()).rejects.toThrow("products.csv: there is no such file");
    write("");
    truncateSync(join(baseDir, "products.csv"), 200_000_001);
    await expect(run()).rejects.toThrow("is larger than 200 MB");
  });
});

describe("watching files", () => {
  const POLL_MS = 15;

  async function watched(text: string, onChange = async () => {}) {
    const path = join(scratch(), "products.csv");
    writeFileSync(path, text);
    const seen: string[] = [];
    const watcher = watchFiles(
      () => [path],
      async () => {
        seen.push(readFileSync(path, "utf8"));
        await onChange();
      },
      POLL_MS,
    );
    onTestFinished(watcher.close);
    await sleep(4 * POLL_MS);
    const sees = (...texts: string[]) => vi.waitFor(() => expect(seen).toEqual(texts), 10_000);
    return { path, seen, sees, watcher };
  }

  it("follows a write, a rename and a swapped link, even after a reload fails", async () => {
    const { path, sees } = await watched("one", () => Promise.reject(new Error("refused")));
    writeFileSync(path, "two");
    await sees("two");
    writeFileSync(`${path}.new`, "six");
    renameSync(`${path}.new`, path);
    await sees("two", "six");
    writeFileSync(`${path}.v2`, "ten");
    rmSync(path);
    symlinkSync(`${path}.v2`, path);
    await sees("two", "six", "ten");
  });

  it("waits for a slow writer to finish", async () => {
    const { path, sees } = await watched("aaaaaa");
    writeFileSync(path, "");
    for (const part of ["bb", "cc", "dd"]) {
      await sleep(6 * POLL_MS);
      appendFileSync(path, part);
    }
    await sees("bbccdd");
  });

  it("is silent once closed", async () => {
    const { path, seen, watcher } = await watched("one");
    watcher.close();
    writeFileSync(path, "two");
    await sleep(10 * POLL_MS);
    expect(seen).toEqual([]);
  });
});
