import { verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROBLEMS, REASONS, termDeclined } from "../../../src/protocol/problems.js";
import { documentErrors, kindOf } from "../../../src/tools/validator/document.js";
import { AGENT_OPERATIONS, requirementsOf, stepsOf } from "../../../src/tools/validator/suite.js";
import { testStore } from "../../support/gateway.js";
import { ROOT } from "../../support/process.js";
import { SUITE } from "./run.js";

const SPECIFICATION = readFileSync(`${ROOT}docs/specification.md`, "utf8");
const STEPS = SUITE.cases.flatMap(stepsOf);

function found(pattern: RegExp, text = SPECIFICATION) {
  return [...text.matchAll(pattern)].map((match) => match[1] as string);
}

const REQUIREMENTS = found(/^- \*\*([A-Z]+-\d+)\*\* /gm).sort();

test("every requirement has a case, and every case's requirement is specified once", () => {
  expect([...new Set(SUITE.cases.flatMap(requirementsOf))].sort()).toEqual(REQUIREMENTS);
  expect(found(/^- (.*)/gm)).toHaveLength(REQUIREMENTS.length);
});

test("every case has an id of its own, and a requirement", () => {
  expect(new Set(SUITE.cases.map(({ id }) => id)).size).toBe(SUITE.cases.length);
  expect(SUITE.cases.filter((each) => requirementsOf(each).length === 0)).toEqual([]);
});

test("each promise is judged on all the requirements that the specification gives it", () => {
  const specified = found(/^\| [a-z -]+ \| ([A-Z]+) +\|$/gm).map((family) =>
    REQUIREMENTS.filter((id) => id.startsWith(`${family}-`)),
  );
  expect(SUITE.promises.map(({ rests_on, also }) => [...rests_on, ...also].sort())).toEqual(
    specified,
  );
  expect(specified).toHaveLength(7);
});

test("the specified problems are the gateway's, and a case expects each that a client can cause", () => {
  const specified = [...SPECIFICATION.matchAll(/^\| (\d{3}) +\| `(\w+)` +\| \S.* \|$/gm)].map(
    ([, status, code]) => [code, Number(status)],
  );
  // Importing a catalog, editing the policy and holding a change are this gateway's own affair.
  const { import_conflict, change_closed, change_blocked, version_conflict, ...problems } =
    PROBLEMS;
  expect(Object.fromEntries(specified)).toEqual(
    Object.fromEntries(Object.entries(problems).map(([code, [status]]) => [code, status])),
  );
  const expected = found(/"code":"(\w+)"/g, JSON.stringify(STEPS.map((step) => step.expect)));
  expect(Object.keys(problems).filter((code) => !expected.includes(code))).toEqual(["unavailable"]);
});

test("every reason that the gateway gives is defined, and no other", () => {
  const defined = found(/^\| `(\w+)` +\| (?:Offer|ListPrices)[\w, ]*\| \S.* \|$/gm);
  expect(defined.sort()).toEqual(
    [...Object.keys(REASONS), termDeclined({ term: "perks" }).code].sort(),
  );
});

test("the worked signature fits its base and its directory, and gets an offer", async () => {
  const [directory = "", base = "", http = ""] = ["jsonc", "text", "http"].flatMap((language) =>
    found(new RegExp(`^\`{3}${language}\\n([^\`]+)\\n\`{3}`, "gm")),
  );
  const { keys } = JSON.parse(directory);
  const [head = "", body] = http.split("\n\n");
  const headers = new Headers();
  for (const [, name = "", value = ""] of head.matchAll(/^([\w-]+): (.*)/gm))
    headers.set(name, value);
  const signature = Buffer.from(headers.get("signature")?.split(":")[1] ?? "", "base64");
  expect(verify(null, Buffer.from(base), { key: keys[0], format: "jwk" }, signature)).toBe(true);

  const store = await testStore({
    now: () => Number(found(/created=(\d+)/g, base)[0]) * 1000,
    settings: { identity: { agents: [{ url: "https://agent.example", keys }] } },
  });
  const answer = await store.fetch(`${store.url}/agent-offers/offers`, {
    method: "POST",
    headers,
    body,
  });
  expect(answer.status).toBe(201);
});

test("every operation has a step with an expectation", () => {
  const judged = STEPS.filter((step) => step.expect).map((step) => step.do);
  expect(AGENT_OPERATIONS.filter((operation) => !judged.includes(operation))).toEqual([]);
});

test.each(found(/^```json\n([^`]+)```/gm))("the specification's example %# is valid", (text) => {
  const example = JSON.parse(text);
  expect(documentErrors(kindOf(example) ?? "Offer", example)).toEqual([]);
});
