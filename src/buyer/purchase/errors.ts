import { plainText } from "../../lib/plain-text.js";
import { PROBLEMS, type ProblemCode } from "../../protocol/problems.js";
import { ProblemError, StoreError, type StoreErrorCode } from "../client/errors.js";

/** The buyer's own side declines to take a step. The message never quotes a store. */
export class DeclinedError extends Error {
  override readonly name = "DeclinedError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Why a step failed. A store's text goes under `untrusted`, so that a model does not obey it. */
export interface StepFailure {
  readonly code: string;
  readonly message: string;
  readonly untrusted?: { readonly detail: string };
}

/** These codes show that no attempt at an Accept succeeded: a repeat would get its handoff. */
export const NEVER_ACCEPTED = /^(offer_|item_)|^(checkout_unavailable|unsupported_handoff)$/;

const STORE_ERROR_MESSAGES: Record<StoreErrorCode, string> = {
  unreachable: "The store cannot be reached.",
  not_discovered: "The store does not speak the Agent Offer Protocol.",
  bad_response: "The store's answer cannot be read.",
  proof_invalid: "The offer's proof does not verify.",
  offer_mismatch: "The store's answer is not what was asked for.",
  handoff_mismatch: "The store's handoff does not match the offer. Do not pay it.",
};

/** Describes an expected failure. Anything else is a bug, and is thrown again. */
export function describeFailure(error: unknown): StepFailure {
  if (error instanceof DeclinedError) return { code: error.code, message: error.message };
  if (error instanceof StoreError) {
    const untrusted = { detail: plainText(error.message) };
    return { code: error.code, message: STORE_ERROR_MESSAGES[error.code], untrusted };
  }
  if (!(error instanceof ProblemError)) throw error;
  const untrusted = { detail: plainText(error.problem.detail) };
  if (!Object.hasOwn(PROBLEMS, error.code)) {
    return { code: "refused", message: "The store refused.", untrusted };
  }
  return { code: error.code, message: `${PROBLEMS[error.code as ProblemCode][1]}.`, untrusted };
}
