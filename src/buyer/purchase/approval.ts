// A request for the person's approval, and the code with which they give it.

import { isSameSecret } from "../../lib/crypto.js";
import { type Minor, moneyText } from "../../protocol/money.js";
import type { Quote } from "../mandate/compare.js";
import type { Mandate } from "../mandate/mandate.js";
import { DeclinedError } from "./errors.js";

// No two characters look alike. There are 32, so a random byte picks one without bias.
const CODE_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_LENGTH = 8;
const MAX_WRONG_CODES = 5;

/** A step that only the person can allow. */
export type ApprovalSubject =
  | { readonly kind: "accept"; readonly quote: Quote }
  | { readonly kind: "bid"; readonly quote: Quote; readonly bid: Minor }
  | { readonly kind: "mandate"; readonly mandate: Mandate; readonly reason?: string };

/** What became of the last request for approval. Only the first three are the person's choice. */
export type ApprovalOutcome =
  "approved" | "refused" | "revoked" | "locked" | "expired" | "closed" | "replaced";

export interface SavedApproval {
  readonly id: string;
  readonly code: string;
  readonly subject: ApprovalSubject;
  readonly wrongCodes: number;
}

/** One request for approval, with a code that approves this request only. */
export class ApprovalRequest {
  readonly id: string;
  /** Never put in the page or in a tool's result, where an agent could read it. */
  readonly code: string;
  readonly subject: ApprovalSubject;
  #wrongCodes: number;

  constructor({ id, code, subject, wrongCodes }: SavedApproval) {
    this.id = id;
    this.code = code;
    this.subject = subject;
    this.#wrongCodes = wrongCodes;
  }

  save(): SavedApproval {
    return { id: this.id, code: this.code, subject: this.subject, wrongCodes: this.#wrongCodes };
  }

  get locked(): boolean {
    return this.#wrongCodes >= MAX_WRONG_CODES;
  }

  check(typed: string): void {
    const bare = (code: string): string => code.toUpperCase().replace(/[\s-]/g, "");
    if (isSameSecret(bare(typed), bare(this.code))) return;
    this.#wrongCodes++;
    const warning = this.locked ? " After five wrong codes the request is withdrawn." : "";
    throw new DeclinedError("wrong_code", `That is not the code for this request.${warning}`);
  }
}

export function newCode(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(CODE_LENGTH));
  const letters = Array.from(bytes, (byte) => CODE_ALPHABET[byte % CODE_ALPHABET.length]).join("");
  return `${letters.slice(0, 4)}-${letters.slice(4)}`;
}

export function describeSubject(subject: ApprovalSubject): string {
  if (subject.kind === "mandate") return "change the mandate";
  const { total, currency } = subject.quote.offer;
  if (subject.kind === "accept") return `accept ${total} ${currency}`;
  return `bid ${moneyText(subject.bid, currency)}`;
}
