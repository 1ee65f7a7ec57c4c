// Turns the cases' results into a verdict on each case, requirement and promise. The report is
// printed as it is by `--json`, so its field names are public.
import type { Exchange } from "./exchange.js";
import { truncate } from "./json.js";
import type { CaseResult } from "./runner.js";
import { type ChannelName, requirementsOf, type StorePromise, type Suite } from "./suite.js";

const MAX_EXCHANGES_SHOWN = 4;
const MAX_SHOWN_LENGTH = 4000;

export interface ValidationReport extends RunSummary {
  /** Nothing is broken and the run reached its end. It does not say that all was checked. */
  readonly ok: boolean;
  readonly promises: readonly PromiseEntry[];
  readonly requirements: readonly ReportEntry[];
  readonly cases: readonly CaseEntry[];
}

interface RunSummary {
  readonly url: string;
  readonly store?: string;
  /** Why the run ended early, or never began. */
  readonly stopped?: string;
  readonly requests: number;
  /** How many offers and holds could not be closed. */
  readonly left_open: number;
}

export type Verdict = "held" | "broken" | "not_checked";

export interface ReportEntry {
  readonly id: string;
  readonly verdict: Verdict;
  /** What it would take to check it. */
  readonly needs: readonly string[];
  readonly evidence: readonly Evidence[];
}

type PromiseEntry = ReportEntry & { title: string; not_checked: string[] };
type CaseEntry = ReportEntry & { title: string; door: ChannelName; sku?: string };

export interface Evidence {
  readonly requirement: string;
  readonly fault: string;
  readonly case: string;
  readonly door: ChannelName;
  /** The last of them is the one that failed. */
  readonly exchanges: readonly { readonly sent: string; readonly received: string }[];
}

export function buildReport(
  suite: Suite,
  results: readonly CaseResult[],
  run: RunSummary,
): ValidationReport {
  const cases = results.map(caseEntry);
  // The promises' requirements are added so that one that has no case shows as not checked.
  const promised = suite.promises.flatMap(({ rests_on }) => rests_on);
  const requirements = [...new Set([...suite.cases.flatMap(requirementsOf), ...promised])]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((id) => requirementEntry(id, results, cases));
  return {
    ok: !run.stopped && cases.every(({ verdict }) => verdict !== "broken"),
    ...run,
    promises: suite.promises.map((each) => promiseEntry(each, requirements, Boolean(run.stopped))),
    requirements,
    cases,
  };
}

function caseEntry({ testCase, channel, product, failures, needs }: CaseResult): CaseEntry {
  const { id, title } = testCase;
  const evidence = failures.map(({ requirement, failure, exchanges }) => ({
    requirement,
    fault: failure,
    case: id,
    door: channel,
    exchanges: exchanges.slice(-MAX_EXCHANGES_SHOWN).map(transcribe),
  }));
  const sku = testCase.each_product ? product?.sku : undefined;
  const verdict = failures.length > 0 ? "broken" : needs ? "not_checked" : "held";
  return { id, title, door: channel, sku, verdict, needs: needs ?? [], evidence };
}

function requirementEntry(
  id: string,
  results: readonly CaseResult[],
  cases: readonly CaseEntry[],
): ReportEntry {
  const evidence = cases.flatMap((each) => each.evidence).find((each) => each.requirement === id);
  if (evidence) return { id, verdict: "broken", needs: [], evidence: [evidence] };
  // Any case can break a requirement, but only a finished case written for it shows that it holds.
  const own = results.filter(({ testCase }) => requirementsOf(testCase).includes(id));
  if (own.some(({ passed, needs }) => passed.has(id) && !needs))
    return { id, verdict: "held", needs: [], evidence: [] };
  const [fewest] = own
    .flatMap(({ needs }) => (needs ? [needs] : []))
    .sort((a, b) => a.length - b.length);
  const otherwise = own.length > 0 ? "an answer to which it applies" : "a store that answers";
  return { id, verdict: "not_checked", needs: fewest ?? [otherwise], evidence: [] };
}

function promiseEntry(
  { id, title, rests_on, also }: StorePromise,
  requirements: readonly ReportEntry[],
  stopped: boolean,
): PromiseEntry {
  const own = requirements.filter((each) => [...rests_on, ...also].includes(each.id));
  const evidence = own.flatMap((each) => each.evidence);
  const unchecked = own.filter(({ verdict }) => verdict === "not_checked");
  const needs = [
    ...new Set(unchecked.flatMap((each) => (rests_on.includes(each.id) ? each.needs : []))),
  ];
  if (stopped && needs.length === 0) needs.push("a run that is not cut short");
  const verdict = evidence.length > 0 ? "broken" : needs.length > 0 ? "not_checked" : "held";
  return { id, title, verdict, needs, evidence, not_checked: unchecked.map((each) => each.id) };
}

function transcribe({ request, response }: Exchange): Evidence["exchanges"][number] {
  const { operation, method, on, by, signature, raw, message = {} } = request;
  const body = raw ?? (Object.keys(message).length > 0 && JSON.stringify(message));
  const signer =
    by === "nobody" ? "(unsigned)" : signature && `(signed ${JSON.stringify(signature)})`;
  const line = (...parts: unknown[]): string =>
    truncate(parts.filter(Boolean).join(" "), MAX_SHOWN_LENGTH);
  return {
    sent: line(operation, method, on, by === "other_agent" && "(by the other agent)", signer, body),
    received: line(response.status, response.text),
  };
}
