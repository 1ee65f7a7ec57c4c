import { clip } from "./json.js";
import type { Evidence, Judgement, Report, Verdict } from "./report.js";

const WORDS: Record<Verdict, string> = {
  held: "held",
  broken: "BROKEN",
  not_checked: "not checked",
};
const INDENT = " ".repeat(15);
const MAX_LINE_LENGTH = 700;

/** A store's text must not move the terminal's cursor, nor put a character in XML that XML forbids. */
function printable(line: string): string {
  return line.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ");
}

function evidenceLines({ requirement, fault, case: id, door, exchanges }: Evidence): string[] {
  return [
    `${requirement}: ${fault}`,
    `in case ${id}, over ${door}:`,
    ...exchanges.flatMap(({ sent, received }) => [`  > ${sent}`, `  < ${received}`]),
  ];
}

function count(judgements: readonly Judgement[], verdict: Verdict): number {
  return judgements.filter((each) => each.verdict === verdict).length;
}

function tally(judgements: readonly Judgement[]): string {
  return (["held", "broken", "not_checked"] as const)
    .map((verdict) => `${count(judgements, verdict)} ${WORDS[verdict].toLowerCase()}`)
    .join(", ");
}

export function asText(report: Report): string {
  const { store, url, stopped, promises, requirements, cases } = report;
  const lines = [store ? `${store}, at ${url}` : url, ""];
  if (stopped) lines.push(`The check is incomplete. ${stopped}`, "");
  for (const { verdict, title, evidence, needs, not_checked } of promises) {
    const but =
      verdict === "held" && not_checked[0] ? ` (not checked: ${not_checked.join(", ")})` : "";
    lines.push(`  ${WORDS[verdict].padEnd(13)}${title}${but}`);
    const wanted =
      verdict === "not_checked" && !stopped ? needs.map((need) => `needs ${need}`) : [];
    lines.push(...[...evidence.flatMap(evidenceLines), ...wanted].map((line) => INDENT + line));
  }

  const blamed = new Set(promises.flatMap(({ evidence }) => evidence));
  const others = requirements.flatMap(({ evidence }) => evidence).filter((one) => !blamed.has(one));
  if (others.length > 0) lines.push("", "Other requirements that are broken");
  lines.push(...others.flatMap(evidenceLines).map((line) => `  ${line}`));

  const unlocks = new Map<string, number>();
  for (const need of stopped ? [] : cases.flatMap(({ needs }) => needs))
    unlocks.set(need, (unlocks.get(need) ?? 0) + 1);
  if (unlocks.size > 0) lines.push("", "Cases that were not checked need");
  for (const [need, times] of unlocks) lines.push(`  ${String(times).padStart(3)}  ${need}`);

  if (cases.length > 0) {
    lines.push("", `Requirements: ${tally(requirements)}.`);
    lines.push(`Cases: ${tally(cases)}, in ${report.requests} requests.`);
  }
  if (report.left_open > 0) lines.push(`${report.left_open} offers or holds could not be closed.`);
  return lines.map((line) => printable(clip(line, MAX_LINE_LENGTH))).join("\n");
}

function xml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function testSuite(name: string, tests: readonly (Judgement & { title: string })[]): string[] {
  const counts = `tests="${tests.length}" failures="${count(tests, "broken")}" skipped="${count(tests, "not_checked")}"`;
  const cases = tests.map(({ title, verdict, needs, evidence }) => {
    const detail = evidence.flatMap(evidenceLines).map(xml).join("\n");
    const inside = {
      held: "",
      broken: `<failure message="${xml(evidence[0]?.fault ?? needs.join("; "))}">${detail}</failure>`,
      not_checked: `<skipped message="needs ${xml(needs.join("; "))}"/>`,
    }[verdict];
    return `    <testcase classname="${name}" name="${xml(title)}">${inside}</testcase>`;
  });
  return [`  <testsuite name="${name}" ${counts}>`, ...cases, "  </testsuite>"];
}

export function asJunit({ promises, cases, stopped }: Report): string {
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
    ...testSuite("run", [run]),
    ...testSuite("promises", promises),
    ...testSuite("cases", named),
    "</testsuites>",
  ].join("\n");
}
