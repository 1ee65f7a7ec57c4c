import type { Negotiation } from "../negotiation/negotiation.js";
import type { Stage } from "./reports.js";

const TESTS: Record<Stage, (negotiation: Negotiation) => boolean> = {
  bid: ({ offers }) => offers.length > 1,
  review: ({ review }) => review !== undefined,
  accepted: ({ attempt }) => attempt?.handoff !== undefined,
  redeemed: ({ state }) => state === "redeemed",
  rejected: ({ state }) => state === "rejected",
  lost: ({ offers, attempt, state }) =>
    offers.length > 1 && !attempt?.handoff && (state === "rejected" || state === "expired"),
};

export function hasReached(negotiation: Negotiation | undefined, stage: Stage): boolean {
  return negotiation !== undefined && TESTS[stage](negotiation);
}
