import { plainText } from "../../lib/plain-text.js";
import { PROBLEMS, type ProblemCode } from "../../protocol/problems.js";
import { ProblemError, StoreError, type StoreFault } from "../client/errors.js";

/** The buyer's own side will not take this step. The message holds no word of a store's. */
export class Declined extends Error {
  override readonly name = "Declined";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Why a step failed, with our words and the store's kept apart. */
export interface Fault {
  readonly code: string;
  readonly message: string;
  readonly untrusted?: { readonly detail: string };
}

const STORE_FAULTS: Record<StoreFault, string> = {
  unreachable: "The store cannot be reached.",
  not_discovered: "The store does not speak the Agent Offer Protocol.",
  bad_response: "The store's answer cannot be read.",
  proof_invalid: "The offer's proof does not verify.",
  offer_mismatch: "The store's answer is not what was asked for.",
  handoff_mismatch: "The store's handoff does not match the offer. Do not pay it.",
};

/** Describes an expected failure. Anything else is a bug, and is thrown on. */
export function faultOf(error: unknown): Fault {
  if (error instanceof Declined) return { code: error.code, message: error.message };
  if (error instanceof StoreError) {
    const untrusted = { detail: plainText(error.message) };
    return { code: error.code, message: STORE_FAULTS[error.code], untrusted };
  }
  if (!(error instanceof ProblemError)) throw error;
  const untrusted = { detail: plainText(error.problem.detail) };
  if (!Object.hasOwn(PROBLEMS, error.code)) {
    return { code: "refused", message: "The store refused.", untrusted };
  }
  return { code: error.code, message: `${PROBLEMS[error.code as ProblemCode][1]}.`, untrusted };
}
