import type { Problem, ProblemCode } from "../../protocol/problems.js";

/** The store refused the message, and said why in the protocol's terms. */
export class ProblemError extends Error {
  override readonly name = "ProblemError";
  readonly code: ProblemCode | (string & {});
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(`${problem.code}: ${problem.detail}`);
    this.code = problem.code;
    this.problem = problem;
  }
}

export type StoreFault =
  | "unreachable"
  | "not_discovered"
  | "bad_response"
  | "proof_invalid"
  | "offer_mismatch"
  | "handoff_mismatch";

/** The store did not answer, or its answer cannot be relied on. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly code: StoreFault;

  constructor(code: StoreFault, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
