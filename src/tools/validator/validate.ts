import { discover } from "../../buyer/client/discover.js";
import { ProblemError, StoreError } from "../../buyer/client/errors.js";
import type { Transport } from "../../buyer/client/transport.js";
import type { Discovery } from "../../protocol/discovery.js";
import { isCurrency } from "../../protocol/money.js";
import { Unchecked } from "./exchange.js";
import { gatherFacts } from "./facts.js";
import { httpDoor } from "./http-door.js";
import { mcpDoor } from "./mcp-door.js";
import type { Options } from "./options.js";
import { type Report, reportOf } from "./report.js";
import { type Outcome, runCases } from "./run-cases.js";
import { createSign } from "./signatures.js";
import { survey } from "./survey.js";
import { Visit } from "./visit.js";

/** Runs the suite against a store. Whatever the store does ends in a report, never in an exception. */
export async function validate(options: Options): Promise<Report> {
  const { url, suite, fetch, now, timeout, signal } = options;
  const transport: Transport = { fetch, now, timeout };
  const unusable = (stopped: string): Report =>
    reportOf(suite, [], { url, stopped, requests: 0, left_open: 0 });

  let store: Discovery;
  try {
    store = await discover(transport, url);
  } catch (error) {
    if (error instanceof StoreError || error instanceof ProblemError)
      return unusable(error.message);
    throw error;
  }
  const [currency = ""] = store.currencies;
  if (!isCurrency(currency)) return unusable("The store's first currency is not an ISO 4217 code.");

  const sign = createSign(
    {
      agent: options.agent,
      other_agent: options.otherAgent,
      unreachable_agent: options.outage && { ...suite.keys.agent, agent: options.outage.url },
    },
    suite.keys,
    now,
  );
  const doors = {
    http: httpDoor(transport, store, sign, options.merchantToken),
    mcp: store.mcp_endpoint ? mcpDoor(transport, store.mcp_endpoint, sign) : undefined,
  };
  const visit = new Visit(doors, now, options.sleep);
  const interrupt = (): void => {
    visit.stopped ??= "The run was interrupted.";
  };
  if (signal?.aborted) interrupt();
  signal?.addEventListener("abort", interrupt);

  let outcomes: Outcome[] = [];
  try {
    const found = await survey(visit, store, currency, options);
    await visit.close();
    const facts = gatherFacts(visit, transport, store, currency, found, options);
    outcomes = await runCases({ visit, store, survey: found, facts, options });
  } catch (error) {
    if (!(error instanceof Unchecked)) throw error;
    visit.stopped ??= `The run needs ${error.message}.`;
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await visit.close();
  }
  return reportOf(suite, outcomes, {
    url,
    store: store.store.name,
    stopped: visit.stopped,
    requests: visit.requests,
    left_open: visit.leftOpen,
  });
}
