import type { Parameters } from "structured-headers";
import { type Instant, SECOND, timestamp } from "../../lib/time.js";
import { ok, type Result } from "../problems.js";
import { invalid } from "./signature-headers.js";

const MAX_NONCE_LENGTH = 256;

export interface SignatureParameters {
  readonly created: Instant;
  readonly expires: Instant;
  readonly keyid: string;
  readonly alg: string | undefined;
  readonly nonce: string | undefined;
}

/** The parameters that Web Bot Auth requires, of a signature that is in force at `now`. */
export function checkParameters(
  parameters: Parameters,
  now: Instant,
  clockSkew: number,
): Result<SignatureParameters> {
  const created = instantOf(parameters.get("created"));
  const expires = instantOf(parameters.get("expires"));
  const keyid = parameters.get("keyid");
  const alg = parameters.get("alg");
  const nonce = parameters.get("nonce");
  if (created === undefined) return invalid("The signature needs created, in whole Unix seconds.");
  if (expires === undefined) return invalid("The signature needs expires, in whole Unix seconds.");
  if (typeof keyid !== "string") return invalid("The signature needs a keyid, in quotes.");
  if (alg !== undefined && typeof alg !== "string") return invalid("The alg must be in quotes.");
  if (nonce !== undefined && (typeof nonce !== "string" || nonce.length > MAX_NONCE_LENGTH)) {
    return invalid(`The nonce must be a quoted string of at most ${MAX_NONCE_LENGTH} characters.`);
  }
  if (expires <= now) {
    return invalid(`The signature has expired: the store's time is ${timestamp(now)}. Sign again.`);
  }
  if (created > now + clockSkew) {
    return invalid(
      `The signature is created in the future: the store's time is ${timestamp(now)}.`,
    );
  }
  if (expires < created) return invalid("The signature expires before it is created.");
  return ok({ created, expires, keyid, alg, nonce: nonce || undefined });
}

function instantOf(seconds: unknown): Instant | undefined {
  return typeof seconds === "number" && Number.isInteger(seconds) ? seconds * SECOND : undefined;
}
