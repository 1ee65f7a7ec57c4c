import type { Problem, ProblemCode } from "../../protocol/problems.js";

/**
 * The store refused the message, and said why in the protocol's terms.
 *
 * @example
 * ```ts
 * import { connect, ProblemError } from "agent-offers/client";
 *
 * const store = await connect("https://shop.example");
 * try {
 *   await store.requestOffer({ items: [{ sku: "V15", quantity: 1 }] });
 * } catch (error) {
 *   if (!(error instanceof ProblemError) || error.code !== "rate_limited") throw error;
 *   console.log(`Try again in ${error.problem.retry_after} s.`);
 * }
 * ```
 */
export class ProblemError extends Error {
  override readonly name = "ProblemError";
  /** Stable, so a program can switch on it. A store may send a code that this version lacks. */
  readonly code: ProblemCode | (string & {});
  /** The store's whole answer. */
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(`${problem.code}: ${problem.detail}`);
    this.code = problem.code;
    this.problem = problem;
  }
}

export type StoreErrorCode =
  | "unreachable"
  | "not_discovered"
  | "bad_response"
  | "proof_invalid"
  | "offer_mismatch"
  | "handoff_mismatch";

/**
 * The store did not answer, or its answer cannot be relied on. `code` says which.
 *
 * @example
 * ```ts
 * import { connect, StoreError } from "agent-offers/client";
 *
 * try {
 *   await connect("https://shop.example");
 * } catch (error) {
 *   if (!(error instanceof StoreError) || error.code !== "not_discovered") throw error;
 *   console.log("This shop makes no offers to agents.");
 * }
 * ```
 */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly code: StoreErrorCode;

  constructor(code: StoreErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
