import {
  type Dictionary,
  type InnerList,
  type Item,
  isInnerList,
  parseDictionary,
} from "structured-headers";
import { ok, type Refusal, type Result, refuse } from "../problems.js";
import { TAG } from "./requirements.js";

const MAX_SIGNATURES = 4;
const MAX_HEADER_LENGTH = 8192;
const MAX_COMPONENTS = 32;

/** One Web Bot Auth signature as it was sent. Nothing in it has been checked. */
export interface Signature {
  readonly label: string;
  /** The covered components and the parameters, in the sender's order. */
  readonly input: InnerList;
  readonly bytes: ArrayBuffer;
  /** Every signature's input on this request, since one may cover another. */
  readonly inputs: Dictionary;
}

/** The signatures to try, in header order. Those with another tag are someone else's business. */
export function readSignatures(headers: Headers): Result<Signature[]> {
  const inputHeader = headers.get("signature-input");
  if (!inputHeader) {
    // A lone Signature header belongs to an older scheme.
    const incomplete = headers.has("signature") && headers.has("signature-agent");
    return incomplete ? malformed("Signature-Input is missing.") : ok([]);
  }
  const inputs = dictionaryOf(inputHeader);
  if (!inputs) return unreadable("Signature-Input");
  const tagged = [...inputs].filter(([, [, parameters]]) => parameters.get("tag") === TAG);
  if (tagged.length === 0) return ok([]);

  const values = dictionaryOf(headers.get("signature") ?? "");
  if (!values) return unreadable("Signature");
  const signatures: Signature[] = [];
  for (const [label, input] of tagged.slice(0, MAX_SIGNATURES)) {
    if (!isInnerList(input) || !input[0].every(isComponent)) {
      return malformed(`Signature-Input must give ${label} a list of quoted component names.`);
    }
    if (input[0].length > MAX_COMPONENTS) {
      return malformed(`A signature may cover at most ${MAX_COMPONENTS} components.`);
    }
    const bytes = values.get(label)?.[0];
    if (!(bytes instanceof ArrayBuffer)) {
      return malformed(`Signature must hold ${label}=:…:, in base64 between the colons.`);
    }
    signatures.push({ label, input, bytes, inputs });
  }
  return ok(signatures);
}

/** RFC 9421 gives components only flags and quoted strings, and later steps rely on that. */
function isComponent([name, parameters]: Item): boolean {
  const values = [...parameters.values()];
  return typeof name === "string" && values.every((v) => v === true || typeof v === "string");
}

/** An RFC 9651 dictionary, or undefined if the text is none or is too long. */
export function dictionaryOf(header: string): Dictionary | undefined {
  if (header.length > MAX_HEADER_LENGTH) return undefined;
  try {
    return parseDictionary(header);
  } catch {
    return undefined;
  }
}

function unreadable(header: string): Refusal {
  return malformed(
    `${header} must be a structured-field dictionary of at most ${MAX_HEADER_LENGTH} characters.`,
  );
}

export function malformed(detail: string): Refusal {
  return refuse("signature_malformed", detail);
}

export function invalid(detail: string): Refusal {
  return refuse("signature_invalid", detail);
}
