import { expect, test } from "vitest";
import { TRANSITIONS } from "../../../src/core/negotiation/lifecycle.js";

function reachableFrom(start: keyof typeof TRANSITIONS) {
  const seen = new Set([start]);
  for (const state of seen) for (const next of Object.values(TRANSITIONS[state])) seen.add(next);
  return [...seen].sort();
}

test("every state can be reached from an open offer", () => {
  expect(reachableFrom("open")).toEqual(Object.keys(TRANSITIONS).sort());
});

test("once a handoff is disclosed, nothing leads back to another", () => {
  expect(reachableFrom("accepted")).toEqual(["accepted", "expired", "redeemed"]);
});

test("a rejected or paid offer never changes again", () => {
  expect([...reachableFrom("rejected"), ...reachableFrom("redeemed")]).toEqual([
    "rejected",
    "redeemed",
  ]);
});
