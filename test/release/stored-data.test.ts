import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openPostgres } from "../../src/adapters/storage/postgres/database.js";
import { migrations } from "../../src/adapters/storage/sqlite/migrations.generated.js";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import { tables } from "../../src/adapters/storage/sqlite/runner.js";
import { TRANSITIONS } from "../../src/core/negotiation/lifecycle.js";
import { DAY, dayOf } from "../../src/lib/time.js";
import { type Json, type StoreOptions, scratch } from "../support/gateway.js";
import { POSTGRES, sqlAt, usePostgres } from "../support/postgres.js";
import { allRows } from "../support/rows.js";
import { FIXTURES, type Recording, releasedStore } from "./store.js";

const FORMATS = readdirSync(FIXTURES);

function opensWhole(file: string, restore: () => Promise<StoreOptions["openDatabase"]>) {
  const { at, rows, offers, writes, reads }: Recording = JSON.parse(readFileSync(file, "utf8"));
  const open = async () =>
    releasedStore({ openDatabase: await restore(), products: [], now: () => at });
  const held = writes.findLast(({ body }) => body.offer_id === offers.held.offer_id)?.body;

  it("holds every row, with a negotiation in every state", async () => {
    const found = await allRows((await open()).store.database);
    // The upgrade begins to lay the search index out anew, notes the file's policy, and adds the job
    // that prunes orders.
    const added: Record<string, number> = file.includes("format-1") ? { settings: 2, jobs: 1 } : {};
    for (const [table, count] of Object.entries(rows))
      expect(found[table], table).toHaveLength(count + (added[table] ?? 0));
    const states = found.negotiations?.map((row: Json) => JSON.parse(row.state).state);
    expect(new Set(states)).toEqual(new Set(Object.keys(TRANSITIONS)));
  });

  it("has the reports that its negotiations give", async () => {
    const { store } = await open();
    const { reports } = store.gateway.current();
    async function contents() {
      await reports.catchUp();
      const {
        searchTerms = [],
        waitingReviews = [],
        rankings = [],
      } = await allRows(store.database);
      const days = await reports.days(dayOf(at).slice(0, 7), "USD");
      return [searchTerms, waitingReviews, rankings, days].map((each) => new Set<unknown>(each));
    }
    const stored = await contents();
    expect(stored.map(({ size }) => size)).not.toContain(0);
    expect(await reports.rebuild()).toEqual({});
    await store.runJobs();
    expect(await contents()).toEqual(stored);
  });

  it("reads as it did, and replays each answer unchanged", async () => {
    const { send } = await open();
    for (const { method, path, status, body } of reads) {
      expect(await send(method, path), path).toMatchObject({ status, body });
    }
    for (const { method, path, message, status, body } of writes) {
      const replay = await send(method, path, message);
      expect([replay.status, replay.text]).toEqual([status, JSON.stringify(body)]);
      expect(replay.headers.get("idempotent-replayed")).toBe("true");
    }
  });

  it("carries each negotiation on from where it stood", async () => {
    const { store } = await open();
    const spent = { signature: { components: ["@authority", "signature-agent"], nonce: "once" } };
    expect((await store.request({}, spent)).body.code).toBe("signature_reused");
    for (const offer of [offers.open, offers.approved, offers.declined]) {
      expect((await store.accept(offer)).body.total).toBe(offer.total);
    }
    expect((await store.counter(offers.countered, { total: "600" })).body.counters_left).toBe(0);
    expect((await store.accept(offers.linked)).body.handoff).toEqual(offers.linked.handoff);
    expect((await store.redeem(offers.accepted)).body.offer_id).toBe(offers.accepted.offer_id);
    expect((await store.redeem(offers.unpaid, { order_id: "late" })).body.code).toBe(
      "offer_expired",
    );
    const confirm = `/redemptions/${offers.held.redemption_id}/confirm`;
    expect((await store.merchant(confirm)).status).toBe(200);
    const approve = `/reviews/${offers.waiting.offer_id}/approve`;
    expect((await store.merchant(approve, {})).body.total).toBe("2000.00");
  });

  it("bounds its codes, held or not, by a tenth of the list price", async () => {
    const { store } = await open();
    const uses = [
      { code: offers.accepted.handoff.code, dry_run: true },
      { code: held.handoff.code, order_id: "order-held" },
    ];
    for (const use of uses) {
      const redeemAt = async (unit_price: string) => {
        const lines = [{ sku: "V15", quantity: 1, unit_price }];
        return (await store.merchant("/redemptions", { ...use, currency: "USD", lines })).body;
      };
      const rise = (await redeemAt("713.90")).discount - (await redeemAt("649.00")).discount;
      expect(rise.toFixed(2)).toBe("64.90");
      expect((await redeemAt("713.91")).code).toBe("cart_mismatch");
    }
  });

  it("ends a hold a day after its code has expired", async () => {
    const { store } = await open();
    store.advance(2 * DAY);
    const again = await store.redeem(held, { order_id: "order-held" });
    expect(again.body.code).toBe("offer_expired");
  });

  it("runs the jobs that were waiting", async () => {
    const { store, platform, delivered } = await open();
    store.advance(2 * DAY);
    await store.runJobs();
    expect(new Set(platform.revoked)).toEqual(
      new Set([offers.linked.offer_id, offers.accepting.offer_id]),
    );
    expect(delivered.find(({ type }) => type === "offer.redeemed").data.order_id).toBe(
      "order-paid",
    );
    expect(store.logs.filter(({ level }) => level !== "info")).toMatchObject([
      { cause: "the attempt never finished" },
    ]);
  });
}

it("keeps a fixture of the present format, with rows in every table that keeps them for long", () => {
  const file = join(FIXTURES, `format-${migrations.length}`, "sqlite.json");
  const { rows }: Recording = JSON.parse(readFileSync(file, "utf8"));
  const ofFormat1 = ["events", "budgets"];
  const shortLived = [
    "budgetCredits",
    "rateLimits",
    "modelResults",
    "modelAllowances",
    "catalogBatches",
    "unreported",
  ];
  const empty = Object.keys(tables).filter((name) => !rows[name]);
  expect(new Set(empty)).toEqual(new Set([...ofFormat1, ...shortLived]));
});

describe.each(FORMATS)("a SQLite database in %s", (format) => {
  opensWhole(join(FIXTURES, format, "sqlite.json"), async () => {
    const copy = join(scratch(), "store.sqlite");
    copyFileSync(join(FIXTURES, format, "store.sqlite"), copy);
    return () => openSqlite(copy);
  });
});

describe.skipIf(!POSTGRES).each(FORMATS)("a PostgreSQL dump in %s", (format) => {
  const server = usePostgres();
  opensWhole(join(FIXTURES, format, "postgres.json"), async () => {
    const url = await server.create();
    await sqlAt(url, readFileSync(join(FIXTURES, format, "postgres.sql"), "utf8"));
    return () => openPostgres(url);
  });
});
