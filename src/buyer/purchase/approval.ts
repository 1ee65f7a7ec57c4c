import { hashOf } from "../../lib/crypto.js";
import type { Minor } from "../../protocol/money.js";
import type { Quote } from "../mandate/compare.js";
import type { Mandate } from "../mandate/mandate.js";
import { Declined } from "./errors.js";

// 32 characters with no look-alikes, so a byte maps to one evenly.
const ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_LENGTH = 8;
const MAX_WRONG_CODES = 5;

/** A step that only the person can allow. */
export type Matter =
  | { readonly kind: "accept"; readonly quote: Quote }
  | { readonly kind: "bid"; readonly quote: Quote; readonly bid: Minor }
  | { readonly kind: "mandate"; readonly mandate: Mandate; readonly reason?: string };

/** One request for approval, and the code that answers it and nothing else. */
export class Approval {
  readonly id = crypto.randomUUID();
  /** Reaches the person outside the page and outside every tool's result. */
  readonly code: string;
  readonly matter: Matter;
  #wrongCodes = 0;

  constructor(matter: Matter) {
    const bytes = crypto.getRandomValues(new Uint8Array(CODE_LENGTH));
    const letters = Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join("");
    this.code = `${letters.slice(0, 4)}-${letters.slice(4)}`;
    this.matter = matter;
  }

  get locked(): boolean {
    return this.#wrongCodes >= MAX_WRONG_CODES;
  }

  check(typed: string): void {
    // Comparing hashes keeps the time taken from telling how much was right.
    const digest = (code: string): string => hashOf(code.toUpperCase().replace(/[\s-]/g, ""));
    if (digest(typed) === digest(this.code)) return;
    this.#wrongCodes++;
    const outcome = this.locked ? " After five wrong codes the request is withdrawn." : "";
    throw new Declined("wrong_code", `That is not the code for this request.${outcome}`);
  }
}
