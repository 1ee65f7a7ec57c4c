import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { openSqlite } from "../../src/adapters/storage/sqlite/node.js";
import { IdentitySection } from "../../src/config/identity.js";
import type { Checkout } from "../../src/index.js";
import { ok, refuse } from "../../src/protocol/problems.js";
import { CHAT_PATHS } from "../../src/server/channels/chat/addresses.js";
import {
  boundedVerify,
  CAPACITY,
  LoadShedder,
  VERIFIED_AT_ONCE,
} from "../../src/server/load-shedding.js";
import { atOnce } from "../adapters/storage/set-up.js";
import { scratch, testStore } from "../support/gateway.js";

const [FIRST, SECOND] = ['"https://first.example"', 'sig1="https://second.example"'];
const FLOOD = 2000;

/** Verifies one signature a turn, in order of arrival, as a busy thread pool does. */
function setUp() {
  const agents = [{ url: "https://first.example" }, { url: "https://second.example" }];
  const shedder = new LoadShedder();
  const verified: string[] = [];
  let pool = Promise.resolve();
  const verify = boundedVerify(
    shedder,
    async ({ url: kind }) => {
      if (kind === "hangs") await new Promise(() => {});
      pool = pool.then(() => nextTurn());
      await pool;
      verified.push(kind);
      if (kind === "throws") throw new Error("broken");
      if (kind === "forged") return refuse("signature_invalid", "No.");
      if (kind === "stale") return ok({ strength: "weak", agent: "", shortfall: "" });
      return ok({ strength: "bound", agent: "" });
    },
    IdentitySection.parse({ agents }),
  );
  async function send(agent: string, kind = "good") {
    const headers = new Headers({ "signature-agent": agent });
    const result = await verify({ method: "POST", url: kind, headers, body: new Uint8Array() });
    return result.ok ? "ok" : result.problem.code;
  }
  return { shedder, verified, send };
}

test("a listed agent's own flood is shed unverified, and another agent does not wait for it", async () => {
  const { shedder, verified, send } = setUp();
  const verifiedBeforeShed = new Set<number>();
  const flood = atOnce(FLOOD, async () => {
    if ((await send(FIRST)) === "unavailable") verifiedBeforeShed.add(verified.length);
  });
  expect(await send(SECOND, "second")).toBe("ok");
  await flood;
  expect(verified.indexOf("second")).toBe(VERIFIED_AT_ONCE);
  expect(Math.max(...verifiedBeforeShed)).toBeLessThan(VERIFIED_AT_ONCE);
  expect(verified.length).toBeGreaterThan(CAPACITY.eachCaller);
  expect(verified.length).toBeLessThan(CAPACITY.eachCaller + VERIFIED_AT_ONCE);
  expect(shedder.shed).toBe(FLOOD + 1 - verified.length);
  expect(await send(FIRST)).toBe("ok");
});

test.each(["forged", "stale", "throws"])(
  "behind a flood in its name (%s), a listed agent waits its turn and is not refused",
  async (kind) => {
    const { shedder, verified, send } = setUp();
    await atOnce(CAPACITY.eachCaller, () => send(FIRST));
    verified.length = 0;
    const flood = atOnce(FLOOD, () => send(FIRST, kind).catch(() => undefined));
    const answers = await Promise.all([send(FIRST), send(SECOND, "second")]);
    await flood;
    expect(answers).toEqual(["ok", "ok"]);
    expect(verified.indexOf("second")).toBe(VERIFIED_AT_ONCE);
    expect(shedder.shed).toBe(0);
  },
);

test.each([
  '"https://first.example:8443"',
  '"https://first.example/other-keys"',
  'a="https://first.example", sig1="https://slow.example"',
])("%s is a stranger, whose slow directory is bounded and holds up nobody", async (header) => {
  const { send } = setUp();
  for (let n = 0; n < CAPACITY.eachCaller; n++) void send(header, "hangs");
  expect(await send(header)).toBe("unavailable");
  expect(await send(FIRST)).toBe("ok");
});

test("a flood that also names an honest stranger takes none of that one's places", async () => {
  const { send } = setUp();
  const header = 'a="https://honest.example", sig1="https://slow.example"';
  for (let n = 0; n < CAPACITY.eachCaller; n++) void send(header, "hangs");
  expect(await send('sig1="https://honest.example"')).toBe("ok");
});

/** Floods one path while the database's reads hang, and counts the reads that are let through. */
async function flood(path: string) {
  const stall = { reads: 0, until: undefined as Promise<void> | undefined, end: () => {} };
  const sqlite = openSqlite(join(scratch(), "store.sqlite"));
  const read: typeof sqlite.read = async (work) => {
    stall.reads++;
    await stall.until;
    return sqlite.read(work);
  };
  const paying: Checkout = {
    name: "paying",
    kinds: ["discount_code"],
    issue: ({ code }) => ({ code }),
    fetch: async (_, { payments }) => Response.json({ found: await payments.referenceOf("CODE") }),
  };
  const store = await testStore({
    settings: { chat: { enabled: true } },
    checkouts: [paying],
    openDatabase: () => ({ ...sqlite, read }),
  });
  stall.reads = 0;
  stall.until = new Promise((resolve) => {
    stall.end = resolve;
  });
  const headers = { cookie: "__Secure-agent-offers-session=out-of-date" };
  const sent = atOnce(CAPACITY.eachCaller + 20, () => store.fetch(store.url + path, { headers }));
  for (let turn = 0; turn < 5; turn++) await nextTurn();
  const { reads } = stall;
  stall.end();
  const shed = (await sent).filter(({ status }) => status === 503);
  expect(store.logs.filter(({ level }) => level === "error")).toEqual([]);
  return { reads, shed: shed.length };
}

test.each([
  "/agent-offers/catalog",
  "/agent-offers/offer?sku=V15",
  CHAT_PATHS.descriptor,
  CHAT_PATHS.catalog,
  `${CHAT_PATHS.sessions}/list_${btoa("V15")}`,
  "/agent-offers/checkout/paying/order",
])("a flood of %s is shed", async (path) => {
  expect(await flood(path)).toEqual({ reads: CAPACITY.eachCaller, shed: 20 });
});

test.each(["/agent-offers/health", "/agent-offers/console"])(
  "a flood of %s, which is never shed, costs one read at a time",
  async (path) => {
    expect(await flood(path)).toEqual({ reads: 1, shed: 0 });
  },
);
