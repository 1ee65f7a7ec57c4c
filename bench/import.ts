// Imports 100,000 variants into a SQLite file, and compares that with csv-parse alone on the same
// file. Every measurement has a process of its own, and the two kinds take turns.
//   npx tsx bench/import.ts [ROUNDS]
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { catchUp } from "../src/adapters/storage/catalog/search-index.js";
import { catalogStore } from "../src/adapters/storage/catalog/store.js";
import { openSqlite } from "../src/adapters/storage/sqlite/node.js";
import { type CatalogStore, importProducts } from "../src/core/catalog/catalog-store.js";
import { catalogGuard } from "../src/core/changes/catalog-guard.js";
import { randomBytes } from "../src/lib/crypto.js";
import { checkConfig } from "../src/runtime/config.js";
import { importCatalogFile } from "../src/runtime/node/catalog-file.js";

const VARIANTS = 100_000;
const TARGET_RATIO = 5;
const TARGET_MB = 512;
/** The most that the guard on changes may multiply an import's time by. */
const TARGET_GUARD = 1.25;

const POLICY = {
  max_discount: "15%",
  min_margin: "20%",
  exclude: { tags: ["gift"] },
  rules: [
    { when: { tags: ["summer"], from: "2099-06-01" }, max_discount: "25%" },
    { when: { buyer_type: "business", min_quantity: 50 }, max_discount: "30%" },
  ],
};

type Measurement = Record<"wall" | "cpu" | "megabytes" | "pause", number>;

/** In no order, as real SKUs and barcodes are: that is the hard case for an index. */
const scattered = (n: number): number => (n * 7_368_787) % 10_000_019;
const skuOf = (n: number): string => `SKU-${scattered(n)}`;
const gtinOf = (n: number): string => String(4_000_000_000_000 + scattered(n + VARIANTS));
const priceOf = (n: number, share = 1): string => ((20 + (n % 9000) / 10) * share).toFixed(2);

const SHOPIFY_COLUMNS =
  `Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,
Option2 Name,Option2 Value,Option3 Name,Option3 Value,Variant SKU,Variant Grams,
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Fulfillment Service,
Variant Price,Variant Compare At Price,Variant Requires Shipping,Variant Taxable,Variant Barcode,
Image Src,Image Position,Image Alt Text,Gift Card,SEO Title,SEO Description,Variant Image,
Variant Weight Unit,Variant Tax Code,Cost per item,Status`.split(/,\s*/);

function shopifyRow(n: number): object {
  const product = Math.floor(n / 4);
  const first = n % 4 === 0 && {
    Title: `Linen shirt ${product}`,
    "Body (HTML)": `<p>${"Cut from washed linen, with a soft collar and shell buttons. ".repeat(4)}</p>`,
    Vendor: "Fernhill",
    Type: "Shirts",
    Tags: "linen, summer",
    Published: "TRUE",
    "Option1 Name": "Size",
    "Gift Card": "FALSE",
    Status: "active",
  };
  return {
    ...first,
    Handle: `linen-shirt-${product}`,
    "Option1 Value": ["S", "M", "L", "XL"][n % 4],
    "Variant SKU": skuOf(n),
    "Variant Grams": 220,
    "Variant Inventory Tracker": "shopify",
    "Variant Inventory Qty": n % 50,
    "Variant Inventory Policy": "deny",
    "Variant Fulfillment Service": "manual",
    "Variant Price": priceOf(n),
    "Variant Requires Shipping": "TRUE",
    "Variant Taxable": "TRUE",
    "Variant Barcode": gtinOf(n),
    "Image Src": `https://cdn.example/s/files/1/0559/0089/7434/products/linen-shirt-${n}.jpg`,
    "Variant Weight Unit": "g",
    "Cost per item": priceOf(n, 0.5),
  };
}

type SheetRow = ReturnType<typeof sheetRow>;

function sheetRow(n: number) {
  const amounts = { price: priceOf(n), cost: priceOf(n, 0.5), floor: priceOf(n, 0.7) };
  const title = `Linen shirt ${n}`;
  return {
    sku: skuOf(n),
    title,
    ...amounts,
    stock: n % 50,
    tags: "linen, summer",
    gtin: gtinOf(n),
  };
}

async function measure(task: string, file: string): Promise<Measurement> {
  const database = openSqlite(join(dirname(file), "bench.db"));
  const shop = { name: "Bench", url: "https://shop.example", currency: "USD" };
  const config = checkConfig({ store: shop, catalog: file, policy: POLICY });
  const services = { announce: () => [], random: randomBytes, now: Date.now, log() {} };
  const guard = task === "unguarded" ? undefined : catalogGuard(config, services);
  const store = catalogStore(database, "USD", guard);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const rows =
    task === "parse"
      ? parse(readFileSync(file)).length - 1
      : (await importCatalogFile({ config, baseDir: ".", store, now: Date.now })).products;
  const { user, system } = process.cpuUsage(cpu);
  const wall = performance.now() - started;
  if (rows !== VARIANTS) throw new Error(`${task} gave ${rows} rows`);
  await database.close();
  const megabytes = process.resourceUsage().maxRSS / 1024;
  return { wall, cpu: (user + system) / 1000, megabytes, pause: delay.max / 1e6 };
}

function inOwnProcess(task: string, file: string): Measurement {
  const command = [...process.execArgv, fileURLToPath(import.meta.url), task, file];
  return JSON.parse(execFileSync(process.execPath, command, { encoding: "utf8" }));
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function compare(name: string, csv: string, rounds: number): void {
  const renamed = csv.replaceAll("Linen shirt", "Linen smock");
  const runs = Array.from({ length: rounds }, () => {
    const folder = mkdtempSync(join(tmpdir(), "agent-offers-bench-"));
    try {
      const file = join(folder, "products.csv");
      writeFileSync(file, csv);
      // The machine's speed drifts, so each import has a parse of its own just before it.
      const run = () => ({ parse: inOwnProcess("parse", file), ...inOwnProcess("import", file) });
      const same = { first: run(), unchanged: run() };
      writeFileSync(file, renamed);
      return { ...same, "wholly changed": run() };
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
  const parsing = median(runs.map((run) => run.first.parse.wall)).toFixed(0);
  console.log(`${name}, ${(csv.length / 1e6).toFixed(0)} MB: csv-parse takes ${parsing} ms`);
  for (const task of ["first", "unchanged", "wholly changed"] as const) {
    const ratio = (clock: "wall" | "cpu"): number =>
      median(runs.map((run) => run[task][clock] / run[task].parse[clock]));
    const megabytes = Math.max(...runs.map((run) => run[task].megabytes));
    const met = Math.max(ratio("wall"), ratio("cpu")) <= TARGET_RATIO && megabytes < TARGET_MB;
    if (!met) process.exitCode = 1;
    console.log(
      `  ${task} import: ${ratio("wall").toFixed(1)}x the time, ${ratio("cpu").toFixed(1)}x the CPU, ` +
        `${megabytes.toFixed(0)} MB, longest pause ` +
        `${median(runs.map((run) => run[task].pause)).toFixed(0)} ms${met ? "" : "  MISSES THE TARGET"}`,
    );
  }
}

/** The same change to the same stored catalog, with the guard and without it. */
function compareGuard(rows: readonly SheetRow[], rounds: number): void {
  const changes: Record<string, (row: SheetRow) => SheetRow> = {
    "nothing changed": (row) => row,
    "every stock changed": (row) => ({ ...row, stock: row.stock + 1 }),
    "every cost and tag changed": (row) => ({
      ...row,
      cost: (Number(row.cost) * 0.9).toFixed(2),
      tags: "linen, summer, new",
    }),
    "every product held": (row) => ({ ...row, floor: "" }),
  };
  const folder = mkdtempSync(join(tmpdir(), "agent-offers-bench-"));
  const [file, database, stored] = ["products.csv", "bench.db", "stored.db"].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  try {
    writeFileSync(file, stringify([...rows], { header: true }));
    inOwnProcess("import", file);
    copyFileSync(database, stored);
    const run = (task: string): Measurement => {
      copyFileSync(stored, database);
      return inOwnProcess(task, file);
    };
    console.log("The guard, on that sheet:");
    for (const [name, change] of Object.entries(changes)) {
      writeFileSync(file, stringify(rows.map(change), { header: true }));
      const ratios = Array.from(
        { length: rounds },
        () => run("import").wall / run("unguarded").wall,
      );
      const met = median(ratios) <= TARGET_GUARD;
      if (!met) process.exitCode = 1;
      console.log(
        `  ${name}: ${median(ratios).toFixed(2)}x the time${met ? "" : "  MISSES THE TARGET"}`,
      );
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function compareLookups(): Promise<void> {
  const filled = async (length: number): Promise<CatalogStore> => {
    const database = openSqlite(":memory:");
    const store = catalogStore(database, "USD");
    const products = Array.from({ length }, (_, n) => {
      return { sku: skuOf(n), title: `Linen shirt ${n}`, price: 2000, gtin: gtinOf(n) };
    });
    await importProducts(store, { source: "bench", products, now: Date.now });
    const started = performance.now();
    await catchUp(database, Number.POSITIVE_INFINITY);
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    if (length === VARIANTS) console.log(`indexing 100,000 after their import: ${seconds} s`);
    return store;
  };
  const [small, large] = [await filled(1000), await filled(VARIANTS)];
  const lookups: Record<string, (store: CatalogStore, n: number) => Promise<unknown>> = {
    "reading a product": (store, n) => store.get([skuOf(n)]),
    "searching for a GTIN": (store, n) => store.search({ query: gtinOf(n), limit: 20 }),
    "searching for a common word": (store) => store.search({ query: "shirts", limit: 20 }),
  };
  for (const [name, lookup] of Object.entries(lookups)) {
    const time = async (store: CatalogStore): Promise<number> => {
      const started = performance.now();
      for (let n = 0; n < 200; n++) await lookup(store, n);
      return performance.now() - started;
    };
    const ratios: number[] = [];
    while (ratios.length < 21) ratios.push((await time(large)) / (await time(small)));
    console.log(`${name} among 100,000: ${median(ratios).toFixed(1)}x the time among 1,000`);
  }
}

const [first = "5", file] = process.argv.slice(2);
if (file) console.log(JSON.stringify(await measure(first, file)));
else {
  const numbers = Array.from({ length: VARIANTS }, (_, n) => n);
  const shopify = stringify(numbers.map(shopifyRow), { header: true, columns: SHOPIFY_COLUMNS });
  compare("A Shopify export", shopify, Number(first));
  compare(
    "A sheet of 8 columns",
    stringify(numbers.map(sheetRow), { header: true }),
    Number(first),
  );
  compareGuard(numbers.map(sheetRow), Number(first));
  await compareLookups();
}
