import type { Exchange } from "./exchange.js";
import { clip } from "./json.js";
import type { Outcome } from "./run-cases.js";
import { type DoorName, requirementsOf, type StorePromise, type Suite } from "./suite.js";

const EXCHANGES_SHOWN = 4;
const MAX_SHOWN_LENGTH = 4000;

export type Verdict = "held" | "broken" | "not_checked";

export interface Evidence {
  readonly requirement: string;
  readonly fault: string;
  readonly case: string;
  readonly door: DoorName;
  /** The last of them shows the fault. */
  readonly exchanges: readonly { readonly sent: string; readonly received: string }[];
}

export interface Judgement {
  readonly id: string;
  readonly verdict: Verdict;
  /** What it would take to check it. */
  readonly needs: readonly string[];
  readonly evidence: readonly Evidence[];
}

export interface Run {
  readonly url: string;
  readonly store?: string;
  /** Why the run ended early, or never began. */
  readonly stopped?: string;
  readonly requests: number;
  /** Offers and holds that could not be closed. */
  readonly left_open: number;
}

export interface Report extends Run {
  /** Nothing is broken and the run reached its end. It does not say that all was checked. */
  readonly ok: boolean;
  readonly promises: readonly (Judgement & { title: string; not_checked: string[] })[];
  readonly requirements: readonly Judgement[];
  readonly cases: readonly (Judgement & { title: string; door: DoorName; sku?: string })[];
}

function transcribe({ call, reply }: Exchange): Evidence["exchanges"][number] {
  const { operation, method, on, by, signature, raw, message = {} } = call;
  const body = raw ?? (Object.keys(message).length > 0 && JSON.stringify(message));
  const signer =
    by === "nobody" ? "(unsigned)" : signature && `(signed ${JSON.stringify(signature)})`;
  const line = (...parts: unknown[]): string =>
    clip(parts.filter(Boolean).join(" "), MAX_SHOWN_LENGTH);
  return {
    sent: line(operation, method, on, by === "other_agent" && "(by the other agent)", signer, body),
    received: line(reply.status, reply.text),
  };
}

function caseOf({
  case: { id, title },
  door,
  sku,
  faults,
  needs,
}: Outcome): Report["cases"][number] {
  const evidence = faults.map(({ requirement, fault, exchanges }) => ({
    requirement,
    fault,
    case: id,
    door,
    exchanges: exchanges.slice(-EXCHANGES_SHOWN).map(transcribe),
  }));
  const verdict = faults.length > 0 ? "broken" : needs ? "not_checked" : "held";
  return { id, title, door, sku, verdict, needs: needs ?? [], evidence };
}

function requirementOf(
  id: string,
  outcomes: readonly Outcome[],
  cases: Report["cases"],
): Judgement {
  const evidence = cases.flatMap((each) => each.evidence).find((each) => each.requirement === id);
  if (evidence) return { id, verdict: "broken", needs: [], evidence: [evidence] };
  // Only a case that was written for it, and ran to its end, can show that it holds.
  const own = outcomes.filter((outcome) => requirementsOf(outcome.case).includes(id));
  if (own.some(({ held, needs }) => held.has(id) && !needs))
    return { id, verdict: "held", needs: [], evidence: [] };
  const [fewest] = own
    .flatMap(({ needs }) => (needs ? [needs] : []))
    .sort((a, b) => a.length - b.length);
  const otherwise = own.length > 0 ? "an answer to which it applies" : "a store that answers";
  return { id, verdict: "not_checked", needs: fewest ?? [otherwise], evidence: [] };
}

function promiseOf(
  { id, title, rests_on, also }: StorePromise,
  requirements: readonly Judgement[],
  stopped: boolean,
): Report["promises"][number] {
  const parts = requirements.filter((each) => [...rests_on, ...also].includes(each.id));
  const evidence = parts.flatMap((each) => each.evidence);
  const open = parts.filter(({ verdict }) => verdict === "not_checked");
  const needs = [
    ...new Set(open.flatMap((each) => (rests_on.includes(each.id) ? each.needs : []))),
  ];
  if (stopped && needs.length === 0) needs.push("a run that is not cut short");
  const verdict = evidence.length > 0 ? "broken" : needs.length > 0 ? "not_checked" : "held";
  return { id, title, verdict, needs, evidence, not_checked: open.map((each) => each.id) };
}

export function reportOf(suite: Suite, outcomes: readonly Outcome[], run: Run): Report {
  const cases = outcomes.map(caseOf);
  // A promise whose requirement has no case must come out as not checked.
  const promised = suite.promises.flatMap(({ rests_on }) => rests_on);
  const requirements = [...new Set([...suite.cases.flatMap(requirementsOf), ...promised])]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((id) => requirementOf(id, outcomes, cases));
  return {
    ok: !run.stopped && cases.every(({ verdict }) => verdict !== "broken"),
    ...run,
    promises: suite.promises.map((each) => promiseOf(each, requirements, Boolean(run.stopped))),
    requirements,
    cases,
  };
}
