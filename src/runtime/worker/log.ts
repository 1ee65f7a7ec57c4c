import { errorText } from "../../lib/errors.js";
import { plainJson } from "../../lib/json.js";
import type { Log } from "../../lib/log.js";
import { refuse } from "../../protocol/problems.js";
import { CROSS_ORIGIN, problemResponse } from "../../protocol/respond.js";

/** Workers Logs adds the time, and indexes the fields of JSON. */
export const consoleLog: Log = (level, event, fields) => {
  console[level](plainJson({ level, event, ...fields }, 0));
};

/** Logs the cause for the operator, and returns a 503 that does not reveal it to the agent. */
export function unavailable(error: unknown): Response {
  consoleLog("error", "gateway_unavailable", { cause: errorText(error) });
  return problemResponse(
    refuse("unavailable", "Send the same message again shortly."),
    CROSS_ORIGIN,
  );
}
