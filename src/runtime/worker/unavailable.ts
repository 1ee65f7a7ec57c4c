import { errorText } from "../../lib/errors.js";
import { refuse } from "../../protocol/problems.js";
import { CROSS_ORIGIN, problemResponse } from "../../protocol/respond.js";
import { consoleLog } from "./log.js";

/** The operator is told why, and the agent is not. */
export function unavailable(error: unknown): Response {
  consoleLog("error", "gateway_unavailable", { cause: errorText(error) });
  return problemResponse(
    refuse("unavailable", "Send the same message again shortly."),
    CROSS_ORIGIN,
  );
}
