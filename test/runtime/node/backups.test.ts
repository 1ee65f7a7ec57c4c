import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { getTableColumns, getTableName } from "drizzle-orm";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { FORMAT, SEARCH_INDEX } from "../../../src/adapters/storage/copies/pages.js";
import { tables } from "../../../src/adapters/storage/sqlite/runner.js";
import { HOUR } from "../../../src/lib/time.js";
import { openBackup, writeBackup } from "../../../src/runtime/node/backups/backup-file.js";
import { moveStore } from "../../../src/runtime/node/backups/move.js";
import type { Place } from "../../../src/runtime/node/backups/place.js";
import { restore } from "../../../src/runtime/node/backups/restore.js";
import { sqlitePlace } from "../../../src/runtime/node/backups/sqlite-place.js";
import { tablesOf } from "../../../src/runtime/node/backups/staging.js";
import { openDatabase, summaryOfFile } from "../../../src/runtime/node/database.js";
import { startJobTimer } from "../../../src/runtime/node/job-timer.js";
import { FIXTURES, type Recording, releasedStore } from "../../release/store.js";
import { type Json, PRODUCTS, scratch } from "../../support/gateway.js";
import { PGBOUNCER, pooled } from "../../support/pgbouncer.js";
import { nodeSite, placeOfWorker, rowsAt, type Site, workerSite } from "../../support/places.js";
import { POSTGRES, sqlAt, usePostgres } from "../../support/postgres.js";

const NEW_TOKEN = "3f9c1e7a5b2d8c4f6a0e9b7d1c3f5a8e";
const LAST_RELEASES = join(FIXTURES, "format-1", "store.sqlite");

const handoffOf = async ({ store }: Site) => (await store.accept(await store.offer())).body;
const keysOf = async ({ store }: Site) => (await store.send("GET", "/agent-offers/jwks.json")).body;

async function pay({ store }: Site, handoff: Json, order_id: string) {
  const { body } = await store.redeem(handoff, { order_id });
  return body.code ?? (await store.merchant(`/redemptions/${body.redemption_id}/confirm`)).status;
}

async function backUp(place: Place) {
  const file = join(scratch(), "monday.backup");
  await place.read((snapshot) => writeBackup(file, snapshot));
  return file;
}

/** A store that is replaced is kept in the working directory, unless it has a folder of its own. */
async function restoreOver(place: Place, file: string) {
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(scratch());
  onTestFinished(() => cwd.mockRestore());
  return restore(await openBackup(file), place, { mayReplace: true }).finally(() =>
    cwd.mockRestore(),
  );
}

test("a copy has every table and column that is defined, but for the search index", () => {
  const defined = Object.values(tables)
    .map((table) => [getTableName(table), Object.keys(getTableColumns(table)).length] as const)
    .filter(([name]) => !SEARCH_INDEX.includes(name));
  const copied = tablesOf(FORMAT);
  expect(new Map(copied.map(({ name, columns }) => [name, columns.length]))).toEqual(
    new Map(defined),
  );
  expect(copied.filter(({ key }) => key.length === 0)).toEqual([]);
});

function backsUpAndRestores(open: () => Promise<Site>) {
  test("a restored store is paused, and no code that was spent since works again", async () => {
    const site = await open();
    const { store, place } = site;
    const [spent, paid, held] = [
      await handoffOf(site),
      await handoffOf(site),
      await handoffOf(site),
    ];
    const offer = await store.offer({ id: "the-offer-still-open" });
    await pay(site, paid, "order-paid");
    const { redemption_id: hold } = (await store.redeem(held, { order_id: "first" })).body;
    const { body: link } = await store.merchant("/sign-in-links");
    const signIn = async () => (await store.send("GET", link.url.slice(store.url.length))).status;
    expect(await signIn()).toBe(303);
    const file = await backUp(place);

    await pay(site, spent, "order-spent");
    await store.merchant(`/redemptions/${hold}/release`);
    await pay(site, held, "second");
    const later = await store.offer();
    await store.merchant("/rotations/proof-key", { overlap: "0s" });
    const keys = await keysOf(site);
    await site.stop();
    const refused = restore(await openBackup(file), place, { mayReplace: false });
    await expect(refused).rejects.toThrow(/Add --replace/);
    const { kept = "" } = await restoreOver(place, file);
    await site.start();

    expect([
      await pay(site, spent, "again"),
      await pay(site, held, "first"),
      await pay(site, paid, "again"),
    ]).toEqual(["offer_expired", "offer_expired", "code_used"]);
    expect((await store.accept(offer)).body.detail).toMatch(/withdrawn/);
    expect(await store.offer({ id: "the-offer-still-open" })).toEqual(offer);
    expect((await store.get(later)).status).toBe(404);
    expect((await store.health()).paused).toBe(true);
    expect([await keysOf(site), await signIn()]).toEqual([keys, 401]);
    expect((await rowsAt(await openBackup(kept))).negotiations).toHaveLength(5);
    // The order that held a code may have been paid for after all.
    expect((await store.merchant(`/redemptions/${hold}/confirm`)).status).toBe(200);

    await store.merchant("/resume");
    const fresh = await handoffOf(site);
    await store.restart();
    expect(await pay(site, fresh, "order-fresh")).toBe(200);
  });

  test("a backup is of one moment, whatever is written while it is read", async () => {
    const site = await open();
    const first = await handoffOf(site);
    const { redemption_id: hold } = (await site.store.redeem(first, { order_id: "gone" })).body;
    const rows = await rowsAt({
      read: (use) =>
        site.place.read(({ format, pages }) => {
          async function* whileBusy() {
            for await (const page of pages) {
              yield page;
              if (page.table !== "holds" || page.removed) continue;
              await site.store.merchant(`/redemptions/${hold}/release`);
              expect(await pay(site, await handoffOf(site), "meanwhile")).toBe(200);
            }
          }
          return use({ format, pages: whileBusy() });
        }),
    });
    // A Worker's is of the moment when it ends, and the others' of that when they begin.
    const [count, order] = "sql" in site.store ? [2, "meanwhile"] : [1, "gone"];
    expect([rows.negotiations?.length, rows.codes?.length]).toEqual([count, count]);
    expect(rows.holds?.map(([orderId]) => orderId)).toEqual([order]);
  });
}

describe("on SQLite", () => {
  backsUpAndRestores(nodeSite);

  test("a hold on a code that has since expired ends too", async () => {
    const site = await nodeSite();
    const held = await handoffOf(site);
    await site.store.redeem(held);
    site.store.advance(12 * HOUR);
    await site.store.runJobs();
    expect((await site.store.redeem(held)).status).toBe(200);
    const file = await backUp(site.place);
    await site.stop();
    await restoreOver(site.place, file);
    await site.start();
    expect((await site.store.redeem(held)).body.code).toBe("offer_expired");
  });

  test("the last release's backup is restored, and its checkout links are revoked", async () => {
    const { at, offers, rows }: Recording = JSON.parse(
      readFileSync(join(FIXTURES, "format-1", "sqlite.json"), "utf8"),
    );
    const data = join(scratch(), "data");
    await restoreOver(sqlitePlace(data), LAST_RELEASES);
    const { store, platform } = await releasedStore({
      openDatabase: () => openDatabase(data, {}),
      products: [],
      now: () => at,
    });
    await store.runJobs();
    expect((await store.redeem(offers.accepted)).body.code).toBe("offer_expired");
    expect(platform.revoked).toContain(offers.linked.offer_id);
    expect((await store.health()).paused).toBe(true);
    expect((await rowsAt(sqlitePlace(data))).negotiations).toHaveLength(rows.negotiations ?? 0);
  });

  test("a damaged database is replaced, and kept", async () => {
    const data = scratch();
    const damaged = "this is not a database, but it is long enough";
    for (const suffix of ["", "-wal"])
      writeFileSync(join(data, `agent-offers.sqlite${suffix}`), damaged);
    const { id, kept = "" } = await restoreOver(sqlitePlace(data), LAST_RELEASES);
    expect([(await sqlitePlace(data).summary()).id, readFileSync(kept, "utf8")]).toEqual([
      id,
      damaged,
    ]);
  });

  test("a backup that is cut short or damaged is refused, and changes nothing", async () => {
    const site = await nodeSite();
    await handoffOf(site);
    const whole = readFileSync(await backUp(site.place));
    await site.stop();
    const lines = gunzipSync(whole)
      .toString()
      .split(/(?<=\n)/);
    const content = lines.slice(0, -1).join("");
    const sealed = (text: string) => {
      const sha256 = createHash("sha256").update(text).digest("hex");
      return gzipSync(`${text}${JSON.stringify({ sha256 })}\n`);
    };
    const spoilt = (bytes: Buffer, at: number, length = 1) =>
      bytes.map((byte, index) => (index >= at && index < at + length ? byte ^ 0x10 : byte));
    const old = readFileSync(LAST_RELEASES);
    const places = [10, whole.length >> 1, whole.length - 8, whole.length - 1];
    const damage = /cut short or damaged/;
    const cases: (readonly [Uint8Array, RegExp])[] = [
      [Buffer.alloc(0), /is not a backup/],
      [Buffer.from(content), /is not a backup/],
      ...places.map((at) => [whole.subarray(0, at), damage] as const),
      ...places.map((at) => [spoilt(whole, at), damage] as const),
      [gzipSync(content), /checksum/],
      [gzipSync(lines.toSpliced(2, 1).join("")), /checksum/],
      [gzipSync(lines.join("").replace("64900", "14900")), /checksum/],
      [gzipSync("sku,price\nV15,1\n"), damage],
      [sealed(content.replace(`"format":${FORMAT}`, '"format":99')), /newer release/],
      [sealed(content.replace('"table":"codes"', '"table":"codes\\"; --"')), /has no table/],
      [sealed(`${content}{"table":"codes","columns":[],"rows":[[{}]]}\n`), /not a page/],
      [sealed(lines[0] ?? ""), /holds no store/],
      [old.subarray(0, old.length - 100), damage],
      [old.subarray(0, old.length - 4096), damage],
      [spoilt(old, 5 * 4096, 64), damage],
    ];
    const before = readFileSync(site.place.name);
    const file = join(scratch(), "bad.backup");
    for (const [index, [bytes, cause]] of cases.entries()) {
      writeFileSync(file, bytes);
      await expect(restoreOver(site.place, file), `case ${index}`).rejects.toThrow(cause);
    }
    expect(readFileSync(site.place.name).equals(before)).toBe(true);
    expect(readdirSync(dirname(site.place.name)).join()).not.toMatch(/partial|replaced/);
  });

  test("a move that fails leaves the store serving, and one that is cut off can be finished", async () => {
    const [from, to] = [await nodeSite(), await nodeSite()];
    const handoff = await handoffOf(from);
    await to.stop();
    await expect(moveStore(from.place, to.place)).rejects.toThrow(/Stop it first/);
    await from.stop();
    const fail = () => Promise.reject(new Error("No room."));
    await expect(moveStore(from.place, { ...to.place, replace: fail })).rejects.toThrow(
      /No room.\nThe store is still in/,
    );
    await from.start();
    await from.stop();

    // The copy arrives, and nothing more is heard.
    const cutOff: Place = {
      ...to.place,
      async replace(staged) {
        await to.place.replace(staged);
        cutOff.summary = fail;
        await fail();
      },
    };
    await expect(moveStore(from.place, cutOff)).rejects.toThrow(/Run the same move again/);
    await expect(nodeOpen(from)).rejects.toThrow(/is being moved/);
    await expect(moveStore(from.place, sqlitePlace(scratch()))).rejects.toThrow(/was cut off/);
    await to.start();
    expect(await pay(to, handoff, "first")).toBe(200);
    await moveStore(from.place, to.place);
    expect(await pay(to, handoff, "second")).toBe("code_used");
    await expect(nodeOpen(from)).rejects.toThrow(/has moved to/);
    await expect(moveStore(from.place, sqlitePlace(scratch()))).rejects.toThrow(/moved already/);

    const other = await nodeSite();
    await expect(moveStore(other.place, to.place)).rejects.toThrow(/which has made offers/);
  });
});

/** Starts a store that is expected to refuse, and leaves its database closed. */
function nodeOpen(site: Site) {
  return site.start().finally(site.stop);
}

describe("on workerd", () => {
  backsUpAndRestores(workerSite);

  test("a copy needs the merchant token, outlasts lost answers, and leaves nothing behind", async () => {
    const secrets = { AGENT_OFFERS_CHECKOUT_TOKEN: NEW_TOKEN };
    // Enough for several pages.
    const more = Array.from({ length: 300 }, (_, n) => ({ sku: `P${n}`, title: "Part", price: 9 }));
    const site = await workerSite({ secrets, products: [...PRODUCTS, ...more] });
    const { store } = site;
    const handoff = await handoffOf(site);
    await expect(placeOfWorker(store, fetch, NEW_TOKEN).summary()).rejects.toThrow(
      /merchant token/,
    );
    const schema = () => store.sql("select type, name from sqlite_master order by name");
    const before = await schema();

    // An upload that lacks rows, and then a download that a restart cuts off.
    const { id } = (await store.merchant("/storage/uploads", { format: FORMAT })).body;
    expect((await store.merchant(`/storage/uploads/${id}/finish`, { rows: 1 })).status).toBe(400);
    const download = `/storage/downloads/${(await store.merchant("/storage/downloads")).body.id}`;
    expect((await store.merchant(`${download}/0`, undefined, "GET")).status).toBe(200);
    await store.restart();
    expect(await pay(site, handoff, "first")).toBe(200);
    expect(await schema()).toEqual(before);
    expect((await store.merchant(`${download}/1`, undefined, "GET")).status).toBe(404);

    let calls = 0;
    const lossy = placeOfWorker(store, async (...args) => {
      const response = await fetch(...args);
      if (calls++ % 2 === 1) return response;
      await response.arrayBuffer();
      throw new Error("lost");
    });
    await restoreOver(lossy, await backUp(lossy));
    expect((await rowsAt(site.place)).products).toHaveLength(304);
    expect(await schema()).toEqual(before);

    await store.restart({ secrets: { AGENT_OFFERS_MERCHANT_TOKEN: "weak" } });
    await expect(placeOfWorker(store, fetch, "weak").summary()).rejects.toThrow();
  });
});

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  const server = usePostgres();
  backsUpAndRestores(async () => nodeSite({}, await server.create()));

  test.skipIf(!PGBOUNCER)(
    "a restore is refused while a gateway runs, even behind a pooler",
    async () => {
      const site = await nodeSite({}, await pooled(await server.create(), 4));
      const handoff = await handoffOf(site);
      const timer = startJobTimer(site.store.gateway, () => {});
      const unchecked = { ...site.place, requireStopped: async () => {} };
      for (const place of [site.place, unchecked])
        await expect(restoreOver(place, LAST_RELEASES)).rejects.toThrow(/Stop it first/);
      await timer.stop();
      expect(await pay(site, handoff, "first")).toBe(200);
      await site.stop();
      await restoreOver(site.place, LAST_RELEASES);
      expect((await site.place.summary()).id).toBe(summaryOfFile(LAST_RELEASES).id);
    },
  );

  // These gateways have no job timer, so they are as silent as one that is frozen.
  test("a gateway that a move has missed can spend and issue no code", async () => {
    const [from, to] = [await nodeSite({}, await server.create()), await nodeSite()];
    const [early, handoff] = [await handoffOf(from), await handoffOf(from)];
    const offer = await from.store.offer();
    await to.stop();
    const full = { ...to.place, replace: () => Promise.reject(new Error("No room.")) };
    await expect(moveStore(from.place, full)).rejects.toThrow(/can serve/);
    expect(await pay(from, early, "early")).toBe(200);

    await moveStore(from.place, to.place);
    expect((await from.store.redeem(handoff)).status).toBe(503);
    expect((await from.store.accept(offer)).status).toBe(503);
    await to.start();
    expect(await pay(to, handoff, "first")).toBe(200);
  });

  test("a gateway that a restore has missed cannot spend a code again", async () => {
    const url = await server.create();
    const missed = await nodeSite({}, url);
    const handoff = await handoffOf(missed);
    const file = await backUp(missed.place);
    await pay(missed, handoff, "first");
    await restoreOver(missed.place, file);
    expect((await missed.store.redeem(handoff, { order_id: "second" })).status).toBe(503);
    expect(await pay(await nodeSite({}, url), handoff, "second")).toBe("offer_expired");
    expect(await sqlAt(url, "select 1 from pg_trigger where tgname = 'sealed'")).toEqual([]);
  });

  test("a store moves whole from SQLite through PostgreSQL and Workers, and back", async () => {
    const settings = { policy: { daily_discount_budget: "5000" }, identity: { reputation: {} } };
    const empty = { settings, products: [] };
    const first = await nodeSite({ settings });
    const route = [await nodeSite(empty, await server.create()), await workerSite(empty), first];
    const handoffs = [await handoffOf(first), await handoffOf(first), await handoffOf(first)];
    const offer = await first.store.offer({ id: "before-the-moves" });
    const keys = await keysOf(first);
    const bid = async ({ store }: Site) =>
      (await store.counter(await store.offer(), { total: "500.00" })).body.total;
    const price = await bid(first);

    let from: Site = first;
    for (const [index, to] of route.entries()) {
      await Promise.all([from.stop(), to.stop()]);
      await moveStore(from.place, to.place);
      // The Worker has started by now, and may have run jobs.
      const lasting = ({ settings, jobs, rate_limits, ...rest }: Json) => rest;
      const [left, arrived] = [await rowsAt(from.place), await rowsAt(to.place)];
      if (!("sql" in to.store)) expect(lasting(arrived)).toEqual(lasting(left));
      if ("sql" in from.store) expect((await from.store.request()).status).toBe(503);
      else await expect(nodeOpen(from)).rejects.toThrow(/has moved to/);

      await to.start();
      expect(await keysOf(to)).toEqual(keys);
      expect(await to.store.offer({ id: "before-the-moves" })).toEqual(offer);
      expect((await to.store.get(offer)).body.status).toBe("open");
      expect(await bid(to)).toBe(price);
      expect(await pay(to, handoffs[index], `order-${index}`)).toBe(200);
      expect(await pay(to, handoffs[0], "again")).toBe("code_used");
      const { body } = await to.store.send("GET", "/agent-offers/catalog?query=vacuums");
      expect(body.products.map(({ sku }: Json) => sku)).toEqual(["V15"]);
      from = to;
    }
    const { totals } = (await first.store.merchant("/overview", undefined, "GET")).body;
    expect(totals).toMatchObject({ offers: 8, redemptions: 3 });
  });
});
