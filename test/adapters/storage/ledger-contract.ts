import { expect, it } from "vitest";
import type { Change } from "../../../src/core/negotiation/ledger.js";
import { advance } from "../../../src/core/negotiation/lifecycle.js";
import type { Negotiation } from "../../../src/core/negotiation/negotiation.js";
import { testStore } from "../../support/gateway.js";
import { atOnce, type Open } from "./set-up.js";

const answer = (key: string, body = "{}") => ({
  key,
  fingerprint: "print",
  status: 201,
  body,
  keepUntil: Number.MAX_SAFE_INTEGER,
});
const nonce = (message: string) => ({ key: "nonce", message, keepUntil: 1 });
const step = (from: Negotiation) => advance(from, { type: "countered", at: 1 });
const winners = (outcomes: string[]) => outcomes.filter((each) => each === "committed").length;

export function ledgerContract(open: Open) {
  async function setUp() {
    const store = await testStore({ openDatabase: open });
    const { ledger, jobs, controls } = store.gateway.current();
    const negotiation = async () =>
      (await ledger.load((await store.offer()).offer_id.split("_")[1])) as Negotiation;
    return { ledger, jobs, controls, negotiation };
  }

  it("completes an id from its beginning, and from no other", async () => {
    const { ledger, negotiation } = await setUp();
    const [{ id }] = [await negotiation(), await negotiation()];
    expect(await ledger.completeId(id.slice(0, 15))).toBe(id);
    expect(await ledger.completeId("0".repeat(15))).toBeUndefined();
  });

  it("finds nothing that was not committed", async () => {
    const { ledger } = await setUp();
    for (const key of ["none", "nul\0", "\ud800"]) {
      expect([await ledger.load(key), await ledger.loadByCode(key)]).toEqual([
        undefined,
        undefined,
      ]);
      expect(await ledger.findReplay({ answer: key, nonce: key })).toEqual({});
    }
  });

  it("gives back a change as it was committed", async () => {
    const { ledger, negotiation } = await setUp();
    const transition = step(await negotiation());
    const body = JSON.stringify("é 😀 ' \\ \0");
    const change = { transition, answer: answer("a", body), nonce: nonce("m"), code: "CODE" };
    expect(await ledger.commit(change)).toBe("committed");
    expect(await ledger.loadByCode("CODE")).toEqual(transition.after);
    expect(await ledger.findReplay({ answer: "a", nonce: "nonce" })).toEqual({
      answer: { fingerprint: "print", status: 201, body },
      nonceBoundTo: "m",
    });
  });

  it("lets one of many changes to a negotiation win, and keeps nothing of the others", async () => {
    const { ledger, negotiation } = await setUp();
    const transition = step(await negotiation());
    const outcomes = await atOnce(12, (n) => ledger.commit({ transition, answer: answer(`${n}`) }));
    const kept = await atOnce(12, (n) => ledger.findReplay({ answer: `${n}` }));
    expect(winners(outcomes)).toBe(1);
    expect(kept.map((each) => (each.answer ? "committed" : "outdated"))).toEqual(outcomes);
  });

  it("keeps one answer for a message, and one message for a nonce", async () => {
    const { ledger } = await setUp();
    const answers = await atOnce(12, (n) => ledger.commit({ answer: answer("a", `${n}`) }));
    const nonces = await atOnce(12, (n) => ledger.commit({ nonce: nonce(`${n}`) }));
    expect([winners(answers), winners(nonces)]).toEqual([1, 1]);
    const first = `${nonces.indexOf("committed")}`;
    expect(await ledger.findReplay({ answer: "a", nonce: "nonce" })).toMatchObject({
      answer: { body: `${answers.indexOf("committed")}` },
      nonceBoundTo: first,
    });
    expect(await ledger.commit({ nonce: nonce(first) })).toBe("committed");
  });

  it("lets an order hold one offer, and another once it has let go", async () => {
    const { ledger, negotiation } = await setUp();
    const steps = (await atOnce(2, negotiation)).map(step);
    const hold = (n: number) =>
      ledger.commit({ transition: steps[n], hold: { to: "order", isPaid: false } });
    const outcomes = await atOnce(2, hold);
    expect(outcomes.toSorted()).toEqual(["committed", "order_holds_another"]);
    const winner = outcomes.indexOf("committed");
    await ledger.commit({
      transition: step(steps[winner]?.after as Negotiation),
      hold: { from: "order", isPaid: false },
    });
    expect(await hold(1 - winner)).toBe("committed");
  });

  it("spends a budget up to its cap and no further, beyond 32 bits", async () => {
    const { ledger } = await setUp();
    const budget = { day: "2027-01-04", currency: "USD", amount: 2 ** 40, cap: 5 * 2 ** 40 };
    expect(winners(await atOnce(12, () => ledger.commit({ budget })))).toBe(5);
  });

  it("undoes every part of a change that is refused at its last step", async () => {
    const { ledger, jobs, controls, negotiation } = await setUp();
    const before = await negotiation();
    const change: Change = {
      transition: step(before),
      answer: answer("a"),
      nonce: nonce("m"),
      code: "CODE",
      jobs: [{ id: "job", kind: "test", runAt: 1, payload: null }],
      reputation: { agent: "agent", first: 0.5, outcome: 1, weight: 0.1 },
      budget: { day: "2027-01-04", currency: "USD", amount: 2, cap: 1 },
    };
    expect(await ledger.commit(change)).toBe("over_budget");
    expect(await ledger.load(before.id)).toEqual(before);
    expect(await ledger.loadByCode("CODE")).toBeUndefined();
    expect(await ledger.findReplay({ answer: "a", nonce: "nonce" })).toEqual({});
    expect(await jobs.claim(1, 2, 10)).toEqual([]);
    expect((await controls.statusOf("agent")).score).toBeUndefined();
  });
}
