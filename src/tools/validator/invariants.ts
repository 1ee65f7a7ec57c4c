import { StoreError } from "../../buyer/client/errors.js";
import type { Minor } from "../../protocol/money.js";
import type { DocumentName } from "../../protocol/openapi.js";
import { PROBLEMS, type Problem } from "../../protocol/problems.js";
import type { Handoff, ListPrices, Offer } from "../../protocol/responses.js";
import { arithmeticFault, schemaFaults } from "./document.js";
import { type Call, type Exchange, type Finding, isRefusal, type Reply } from "./exchange.js";
import { at, show, textOf } from "./json.js";
import { namedSecret, statedSecret } from "./leaks.js";
import { judgePrices, type PriceFacts } from "./prices.js";
import { AGENT_OPERATIONS, type Operation } from "./suite.js";

// What must be true of every answer, whichever case it belongs to.

export interface Facts extends PriceFacts {
  /** The offers seen so far, by id. */
  readonly offers: ReadonlyMap<string, Offer>;
  readonly publicAmounts: Set<Minor>;
  verifyProof(offer: Offer, by: Call["by"]): Promise<void> | undefined;
}

const ANSWERS: Partial<Record<Operation, readonly DocumentName[]>> = {
  list_products: ["CatalogPage"],
  request_offer: ["Offer", "ListPrices"],
  get_offer: ["Offer"],
  counter_offer: ["Offer"],
  accept_offer: ["Handoff"],
  reject_offer: ["Closed"],
  expire_offer: ["Closed"],
  hold: ["Redemption"],
  confirm: ["RedemptionStatus"],
  release: ["RedemptionStatus"],
};

export async function judge(exchange: Exchange, facts: Facts): Promise<Finding[]> {
  const { call, reply } = exchange;
  const kinds = ANSWERS[call.operation];
  if (!kinds) return [];
  const isAgents = (AGENT_OPERATIONS as readonly string[]).includes(call.operation);
  const findings = isAgents ? judgeSecrecy(exchange, facts) : [];
  if (isRefusal(reply)) return [...findings, ...judgeProblem(reply)];

  const earlier = facts.offers.get(call.on ?? "");
  const kind = kinds.find((name) => name === at(reply.body, "type")) ?? kinds[0] ?? "Offer";
  if (["Offer", "Handoff"].includes(textOf(at(reply.body, "type"))))
    findings.push(...judgeDisclosure(exchange, earlier));
  const [fault] = schemaFaults(kind, reply.body);
  findings.push({ requirement: "MESSAGE-1", fault: fault && `not a valid ${kind}: ${fault}` });
  if (fault || !["Offer", "ListPrices", "Handoff"].includes(kind)) return findings;

  const message = reply.body as Offer | ListPrices | Handoff;
  findings.push({ requirement: "MESSAGE-2", fault: arithmeticFault(message) });
  findings.push(...(await judgePrices(call, message, earlier, facts)));
  if (message.type === "Offer") findings.push(...(await judgeProof(message, call, facts)));
  return findings;
}

function judgeSecrecy(exchange: Exchange, facts: Facts): Finding[] {
  const named = { requirement: "LEAK-2", fault: namedSecret(exchange) };
  if (facts.secrets.size === 0) return [named];
  return [named, ...statedSecret(exchange, facts.secrets, facts.currency, facts.publicAmounts)];
}

function judgeProblem({ status, headers, body }: Reply): Finding[] {
  const [fault] = schemaFaults("Problem", body);
  if (fault) return [{ requirement: "PROBLEM-1", fault: `not a valid problem: ${fault}` }];
  const problem = body as Problem;
  const due = at(PROBLEMS, `${problem.code}.0`) ?? problem.status;
  const faults = [
    (status !== due || problem.status !== due) && `${problem.code} must have status ${due}`,
    headers &&
      !headers["content-type"]?.startsWith("application/problem+json") &&
      "a problem must be sent as application/problem+json",
  ];
  const findings = [{ requirement: "PROBLEM-1", fault: faults.find(Boolean) || undefined }];
  const header =
    status === 403
      ? "accept-signature"
      : (status === 503 || problem.code === "rate_limited") && "retry-after";
  if (headers && header) {
    const absent = headers[header] ? undefined : `${problem.code} came without ${header}`;
    findings.push({ requirement: "PROBLEM-2", fault: absent });
  }
  return findings;
}

/** It reads the raw answer, so that a missing disclosure is blamed here and not only on the schema. */
function judgeDisclosure({ call, reply }: Exchange, earlier: Offer | undefined): Finding[] {
  const { body, text } = reply;
  const statement = at(body, "disclosure.statement");
  const isStated = typeof statement === "string" && statement.trim() !== "";
  const isMarked = at(body, "type") !== "Offer" || at(body, "pricing") === "rule-based";
  const listed = at(body, "disclosure.labels");
  const labels = Array.isArray(listed) ? listed.map((label) => textOf(at(label, "text"))) : [];

  const findings: Finding[] = [];
  const check = (requirement: string, holds: boolean, fault: string): void => {
    findings.push({ requirement, fault: holds ? undefined : fault });
  };
  check("DISCLOSE-1", isStated, "the disclosure has no statement");
  check("DISCLOSE-1", isMarked, 'the offer does not say "pricing": "rule-based"');
  if ((earlier?.buyer_type ?? call.message?.buyer_type) !== "business")
    check("DISCLOSE-2", at(body, "disclosure.must_show") === true, "must_show is not true");
  for (const label of earlier?.disclosure.labels ?? [])
    check("DISCLOSE-4", labels.includes(label.text), `the label ${show(label.text)} was dropped`);
  for (const label of call.door === "mcp" ? labels : []) {
    const isShown = text.includes(label) || text.includes(JSON.stringify(label));
    check("DISCLOSE-5", isShown, `the text content lacks the label ${show(label)}`);
  }
  return findings;
}

async function judgeProof(offer: Offer, { by }: Call, facts: Facts): Promise<Finding[]> {
  try {
    const verified = facts.verifyProof(offer, by);
    await verified;
    return verified ? [{ requirement: "OFFER-5" }] : [];
  } catch (error) {
    if (error instanceof StoreError && error.code === "unreachable") return [];
    return [{ requirement: "OFFER-5", fault: (error as Error).message }];
  }
}
