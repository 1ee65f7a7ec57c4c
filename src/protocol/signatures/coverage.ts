import { type Item, isInnerList, serializeItem } from "structured-headers";
import type { Signature } from "./signature-headers.js";

/** Whether the signature covers the whole of one of these. `;key=` leaves the rest unsigned. */
function covers({ input: [components] }: Signature, ...names: string[]): boolean {
  return components.some(([name, flags]) => names.includes(name as string) && !flags.has("key"));
}

/** What Web Bot Auth asks of every signature, and this one does not do. */
export function coverageFault(signature: Signature): string | undefined {
  if (!covers(signature, "@authority", "@target-uri")) {
    return 'The signature must cover "@authority" or "@target-uri".';
  }
  const [components] = signature.input;
  const others = components.filter(([name, flags]) => name === "signature" && flags.has("key"));
  if (others.length === 0) return undefined;
  const covered = new Set(components.map((component) => serializeItem(component)));
  for (const [, flags] of others) {
    const label = String(flags.get("key"));
    const other = signature.inputs.get(label);
    const itsInput: Item = ["signature-input", new Map([["key", label]])];
    const needed = [itsInput, ...(other && isInnerList(other) ? other[0] : [])];
    if (!needed.every((component) => covered.has(serializeItem(component)))) {
      return "A signature that covers another must also cover that one's input and components.";
    }
  }
  return undefined;
}

/** The components that the signature would have to cover as well, to fit this request alone. */
export function unboundParts(
  signature: Signature,
  request: { hasQuery: boolean; hasBody: boolean; digestMatches: boolean },
): string[] {
  const wholeTarget = covers(signature, "@target-uri", "@request-target");
  const parts: string[] = [];
  if (!covers(signature, "@method")) parts.push("@method");
  if (!wholeTarget && !covers(signature, "@path")) parts.push("@path");
  if (request.hasQuery && !wholeTarget && !covers(signature, "@query")) parts.push("@query");
  if (request.hasBody && !(request.digestMatches && covers(signature, "content-digest"))) {
    parts.push("content-digest (sha-256 or sha-512)");
  }
  return parts;
}
