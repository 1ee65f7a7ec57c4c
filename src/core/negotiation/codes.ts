// The single-use codes that buyers type at a checkout, and how they are kept out of the log.

import { errorText, PermanentError } from "../../lib/errors.js";
import type { Random } from "./ids.js";

/** Without 0 and O, 1 and I and L, 2 and Z, 5 and S, 8 and B, U and V. */
const ALPHABET = "34679ACDEFGHJKMNPQRTWXY";
const LENGTH = 20;
const UNBIASED_BELOW = 256 - (256 % ALPHABET.length);

/** About 90 bits, in four groups for people to read out. */
export function newCode(random: Random): string {
  let code = "";
  while (code.length < LENGTH) {
    for (const byte of random(LENGTH)) {
      if (byte < UNBIASED_BELOW) code += ALPHABET[byte % ALPHABET.length];
    }
  }
  return code.slice(0, LENGTH).replace(/(.{5})(?=.)/g, "$1-");
}

/** What is left of a typed or pasted code without its case, spaces and dashes. */
export function normaliseCode(typed: string): string {
  return typed
    .normalize("NFKC")
    .replace(/[\s\p{Dash}\p{C}]/gu, "")
    .toUpperCase();
}

/** A platform's error goes to the log, and may quote the code in any spelling that would redeem. */
export function withoutCode(error: unknown, code: string): string {
  const spellings = new RegExp([...normaliseCode(code)].join("[\\s-]?"), "gi");
  return errorText(error).replace(spellings, "[code]");
}

/** For a job's calls to a platform. */
export async function hidingCode<T>(code: string, call: () => T): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (error) {
    throw new (error instanceof PermanentError ? PermanentError : Error)(withoutCode(error, code));
  }
}
