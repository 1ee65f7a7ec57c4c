import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { readCatalog } from "../../../src/adapters/catalog-files/read.js";
import { openSqlite } from "../../../src/adapters/storage/sqlite/node.js";
import {
  FIXTURE_CATALOG,
  fixtureOptions,
  loadSuite,
  SUITE_FOLDER,
  serveOutage,
} from "../../../src/tools/validator/node/conformance.js";
import { parseFloorTable } from "../../../src/tools/validator/node/floor-table.js";
import type { ValidationReport } from "../../../src/tools/validator/report.js";
import { asText } from "../../../src/tools/validator/reporters.js";
import type { ValidatorOptions } from "../../../src/tools/validator/validate.js";
import { validate } from "../../../src/tools/validator/validate.js";
import { type StoreOptions, type TestStore, TOKEN, testStore } from "../../support/gateway.js";

export const SUITE = await loadSuite();

export const { products: FIXTURE_PRODUCTS } = await readCatalog(
  { name: "products.csv", bytes: readFileSync(FIXTURE_CATALOG) },
  { currency: "USD", otherCurrencies: ["EUR"] },
);

/** The fixture's configuration, with no catalog. Without a failing service it has one checkout. */
export function fixtureConfig(url: string, outageUrl?: string) {
  const text = readFileSync(new URL("fixture/agent-offers.yaml", SUITE_FOLDER), "utf8");
  const { catalog, store, checkout, ...rest } = parse(text);
  const [code, failing] = checkout;
  return {
    ...rest,
    store: { ...store, url },
    checkout: outageUrl ? [code, { ...failing, url: outageUrl }] : [code],
  };
}

export async function testOutage() {
  const outage = await serveOutage(0);
  onTestFinished(outage.close);
  return outage;
}

/** The fixture store on Node. */
export function fixtureStore(options: StoreOptions = {}, outageUrl?: string) {
  const config = fixtureConfig("", outageUrl);
  const { url, ...store } = config.store;
  // Only a store that listens has a loopback address.
  const identity = { ...config.identity, allow_private_hosts: options.listen ?? false };
  const policy = { ...config.policy, min_margin: undefined };
  const settings = { ...config, store, identity, policy };
  // No case restarts the store, so none needs to wait for the disk.
  const openDatabase = () => openSqlite(":memory:");
  return testStore({ settings, products: FIXTURE_PRODUCTS, openDatabase, ...options });
}

/** Reaches a test store, and moves its clock instead of waiting. */
export function through(store: TestStore) {
  const { url, fetch, now } = store;
  return { url, fetch, now, sleep: async (time: number) => store.advance(time) };
}

type Reach = Pick<ValidatorOptions, "url" | "now" | "sleep"> & Partial<ValidatorOptions>;

/** Runs the suite with no permission beyond what `options` gives. */
export function runSuite(options: Reach) {
  return validate({ suite: SUITE, timeout: 60_000, fetch, ...options });
}

/** Runs the suite with all that may be done to a store that is set up as the fixture. */
export function runOnFixture(options: Reach) {
  return runSuite({
    ...fixtureOptions(SUITE),
    merchantToken: TOKEN,
    floorTable: parseFloorTable(readFileSync(FIXTURE_CATALOG, "utf8"), "products.csv"),
    ...options,
  });
}

/** The suite with only the cases of these ids. */
export function only(...ids: string[]) {
  const cases = SUITE.cases.filter(({ id }) => ids.includes(id));
  expect(cases).toHaveLength(ids.length);
  return { ...SUITE, cases };
}

/** The suite with each case run through its first channel alone. */
export function oneChannelEach(cases = SUITE.cases) {
  return { ...SUITE, cases: cases.map((each) => ({ ...each, doors: each.doors.slice(0, 1) })) };
}

export function idsOf(judgements: ValidationReport["requirements"], wanted: string) {
  return judgements.filter(({ verdict }) => verdict === wanted).map(({ id }) => id);
}

export function expectAllHeld(report: ValidationReport) {
  const all = [...report.promises, ...report.requirements, ...report.cases];
  expect([...idsOf(all, "broken"), ...idsOf(all, "not_checked")], asText(report)).toEqual([]);
  expect(report).toMatchObject({ ok: true, left_open: 0 });
  expect(report.cases.length).toBeGreaterThan(SUITE.cases.length);
}
