// Prints a report for a terminal, or as JUnit XML.
import { escapeUTF8 } from "entities";
import { truncate } from "./json.js";
import type { Evidence, ReportEntry, ValidationReport, Verdict } from "./report.js";

const VERDICT_LABELS: Record<Verdict, string> = {
  held: "held",
  broken: "BROKEN",
  not_checked: "not checked",
};
const INDENT = " ".repeat(15);
const MAX_LINE_LENGTH = 700;

export function asText(report: ValidationReport): string {
  const { store, url, stopped, promises, requirements, cases } = report;
  const lines = [store ? `${store}, at ${url}` : url, ""];
  if (stopped) lines.push(`The check is incomplete. ${stopped}`, "");
  for (const { verdict, title, evidence, needs, not_checked } of promises) {
    const caveat =
      verdict === "held" && not_checked[0] ? ` (not checked: ${not_checked.join(", ")})` : "";
    lines.push(`  ${VERDICT_LABELS[verdict].padEnd(13)}${title}${caveat}`);
    const wanted =
      verdict === "not_checked" && !stopped ? needs.map((need) => `needs ${need}`) : [];
    lines.push(...[...evidence.flatMap(evidenceLines), ...wanted].map((line) => INDENT + line));
  }

  const shown = new Set(promises.flatMap(({ evidence }) => evidence));
  const others = requirements.flatMap(({ evidence }) => evidence).filter((one) => !shown.has(one));
  if (others.length > 0) lines.push("", "Other requirements that are broken");
  lines.push(...others.flatMap(evidenceLines).map((line) => `  ${line}`));

  const casesByNeed = new Map<string, number>();
  for (const need of stopped ? [] : cases.flatMap(({ needs }) => needs))
    casesByNeed.set(need, (casesByNeed.get(need) ?? 0) + 1);
  if (casesByNeed.size > 0) lines.push("", "Cases that were not checked need");
  for (const [need, times] of casesByNeed) lines.push(`  ${String(times).padStart(3)}  ${need}`);

  if (cases.length > 0) {
    lines.push("", `Requirements: ${tally(requirements)}.`);
    lines.push(`Cases: ${tally(cases)}, in ${report.requests} requests.`);
  }
  if (report.left_open > 0) lines.push(`${report.left_open} offers or holds could not be closed.`);
  return lines.map((line) => printable(truncate(line, MAX_LINE_LENGTH))).join("\n");
}

export function asJunit({ promises, cases, stopped }: ValidationReport): string {
  const run = {
    id: "run",
    title: "The run reaches its end",
    verdict: stopped ? "broken" : "held",
    needs: stopped ? [stopped] : [],
    evidence: [],
  } as const;
  const named = cases.map((each) => ({
    ...each,
    title: `${each.id} (${[each.door, each.sku].filter(Boolean).join(", ")})`,
  }));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites name="agent-offers">',
    ...junitSuite("run", [run]),
    ...junitSuite("promises", promises),
    ...junitSuite("cases", named),
    "</testsuites>",
  ].join("\n");
}

function junitSuite(name: string, tests: readonly (ReportEntry & { title: string })[]): string[] {
  const xml = (text: string): string => escapeUTF8(printable(text));
  const counts = `tests="${tests.length}" failures="${count(tests, "broken")}" skipped="${count(tests, "not_checked")}"`;
  const cases = tests.map(({ title, verdict, needs, evidence }) => {
    const detail = evidence.flatMap(evidenceLines).map(xml).join("\n");
    const content = {
      held: "",
      broken: `<failure message="${xml(evidence[0]?.fault ?? needs.join("; "))}">${detail}</failure>`,
      not_checked: `<skipped message="needs ${xml(needs.join("; "))}"/>`,
    }[verdict];
    return `    <testcase classname="${name}" name="${xml(title)}">${content}</testcase>`;
  });
  return [`  <testsuite name="${name}" ${counts}>`, ...cases, "  </testsuite>"];
}

function evidenceLines(evidence: Evidence): string[] {
  return [
    `${evidence.requirement}: ${evidence.fault}`,
    `in case ${evidence.case}, over ${evidence.door}:`,
    ...evidence.exchanges.flatMap(({ sent, received }) => [`  > ${sent}`, `  < ${received}`]),
  ];
}

function tally(entries: readonly ReportEntry[]): string {
  return (["held", "broken", "not_checked"] as const)
    .map((verdict) => `${count(entries, verdict)} ${VERDICT_LABELS[verdict].toLowerCase()}`)
    .join(", ");
}

function count(entries: readonly ReportEntry[], verdict: Verdict): number {
  return entries.filter((entry) => entry.verdict === verdict).length;
}

/** Blanks control characters in a store's text, which could move a cursor or make XML invalid. */
function printable(line: string): string {
  return line.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ");
}
